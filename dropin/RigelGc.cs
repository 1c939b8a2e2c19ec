// The C# binding of what rigel_gc.h adds to rigel_stackwalk.h; compile it with RigelStackwalk.cs.
// It has what a scheduler and a diagnostic command need. The class library reaches the rest through
// the Rh* entry points, and C starts the heap, as no managed code may run before that.

#pragma warning disable CS0169, CS0649 // C reads and writes these fields.

using System.Runtime.InteropServices;

namespace Rigel
{
    public enum RgcCollectionKind : uint
    {
        Minor,    // RGC_MINOR
        Full,     // RGC_FULL
        Thorough, // RGC_THOROUGH
        Compacting, // RGC_COMPACTING
    }

    public enum RgcReason : uint
    {
        Request,  // RGC_REASON_REQUEST
        Budget,   // RGC_REASON_BUDGET
        NoMemory, // RGC_REASON_NO_MEMORY
        Stress,   // RGC_REASON_STRESS
    }

    public struct RgcCollection
    {
        public ulong Number;
        public RgcCollectionKind Kind;
        public RgcReason Reason;
        public ulong StartNanoseconds;
        public ulong PauseNanoseconds;
        public ulong FreedObjects;
        public ulong FreedBytes;
        public ulong PromotedBytes;
        public ulong UsedBytes;
        public ulong HeapBytesBefore;
        public ulong HeapBytes;
        public ulong FragmentedBytes;
        public ulong CommittedBytes;
        public ulong PinnedObjects;
        public ulong QueuedFinalizers;
        public ulong MarkStackOverflows;
        public ulong MovedBytes;
    }

    public struct RgcStatistics
    {
        public ulong Collections;
        public ulong FullCollections;
        public ulong AllocatedBytes;
        public ulong FreedObjects;
        public ulong FreedBytes;
        public ulong PromotedBytes;
        public ulong UsedBytes;
        public ulong CommittedBytes;
        public ulong Handles;
        public ulong PendingFinalizers;
        public ulong TotalPauseNanoseconds;
        public ulong LongestPauseNanoseconds;
        public RgcCollection Last;
        public ulong ReserveBytes;
    }

    public unsafe struct RgcFault
    {
        public byte* Message;
        public void* Object;
        public void* Place;
    }

    public struct RgcKernelScans
    {
        public ulong Collections;
        public ulong PreciseFrames;
        public ulong ConservativeFrames;
        public ulong ConservativeWords;
        public ulong HurriedCollections;
        public ulong HurriedConservativeWords;
        public ulong InterruptedThreads;
        public ulong HijackedReturns;
        public ulong Timeouts;
        public GcinfoError Fallback;
    }

    // Large enough for every heap. It must not lie in memory that the collector may free.
    [StructLayout(LayoutKind.Sequential, Size = 4016)]
    public struct RgcKernelThread
    {
        private ulong _alignment;
    }

    // Functions that may wait make a transition. A result of type byte is a C bool.
    public static unsafe class Rgc
    {
        [DllImport("*", EntryPoint = "rgc_kernel_attach")]
        public static extern void Attach(RgcKernelThread* thread, void* stack, nuint stackSize);

        [DllImport("*", EntryPoint = "rgc_kernel_detach")]
        public static extern void Detach(RgcKernelThread* thread);

        [DllImport("*", EntryPoint = "rgc_kernel_may_run"), SuppressGCTransition]
        public static extern byte MayRun(RgcKernelThread* thread);

        [DllImport("*", EntryPoint = "rgc_kernel_unhijack"), SuppressGCTransition]
        public static extern void Unhijack();

        [DllImport("*", EntryPoint = "rgc_kernel_unhijack_caller"), SuppressGCTransition]
        public static extern void UnhijackCaller(StackwalkRegisters* caller);

        [DllImport("*", EntryPoint = "rgc_kernel_program"), SuppressGCTransition]
        public static extern StackwalkProgram* Program();

        [DllImport("*", EntryPoint = "rgc_kernel_get_scans")]
        public static extern void GetScans(RgcKernelScans* scans);

        [DllImport("*", EntryPoint = "rgc_abi_thread"), SuppressGCTransition]
        public static extern RgcKernelThread* CurrentThread();

        [DllImport("*", EntryPoint = "rgc_collect")]
        public static extern void Collect(RgcKernelThread* current, RgcCollectionKind kind);

        [DllImport("*", EntryPoint = "rgc_get_statistics")]
        public static extern void GetStatistics(RgcKernelThread* current,
            RgcStatistics* statistics);

        [DllImport("*", EntryPoint = "rgc_verify")]
        public static extern RgcFault Verify(RgcKernelThread* current);
    }
}
