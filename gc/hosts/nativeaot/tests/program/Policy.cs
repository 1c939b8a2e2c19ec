using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using static Check;

// Programs that tell the collector when to collect, and when not to.
static class Policy
{
    public static readonly Action[] Tests =
    [
        YoungCollectionsLeakNothing, OptimizedSparesOldObjects, OptimizedCollectsInTime,
        RegionsHoldBesideThreads, RegionsHoldForEachSize, RegionsLeakNothing,
    ];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node MebibyteOfNodes()
    {
        const int NodeSize = 32;
        Node list = null;
        for (int count = 0; count < MiB / NodeSize; count++)
        {
            list = new Node(count, list);
        }
        return list;
    }

    static long PeakOverFrames(int frames, Action frame)
    {
        GC.Collect();
        long peak = 0;
        for (int count = 0; count < frames; count++)
        {
            frame();
            peak = Math.Max(peak, GC.GetTotalMemory(false));
        }
        return peak;
    }

    // Each list survives one collection, and dies old.
    static void YoungCollectionsLeakNothing()
    {
        foreach (int generation in new[] { 0, 1 })
        {
            Between(PeakOverFrames(80, () =>
            {
                Sink = MebibyteOfNodes();
                GC.Collect(generation);
            }), MiB, 30 * MiB);
        }
    }

    static void OptimizedSparesOldObjects()
    {
        Node[] kept = [.. Enumerable.Range(0, 32).Select(_ => MebibyteOfNodes())];
        GC.Collect();
        int before = GC.CollectionCount(2);
        for (int frame = 0; frame < 200; frame++)
        {
            MakeGarbage(MiB);
            GC.Collect(2, GCCollectionMode.Optimized);
        }
        Between(GC.CollectionCount(2) - before, 0, 1);
        GC.KeepAlive(kept);
    }

    // A program that offers often enough is never interrupted.
    static void OptimizedCollectsInTime()
    {
        GC.Collect();
        int offered = 0, unasked = 0;
        for (int frame = 0; frame < 2000; frame++)
        {
            int before = GC.CollectionCount(0);
            MakeGarbage(MiB / 8);
            int between = GC.CollectionCount(0);
            GC.Collect(0, GCCollectionMode.Optimized);
            unasked += between - before;
            offered += GC.CollectionCount(0) - between;
        }
        Between(offered, 1, 200);
        That(unasked == 0);
    }

    static bool RegionHolds(long size, Action allocate)
    {
        That(GC.TryStartNoGCRegion(size));
        int before = GC.CollectionCount(0);
        allocate();
        bool hasHeld = GC.CollectionCount(0) == before;
        try
        {
            GC.EndNoGCRegion();
            return hasHeld;
        }
        catch (InvalidOperationException)
        {
            return false;
        }
    }

    // Each thread opens a buffer for each of many sizes, and uses little of it.
    static void RegionsHoldBesideThreads()
    {
        const int Threads = 64, Regions = 10;
        var barrier = new Barrier(Threads + 1);
        Thread[] threads = [.. Enumerable.Range(0, Threads).Select(_ => new Thread(() =>
        {
            for (int region = 0; region < Regions; region++)
            {
                barrier.SignalAndWait();
                for (int length = 0; length < 30; length++)
                {
                    Sink = new long[length];
                    Sink = new object[length];
                }
                barrier.SignalAndWait();
            }
        }))];
        Array.ForEach(threads, thread => thread.Start());
        for (int region = 0; region < Regions; region++)
        {
            That(RegionHolds(MiB, () =>
            {
                barrier.SignalAndWait();
                barrier.SignalAndWait();
            }));
        }
        Array.ForEach(threads, thread => thread.Join());
    }

    // These sizes are just above those of slots and blocks, so most is lost to rounding.
    static void RegionsHoldForEachSize()
    {
        const int RegionSize = 32 * MiB, ArrayOverhead = 24;
        foreach (int size in new[] { 264, 4104, 16_392, 32_776 })
        {
            That(RegionHolds(RegionSize, () =>
            {
                for (int total = size; total <= RegionSize - MiB / 2; total += size)
                {
                    Sink = new byte[size - ArrayOverhead];
                }
            }));
        }
    }

    // The stock collector never collects such a program.
    static void RegionsLeakNothing()
    {
        if (IsRigel)
        {
            Between(PeakOverFrames(200, () => That(RegionHolds(4 * MiB, () => MakeGarbage(MiB)))),
                MiB, 40 * MiB);
        }
    }
}
