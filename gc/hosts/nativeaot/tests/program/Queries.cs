using System;
using System.Diagnostics;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;
using static Check;

static unsafe class Queries
{
    public static readonly Action[] Tests =
    [
        BeforeAnyCollection, Generations, Modes, MemoryInfo, AllocatedBytes, TotalMemory, Pressure,
        NoGCRegions, BrokenRegions, RegionCallback, SpecialArrays, Settings, Notifications,
        Refusals,
    ];

    public static void PrintIdentity()
    {
        GCMemoryInfo info = GC.GetGCMemoryInfo();
        Console.WriteLine($"{(IsRigel ? "rigel" : "stock")} {Environment.Version} " +
            $"{info.TotalAvailableMemoryBytes} {info.HighMemoryLoadThresholdBytes}");
    }

    public static void PrintCollections()
    {
        MakeGarbage(300 * MiB);
        Console.WriteLine(GC.CollectionCount(0));
    }

    static void BeforeAnyCollection()
    {
        That(GC.CollectionCount(0) == 0 && GC.GetGCMemoryInfo().Index == 0);
        That(GC.GetTotalPauseDuration() == TimeSpan.Zero && GC.GetTotalMemory(false) > 0);
    }

    static void Generations()
    {
        var node = new Node(0);
        That(GC.MaxGeneration == 2 && GC.GetGeneration(node) == 0);
        That(GC.GetGeneration("literal") >= GC.MaxGeneration);
        for (int generation = 0; generation <= 3; generation++)
        {
            int[] before = [GC.CollectionCount(0), GC.CollectionCount(1), GC.CollectionCount(2)];
            GC.Collect(generation);
            for (int counted = 0; counted <= 2; counted++)
            {
                That(GC.CollectionCount(counted) == before[counted] + (counted <= generation ? 1 : 0));
            }
            That(GC.GetGCMemoryInfo().Generation == Math.Min(generation, 2));
            That(GC.GetGeneration(node) > 0);
        }
        That(GC.GetGeneration(node) == 2 && GC.CollectionCount(3) == 0);
    }

    static void Modes()
    {
        GC.Collect();
        int count = GC.CollectionCount(2);
        GC.Collect(2, GCCollectionMode.Optimized);
        That(GC.CollectionCount(2) == count);
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        That(SpinWait.SpinUntil(() => GC.CollectionCount(2) == count + 3, 10_000));
    }

    static void MemoryInfo()
    {
        var kept = new byte[8 * MiB];
        TimeSpan paused = GC.GetTotalPauseDuration();
        var clock = Stopwatch.StartNew();
        fixed (byte* pinned = new byte[10])
        {
            GC.Collect();
        }
        GCMemoryInfo info = GC.GetGCMemoryInfo();
        That(info.Index == GC.CollectionCount(0) && info.Generation == 2 && !info.Concurrent);
        // The stock collector rounds each of its two times to a microsecond.
        Between(info.PauseDurations[0].Ticks, 1, clock.Elapsed.Ticks + TimeSpan.TicksPerMicrosecond);
        That(GC.GetTotalPauseDuration() > paused && info.PauseTimePercentage is >= 0 and <= 100);
        Between(info.HeapSizeBytes - info.FragmentedBytes, 8 * MiB, 10 * MiB);
        Between(info.PromotedBytes, 8 * MiB, 10 * MiB);
        Between(info.TotalCommittedBytes, info.HeapSizeBytes, info.TotalAvailableMemoryBytes);
        That(info.PinnedObjectsCount > 0 && info.HighMemoryLoadThresholdBytes > 0);
        long sizes = 0;
        foreach (GCGenerationInfo generation in info.GenerationInfo)
        {
            sizes += generation.SizeAfterBytes;
        }
        That(sizes == info.HeapSizeBytes);
        GC.Collect(0);
        That(GC.GetGCMemoryInfo(GCKind.FullBlocking).Index == info.Index);
        That(GC.GetGCMemoryInfo(GCKind.Ephemeral).Index == info.Index + 1);
        GC.KeepAlive(kept);
    }

    static void AllocatedBytes()
    {
        const int NodeSize = 32;
        long total = GC.GetTotalAllocatedBytes(precise: true);
        long before = GC.GetAllocatedBytesForCurrentThread();
        That(GC.GetAllocatedBytesForCurrentThread() == before);
        Sink = Node.List(1000);
        That(GC.GetAllocatedBytesForCurrentThread() - before == 1000 * NodeSize);
        var other = new Thread(() => MakeGarbage(40 * MiB));
        other.Start();
        other.Join();
        Between(GC.GetAllocatedBytesForCurrentThread() - before, 0, MiB);
        Between(GC.GetTotalAllocatedBytes(precise: true) - total, 40 * MiB, 41 * MiB);
        Between(GC.GetTotalAllocatedBytes() - total, 39 * MiB, 42 * MiB);
    }

