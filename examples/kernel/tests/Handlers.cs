// Interrupt handlers that are slow, that are interrupted themselves, or that ask for finalizers.

using System.Runtime.CompilerServices;

static unsafe partial class Tests
{
    const ulong NestedCollections = 1000;
    const ulong MostInterruptsForOneCollection = 50;

    static void RunHandlerTests()
    {
        Run("a slow handler lets a thread reach an exact place", &SlowHandlerLetsThreadsOn);
        Run("interrupted handlers lose nothing, whoever collects", &NestedHandlersKeepObjects);
        Run("a handler is given no finalizer to run", &HandlerRunsNoFinalizer);
    }

    // The next interrupt from the collector is pending before the handler of the last one returns.
    static bool SlowHandlerLetsThreadsOn()
    {
        Helper helper = LaunchAndWait(&CircleOverStaleCopy, cpu: 1);
        s_watched.Free();
        Cpu cpu = Scheduler.Cpus[1 % Machine.CpuCount];
        Kernel.Finalizer.IsSuspended = true; // or it would be the one to take that interrupt
        ulong most = 0;
        for (uint lingering = 10_000; lingering < 500_000; lingering += lingering / 16)
        {
            Machine.Linger(3 * lingering); // while the helper moves on
            ulong before = cpu.InterruptsFromOtherCpu;
            cpu.LingersNanoseconds = lingering;
            Heap.Collect();
            cpu.LingersNanoseconds = 0;
            ulong count = cpu.InterruptsFromOtherCpu - before;
            most = count > most ? count : most;
        }
        Kernel.Finalizer.IsSuspended = false;
        Serial.WriteLine("        most interrupts for one collection: ", most);
        return helper.Finish() && most <= MostInterruptsForOneCollection;
    }

    static void WorkWithInterrupts()
    {
        Machine.StartSlice();
        Machine.UnmaskInterrupts();
        Require(Worker.ReverseList(30) && Worker.ReturnPair(30) && Worker.ReturnByref(30) &&
                Thrower.Catch(2), "an interrupted handler's objects are intact");
        Heap.CollectYoung(); // which must not wait for the thread that this has interrupted
        Machine.MaskInterrupts();
    }

    // With two CPUs, the handlers run on the one that the main thread does not.
    static bool NestedHandlersKeepObjects()
    {
        Helper helper = LaunchAndWait(&CircleOverStaleCopy, cpu: 1);
        s_watched.Free();
        Cpu cpu = Scheduler.Cpus[1 % Machine.CpuCount];
        ulong timeouts = Heap.Scans().Timeouts;
        for (int round = 0; cpu.NestedCollections < NestedCollections; round++)
        {
            cpu.Errand = &WorkWithInterrupts;
            while (cpu.HasErrand)
            {
                if (round % 2 == 0)
                    CollectInTurn(round / 2);
                Machine.Yield();
            }
        }
        return helper.Finish() && Heap.Scans().Timeouts == timeouts;
    }

    static void AskForFinalizers() =>
        Require(FinalizerThread.RunPending() == 0, "a handler runs no finalizer");

    static bool HandlerRunsNoFinalizer()
    {
        Helper helper = LaunchAndWait(&CircleOverStaleCopy, cpu: 0);
        s_watched.Free();
        Kernel.Finalizer.IsSuspended = true;
        Mortal.Finalized = 0;
        MakeMortal();
        Heap.Collect();
        RunInHandler(Scheduler.Cpus[0], &AskForFinalizers);
        Kernel.Finalizer.IsSuspended = false;
        FinalizerThread.WaitForPending();
        return helper.Finish() && Mortal.Finalized == 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeMortal() => Opaque(new Mortal());

    static void RunInHandler(Cpu cpu, delegate*<void> errand)
    {
        cpu.Errand = errand;
        while (cpu.HasErrand)
            Machine.Yield();
    }
}
