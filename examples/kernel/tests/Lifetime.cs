// Handles, finalizers and frozen objects.

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe partial class Tests
{
    sealed class Mortal
    {
        public static int Finalized;
        public static Mortal Resurrected;

        public readonly Node List = Node.List(3);
        public bool Resurrects;

        ~Mortal()
        {
            Require(Node.IsList(List, 3), "a finalizer finds its object whole");
            Finalized++;
            if (Resurrects)
                Resurrected = this;
        }
    }

    static void RunLifetimeTests()
    {
        Run("weak handles clear, and only for dead targets", &WeakHandlesClear);
        Run("strong and pinned handles are roots until they are reset", &StrongHandlesAreRoots);
        Run("a dependent handle's value lives and dies with its key", &DependentFollowsKey);
        Run("a frozen segment's objects never die", &FrozenObjectsLive);
        Run("finalizers run once, unless suppressed", &FinalizersRunOnce);
        Run("a finalizer can resurrect its object and run again", &FinalizerResurrects);
    }

    static bool WeakHandlesClear()
    {
        Node live = new Node(5);
        Handle first = HandleToGarbage(), kept = new(live), second = HandleToGarbage();
        Handle tracking = HandleToGarbage(HandleKind.WeakTrackResurrection);
        Heap.Collect();
        return first.Free() & second.Free() & tracking.Free() & kept.Target == live & !kept.Free();
    }

    static bool StrongHandlesAreRoots()
    {
        Handle normal = HandleToGarbage(HandleKind.Normal);
        Handle pinned = HandleToGarbage(HandleKind.Pinned);
        Handle watcher = new(normal.Target);
        Churn();
        bool haveSurvived = ((Node)normal.Target).Value == 1 && ((Node)pinned.Target).Value == 1;
        normal.Target = null;
        Heap.Collect();
        return haveSurvived & watcher.Free() & normal.Free() & !pinned.Free();
    }

    static bool DependentFollowsKey()
    {
        Node key = new Node(1);
        Handle pair = new(key, "frozen");
        Heap.Collect();
        pair.Secondary = Node.List(4);
        Handle value = new(pair.Secondary);
        Churn();
        bool hasLived = Node.IsList((Node)pair.Secondary, 4);
        GC.KeepAlive(key);
        Heap.Collect();
        return hasLived & pair.Secondary == null & pair.Free() & value.Free();
    }

    [DllImport("*")]
    static extern nint RhRegisterFrozenSegment(void* start, nuint used, nuint commit, nuint reserve);

    [DllImport("*")]
    static extern void RhUpdateFrozenSegment(nint segment, void* usedEnd, void* committedEnd);

    [DllImport("*")]
    static extern void RhUnregisterFrozenSegment(nint segment);

    static bool FrozenObjectsLive()
    {
        nuint* page = (nuint*)Machine.TakePages(Machine.PageSize);
        nint segment = RhRegisterFrozenSegment(page, 0, Machine.PageSize, Machine.PageSize);
        page[1] = (nuint)"".m_pEEType;
        RhUpdateFrozenSegment(segment, page + 3, page + Machine.PageSize / sizeof(long));
        nuint address = (nuint)(page + 1);
        Handle weak = new(Unsafe.As<nuint, object>(ref address));
        Heap.Collect();
        bool isFrozen = RhGetGeneration(weak.Target) == NoGeneration & !weak.Free();
        RhUnregisterFrozenSegment(segment);
        Machine.GivePages(page, Machine.PageSize);
        return isFrozen;
    }

    // To tell that an object is not frozen, the collector reads every segment's record.
    static bool AskForGenerations()
    {
        Node node = new Node(1);
        bool wasNeverFrozen = true;
        for (s_isReady = true; !s_shouldStop;)
            wasNeverFrozen &= RhGetGeneration(node) != NoGeneration;
        return wasNeverFrozen;
    }

    // A reader that is preempted at a record would find that its page has been reused, for what reads
    // as a last segment that spans all memory.
    static bool FrozenRecordsOutliveReaders()
    {
        const int SizeWord = 1;
        void* objects = Machine.TakePages(Machine.PageSize);
        Helper reader = LaunchAndWait(&AskForGenerations, cpu: 0);
        for (int round = 0; round < 100; round++)
        {
            nint segment = RhRegisterFrozenSegment(objects, 0, Machine.PageSize, Machine.PageSize);
            Machine.Yield();
            RhUnregisterFrozenSegment(segment);
            long* reused = (long*)Machine.TakePages(Machine.PageSize);
            reused[SizeWord] = -1;
            Machine.Yield();
            Machine.GivePages(reused, Machine.PageSize);
        }
        Machine.GivePages(objects, Machine.PageSize);
        return reader.Finish();
    }

    static int CollectAndFinalize()
    {
        Mortal.Finalized = 0;
        Heap.Collect();
        if (Scheduler.IsSetUp)
            FinalizerThread.WaitForPending();
        else
            FinalizerThread.RunPending();
        return Mortal.Finalized;
    }

    static bool FinalizersRunOnce()
    {
        Mortal live = new();
        for (int count = 0; count < 10; count++)
            Opaque(new Mortal());
        FinalizerThread.Suppress(new Mortal());
        bool ranOnce = CollectAndFinalize() == 10 && CollectAndFinalize() == 0;
        GC.KeepAlive(live);
        return ranOnce && CollectAndFinalize() == 1;
    }

    static bool FinalizerResurrects()
    {
        Handle tracking = new(new Mortal { Resurrects = true }, HandleKind.WeakTrackResurrection);
        Handle weak = new(tracking.Target);
        if (CollectAndFinalize() != 1 || !weak.Free() || tracking.Target != Mortal.Resurrected)
            return false;
        Mortal.Resurrected.Resurrects = false;
        FinalizerThread.RegisterAgain(Mortal.Resurrected);
        Mortal.Resurrected = null;
        return CollectAndFinalize() == 1 && CollectAndFinalize() == 0 && tracking.Free();
    }
}
