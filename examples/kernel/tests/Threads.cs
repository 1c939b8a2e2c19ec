// Other threads' stacks.

using System.Runtime.CompilerServices;
using Rigel;

static unsafe partial class Tests
{
    // Runs a test's other half, and remembers its answer.
    sealed class Helper(delegate*<bool> body) : Thread
    {
        public bool HasPassed;

        public override void Run() => HasPassed = body();

        public static Helper Launch(delegate*<bool> body, int cpu, nuint stackSize = 32 * 1024)
        {
            Helper helper = new(body);
            helper.Start(cpu, stackSize);
            return helper;
        }

        public bool Finish()
        {
            s_shouldStop = true;
            Join();
            return HasPassed;
        }
    }

    static volatile bool s_isReady, s_shouldStop;
    static Handle s_watched;

    static void RunThreadTests()
    {
        Run("parked threads keep their objects on both CPUs", &ParkedThreadsKeepObjects);
        Run("a thread that has never run is no obstacle", &NeverRunThreadIsSkipped);
        Run("a parked stack of 100,000 frames is scanned exactly", &DeepStackIsExact);
        Run("both CPUs allocate and collect at once", &BothCpusCollect);
        Run("threads on both CPUs run out of memory together, and go on", &ThreadsCatchNoMemory);
        Run("a frozen segment's record outlives its readers", &FrozenRecordsOutliveReaders);
        Run("a stale copy on a preempted stack holds nothing", &PreemptedStaleCopyDies);
        Run("a thread stuck in an unsafe place costs one frame", &StuckThreadFallsBack);
        Run("a method that has been hijacked can throw", &HijackedMethodsThrow);
    }

    static Helper LaunchAndWait(delegate*<bool> body, int cpu, nuint stackSize = 32 * 1024)
    {
        s_isReady = s_shouldStop = false;
        Helper helper = Helper.Launch(body, cpu, stackSize);
        while (!s_isReady)
            Machine.Yield();
        return helper;
    }

    static void Park()
    {
        s_isReady = true;
        while (!s_shouldStop)
            Machine.Yield();
    }

    static bool ParkHoldingObjects() => Descend(20, &Park);

    static bool ParkedThreadsKeepObjects()
    {
        Helper first = LaunchAndWait(&ParkHoldingObjects, cpu: 0);
        Helper second = LaunchAndWait(&ParkHoldingObjects, cpu: 1);
        for (int round = 0; round < 10; round++)
            Churn();
        return first.Finish() & second.Finish();
    }

    static bool NeverRunThreadIsSkipped()
    {
        Helper helper = new(&SimpleObjectsSurvive) { IsSuspended = true };
        helper.Start(cpu: 1);
        bool isExact = FramesAreExact();
        helper.IsSuspended = false;
        return helper.Finish() && isExact;
    }

    const int DeepFrames = 100_000;

    static bool ParkDeepDown() => Descend(DeepFrames, &Park);

    static bool DeepStackIsExact()
    {
        Heap.CollectAndTrim();
        Helper helper = LaunchAndWait(&ParkDeepDown, cpu: 1, stackSize: 6 << 20);
        RgcKernelScans before = Heap.Scans();
        Heap.Collect();
        RgcKernelScans after = Heap.Scans();
        return helper.Finish() && after.PreciseFrames - before.PreciseFrames >= DeepFrames &&
               PatientWords(after) == PatientWords(before);
    }

    static bool ChurnOften()
    {
        bool isIntact = true;
        for (int round = 0; round < 10; round++)
            isIntact &= HashTableSurvives() && ByrefsHoldArrays();
        return isIntact;
    }

    static bool BothCpusCollect()
    {
        Helper near = Helper.Launch(&ChurnOften, cpu: 0), far = Helper.Launch(&ChurnOften, cpu: 1);
        return ChurnOften() & near.Finish() & far.Finish();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node Follow(Node node) => node.Next;

    // Calls no helper, and is nearly always where GCInfo says nothing.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void CircleUntilStopped()
    {
        Node node = new Node(1, new Node(2));
        node.Next.Next = node;
        s_isReady = true;
        while (!s_shouldStop)
            node = Follow(node);
        Require(node.Value + node.Next.Value == 3, "a ring that a register holds is intact");
    }

    static bool CircleOverStaleCopy()
    {
        s_watched = HandleToGarbage(HandleKind.Normal);
        nuint* copy = stackalloc nuint[1];
        *copy = Heap.AddressOf(s_watched.Target);
        return Descend(5, &CircleUntilStopped) && *copy != 0;
    }

    static bool PreemptedStaleCopyDies()
    {
        bool allDied = true;
        for (int round = 0; round < 20; round++)
        {
            Helper helper = LaunchAndWait(&CircleOverStaleCopy, cpu: round % 2);
            Handle weak = new(s_watched.Target);
            s_watched.Free();
            Heap.Collect();
            allDied &= weak.Free() & helper.Finish();
        }
        return allDied;
    }

    // Suspends the thread until it is caught at an unsafe place. The next collection does not wait.
    static bool StuckThreadFallsBack()
    {
        Helper helper = LaunchAndWait(&CircleOverStaleCopy, cpu: 0);
        s_watched.Free();
        RgcKernelScans before = Heap.Scans(), after = before;
        for (int tries = 0; tries < 100 && after.Timeouts == before.Timeouts; tries++)
        {
            helper.IsSuspended = false;
            Machine.Yield();
            helper.IsSuspended = true;
            Heap.Collect();
            after = Heap.Scans();
        }
        Churn();
        bool hasWaitedOnce = Heap.Scans().Timeouts == before.Timeouts + 1;
        helper.IsSuspended = false;
        return helper.Finish() && hasWaitedOnce &&
               after.ConservativeFrames == before.ConservativeFrames + 1;
    }
}
