// The C# binding of rigel_stackwalk.h, which has each item's contract. It needs no more of a core
// library than DllImport and StructLayout. Calls make no GC transition, as a collector's must not.

#pragma warning disable CS0169, CS0649 // C reads and writes these fields.

using System.Runtime.InteropServices;

namespace Rigel
{
    public enum StackwalkRootFlags : uint
    {
        Interior = 1,     // STACKWALK_ROOT_INTERIOR
        Pinned = 2,       // STACKWALK_ROOT_PINNED
        Conservative = 4, // STACKWALK_ROOT_CONSERVATIVE
    }

    public enum StackwalkStop : byte
    {
        AtCall,      // STACKWALK_AT_CALL
        Interrupted, // STACKWALK_INTERRUPTED
        Faulted,     // STACKWALK_FAULTED
        Returned,    // STACKWALK_RETURNED
        NeverRun,    // STACKWALK_NEVER_RUN
        InPInvoke,   // STACKWALK_IN_PINVOKE
    }

    public enum StackwalkStubKind : uint
    {
        Leaf,        // STACKWALK_STUB_LEAF
        FrameAtCall, // STACKWALK_STUB_FRAME_AT_CALL
        Interrupt,   // STACKWALK_STUB_INTERRUPT
        Top,         // STACKWALK_STUB_TOP
        Opaque,      // STACKWALK_STUB_OPAQUE
        Unsafe,      // STACKWALK_STUB_UNSAFE
    }

    public struct GcinfoError
    {
        public uint Status;
        public ulong Address;
    }

    public unsafe struct StackwalkRegisters
    {
        public fixed ulong General[32];
        public ulong Pc;
    }

    // Each place is Stackwalk.At(its offset), or zero.
    public unsafe struct StackwalkLayout
    {
        public fixed ushort General[32];
        public ushort Pc;
        public ushort Size;
    }

    public unsafe struct StackwalkContext
    {
        public void* Saved;
        public StackwalkLayout* Layout;
        public void* Vectors;
        public uint VectorsSize;
        public StackwalkStop Stop;
        public byte ReturnKind;
    }

    public unsafe struct StackwalkStack
    {
        public void* Data;
        public ulong Size;
        public ulong Address;

        // A live stack, from its lowest address.
        public StackwalkStack(void* data, ulong size)
        {
            Data = data;
            Size = size;
            Address = (ulong)data;
        }
    }

    public unsafe struct StackwalkStub
    {
        public ulong Start;
        public ulong End;
        public StackwalkLayout* Layout;
        public void* Saved;
        public StackwalkStubKind Kind;
        public ushort SpilledArguments;
    }

    public unsafe struct StackwalkConfig
    {
        public void* Images;
        public StackwalkStub* Stubs;
        public uint ImageCount;
        public uint StubCount;
        public void* Resolve;
        public void* ResolveContext;
        public uint HasTransitionFrames;
    }

    public unsafe struct StackwalkRange
    {
        public void* Start;
        public void* End;
    }

    public unsafe struct StackwalkSections
    {
        public void* ModuleHeader;
        public StackwalkRange ManagedCode;
        public StackwalkRange Text;
        public StackwalkRange EhFrame;
        public StackwalkRange EhTable;
    }

    public struct StackwalkCacheCounts
    {
        public ulong Frames;
        public ulong Misses;
        public ulong SlowFrames;
        public ulong Flushes;
    }

    [StructLayout(LayoutKind.Sequential, Size = 120)]
    public struct StackwalkWalker
    {
        public StackwalkConfig Config;
        public StackwalkCacheCounts Counts;
    }

    [StructLayout(LayoutKind.Sequential, Size = 384)]
    public struct StackwalkProgram
    {
        public StackwalkWalker Walker;
    }

    public struct StackwalkResult
    {
        public ulong PreciseFrames;
        public ulong ConservativeFrames;
        public ulong ConservativeWords;
        public GcinfoError Fallback;
        public GcinfoError Failure;
    }

    [StructLayout(LayoutKind.Sequential, Size = 560)]
    public struct StackwalkWalk
    {
        public StackwalkResult Result;
    }

    public unsafe struct StackwalkRoot
    {
        public void** Slot;
        public StackwalkRootFlags Flags;
    }

    public struct StackwalkFrame
    {
        public ulong Pc;
        public ulong Sp;
        public ulong MethodStart;
        public byte Body;
        public StackwalkStop Stop;
    }

    public unsafe struct StackwalkHijackState
    {
        public ulong* Place;
        public ulong ReturnAddress;
        public ulong Trampoline;
        public byte ReturnKind;
    }

    // A result of type byte is a C bool.
    public static unsafe class Stackwalk
    {
        public static ushort At(int offset) => (ushort)(offset + 1);

        [DllImport("*", EntryPoint = "stackwalk_status_message"), SuppressGCTransition]
        public static extern byte* StatusMessage(uint status);

        [DllImport("*", EntryPoint = "stackwalk_program_index_size"), SuppressGCTransition]
        public static extern nuint ProgramIndexSize(StackwalkSections* sections);

        [DllImport("*", EntryPoint = "stackwalk_unsafe_method"), SuppressGCTransition]
        public static extern StackwalkStub UnsafeMethod(StackwalkSections* sections, void* entry);

        [DllImport("*", EntryPoint = "stackwalk_open_program"), SuppressGCTransition]
        public static extern GcinfoError OpenProgram(StackwalkProgram* program,
            StackwalkSections* sections, StackwalkConfig* config, void* memory, nuint size);

        [DllImport("*", EntryPoint = "stackwalk_capture"), SuppressGCTransition]
        public static extern void Capture(StackwalkRegisters* registers);

        [DllImport("*", EntryPoint = "stackwalk_begin"), SuppressGCTransition]
        public static extern void Begin(StackwalkWalk* walk, StackwalkWalker* walker,
            StackwalkStack* stack, StackwalkContext* context);

        // RhpReversePInvoke must accept a thread that never left managed code; otherwise use Fill.
        [DllImport("*", EntryPoint = "stackwalk_scan"), SuppressGCTransition]
        public static extern void Scan(StackwalkWalk* walk,
            delegate* unmanaged<void*, void**, StackwalkRootFlags, void> visit, void* context);

        [DllImport("*", EntryPoint = "stackwalk_fill"), SuppressGCTransition]
        public static extern nuint Fill(StackwalkWalk* walk, StackwalkRoot* roots, nuint capacity);

        [DllImport("*", EntryPoint = "stackwalk_next_frame"), SuppressGCTransition]
        public static extern byte NextFrame(StackwalkWalk* walk, StackwalkFrame* frame);

        [DllImport("*", EntryPoint = "stackwalk_is_safe_stop"), SuppressGCTransition]
        public static extern byte IsSafeStop(StackwalkWalker* walker, ulong pc);

        [DllImport("*", EntryPoint = "stackwalk_hijack"), SuppressGCTransition]
        public static extern GcinfoError Hijack(StackwalkHijackState* state,
            StackwalkWalker* walker, StackwalkStack* stack, StackwalkContext* context,
            ulong trampoline);

        [DllImport("*", EntryPoint = "stackwalk_unhijack"), SuppressGCTransition]
        public static extern void Unhijack(StackwalkHijackState* state);
    }
}
