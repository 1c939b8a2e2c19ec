using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Cosmos.Kernel.Core.Runtime;
using Cosmos.Kernel.Core.Scheduler;
using Rigel;

namespace Cosmos.Kernel.Core.Memory.GarbageCollector;

// Scans every thread's stack with Rigel's walker.
public static unsafe partial class GarbageCollector
{
    private const int Pages = 64; // for the program, its index and the frame cache
    private static StackwalkProgram* s_program;

    [DllImport("*", EntryPoint = "rigel_open"), SuppressGCTransition]
    private static extern GcinfoError Open(StackwalkProgram* program, void* memory, nuint size);

    [DllImport("*", EntryPoint = "rigel_context_layout"), SuppressGCTransition]
    private static extern StackwalkLayout* ContextLayout();

    private static void InitializeRigel()
    {
        s_program = (StackwalkProgram*)PageAllocator.AllocPages(PageType.Unmanaged, Pages, true);
        nuint size = (nuint)(Pages * PageAllocator.PageSize) - (nuint)sizeof(StackwalkProgram);
        if (s_program == null || Open(s_program, s_program + 1, size).Status != 0)
        {
            Panic.Halt("The stack walker could not be set up");
        }
    }

    // Holds no references itself: its frame goes on changing during the walk.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void ScanStacksWithRigel()
    {
        StackwalkRegisters registers;
        Stackwalk.Capture(&registers);
        ScanThreads(&registers);
    }

    // The running thread is known by its stack: in a handler the scheduler may have moved on.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void ScanThreads(StackwalkRegisters* registers)
    {
        StackwalkStack boot = new((void*)(BootStack.Top - BootStack.Size), BootStack.Size);
        StackwalkStack running = boot;
        var threads = CosmosFeatures.SchedulerEnabled ? SchedulerManager.Threads : null;
        for (int index = 0; index < (threads?.Length ?? 0); index++)
        {
            if (threads![index] is not { StackPointer: not 0 } thread)
            {
                continue;
            }
            // Threads start from a top that is aligned to 16 bytes.
            nuint top = (thread.StackBase + thread.StackSize) & ~(nuint)15;
            StackwalkStack own = new((void*)thread.StackBase, top - thread.StackBase);
            StackwalkStack stack = thread.StackBase == 0 ? boot : own;
            if ((ulong)registers - stack.Address < stack.Size)
            {
                running = stack;
            }
            else if (thread.State != Scheduler.ThreadState.Dead)
            {
                ScanStack(stack, thread.GetContext(), ContextLayout(), StackwalkStop.Interrupted);
            }
        }
        ScanStack(running, registers, null, StackwalkStop.AtCall);
    }

    private static void ScanStack(StackwalkStack stack, void* saved, StackwalkLayout* layout,
                                  StackwalkStop stop)
    {
        StackwalkContext context = new() { Saved = saved, Layout = layout, Stop = stop };
        StackwalkWalk walk;
        Stackwalk.Begin(&walk, &s_program->Walker, &stack, &context);
        Stackwalk.Scan(&walk, &MarkSlot, null);
    }

    [UnmanagedCallersOnly]
    private static void MarkSlot(void* context, void** slot, StackwalkRootFlags flags)
    {
        bool isInterior = (flags & StackwalkRootFlags.Interior) != 0;
        TryMarkRoot(isInterior ? FindObject((byte*)*slot) : (nint)(*slot));
    }
}