    static void TotalMemory()
    {
        long before = GC.GetTotalMemory(forceFullCollection: true);
        Apart(() => (Sink = new byte[20 * MiB]) != null);
        Between(GC.GetTotalMemory(true) - before, 19 * MiB, 21 * MiB);
        Sink = null;
        Between(GC.GetTotalMemory(true) - before, -MiB, MiB);
    }

    static void Pressure()
    {
        int count = GC.CollectionCount(2);
        That(SpinWait.SpinUntil(() =>
        {
            GC.AddMemoryPressure(100 * MiB);
            GC.RemoveMemoryPressure(100 * MiB);
            return GC.CollectionCount(2) > count;
        }, 20_000));
    }

    static void NoGCRegions()
    {
        Throws<InvalidOperationException>(GC.EndNoGCRegion);
        That(GC.TryStartNoGCRegion(60 * MiB));
        int count = GC.CollectionCount(0);
        MakeGarbage(50 * MiB);
        That(GC.CollectionCount(0) == count && GCSettings.LatencyMode == GCLatencyMode.NoGCRegion);
        Throws<InvalidOperationException>(() => GCSettings.LatencyMode = GCLatencyMode.Batch);
        Throws<InvalidOperationException>(() => GC.TryStartNoGCRegion(MiB));
        GC.Collect();
        Throws<InvalidOperationException>(GC.EndNoGCRegion);
        That(GC.TryStartNoGCRegion(MiB));
        GC.EndNoGCRegion();
        That(GCSettings.LatencyMode != GCLatencyMode.NoGCRegion);
    }

    static void BrokenRegions()
    {
        That(GC.TryStartNoGCRegion(MiB));
        for (int count = GC.CollectionCount(0); GC.CollectionCount(0) == count;)
        {
            MakeGarbage(MiB);
        }
        That(GCSettings.LatencyMode != GCLatencyMode.NoGCRegion);
        Throws<InvalidOperationException>(GC.EndNoGCRegion);
    }

    static void RegionCallback()
    {
        var called = new ManualResetEventSlim();
        Throws<InvalidOperationException>(() => GC.RegisterNoGCRegionCallback(MiB, called.Set));
        That(GC.TryStartNoGCRegion(20 * MiB));
        GC.RegisterNoGCRegionCallback(10 * MiB, called.Set);
        Throws<InvalidOperationException>(() => GC.RegisterNoGCRegionCallback(MiB, called.Set));
        MakeGarbage(5 * MiB);
        // The stock collector calls back sooner.
        That(!IsRigel || !called.Wait(20));
        MakeGarbage(10 * MiB);
        That(called.Wait(20_000));
        GC.EndNoGCRegion();
    }

    static void SpecialArrays()
    {
        foreach (int length in new[] { 1, 5000, 500_000 })
        {
            int[] pinned = GC.AllocateArray<int>(length, pinned: true);
            That(!pinned.AsSpan().ContainsAnyExcept(0));
            int* address = (int*)Unsafe.AsPointer(ref pinned[0]);
            int[] raw = GC.AllocateUninitializedArray<int>(length);
            string[] references = GC.AllocateUninitializedArray<string>(length, pinned: true);
            raw[^1] = length;
            references[^1] = length.ToString();
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            *address = length;
            That(pinned[0] == length && raw.Length == length && raw[^1] == length);
            That(Array.FindIndex(references, text => text != null) == length - 1);
            That(references[^1] == length.ToString());
        }
    }

    static void Settings()
    {
        That(!GCSettings.IsServerGC && GC.GetConfigurationVariables()["ServerGC"] is false);
        GCSettings.LatencyMode = GCLatencyMode.LowLatency;
        That(GCSettings.LatencyMode == GCLatencyMode.LowLatency);
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        // That mode needs background collections.
        GCSettings.LatencyMode = GCLatencyMode.SustainedLowLatency;
        That(GCSettings.LatencyMode == GCLatencyMode.Batch);
        GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
        That(GCSettings.LargeObjectHeapCompactionMode == GCLargeObjectHeapCompactionMode.CompactOnce);
        GC.Collect();
        That(GCSettings.LargeObjectHeapCompactionMode == GCLargeObjectHeapCompactionMode.Default);
        new MemoryFailPoint(1).Dispose();
    }

    static void Notifications()
    {
        That(GC.WaitForFullGCApproach(0) == GCNotificationStatus.NotApplicable);
        That(GC.WaitForFullGCComplete(0) == GCNotificationStatus.NotApplicable);
    }

    // Where the stock collector has another of the documented answers.
    static void Refusals()
    {
        if (IsRigel)
        {
            Throws<ArgumentOutOfRangeException>(() => GC.TryStartNoGCRegion(1L << 60));
            Throws<InvalidOperationException>(() => GC.RegisterForFullGCNotification(10, 10));
        }
    }
}
