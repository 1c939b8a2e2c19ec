using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using static Check;

static class Memory
{
    public static readonly Action[] Tests = [PeakIsReturned, PeakFadesUnasked, ThreadsLeakNothing];

    // With a hard limit of 64 MiB.
    public static readonly Action[] TestsUnderLimit =
        [FillsWithEachSize, ScatteredSurvivors, HandlesInAFullHeap, RefreshedLimit];

    static long Resident() =>
        long.Parse(File.ReadAllText("/proc/self/statm").Split(' ')[1]) * Environment.SystemPageSize;

    static long ResidentAtPeak() => Apart(() =>
    {
        byte[][] peak = [.. Enumerable.Range(0, 300_000).Select(_ => new byte[1000])];
        long resident = Resident();
        GC.KeepAlive(peak);
        return resident;
    });

    static void PeakIsReturned()
    {
        long before = Resident();
        That(ResidentAtPeak() > before + 250 * MiB);
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        Between(Resident() - before, -100 * MiB, 30 * MiB);
    }

    // The stock collector promises no such thing.
    static void PeakFadesUnasked()
    {
        if (IsRigel)
        {
            long before = Resident();
            ResidentAtPeak();
            MakeGarbage(8000L * MiB);
            Between(Resident() - before, -100 * MiB, 60 * MiB);
        }
    }

    static long ResidentAfterThreads(int count)
    {
        for (int started = 1; started <= count; started++)
        {
            var thread = new Thread(() =>
            {
                for (int length = 0; length < 300; length += 8)
                {
                    Sink = new byte[length];
                }
            });
            thread.Start();
            thread.Join();
            if (started % 100 == 0)
            {
                CollectAndFinalize();
            }
        }
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        return Resident();
    }

    static void ThreadsLeakNothing()
    {
        long before = ResidentAfterThreads(200);
        Between(ResidentAfterThreads(1500) - before, -100 * MiB, 3 * MiB);
    }

    // The peak in MiB with 100 MiB alive among garbage, the threads that it took, and the limit.
    public static void PrintFootprint()
    {
        object[][] kept = [.. Enumerable.Range(0, 100 * 1024).Select(_ => new object[125])];
        long peak = 0;
        for (int round = 0; round < 100; round++)
        {
            MakeGarbage(4 * MiB);
            peak = Math.Max(peak, Resident());
        }
        Console.WriteLine($"{peak / MiB} {Directory.GetDirectories("/proc/self/task").Length} " +
            GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / MiB);
        GC.KeepAlive(kept);
    }

    [DllImport("__Internal")]
    static extern int sched_setaffinity(int thread, nint size, in ulong processors);

    // The name and the processors of each thread, once one that is bound to a single processor has
    // made the collector start its own.
    public static void PrintThreads()
    {
        That(sched_setaffinity(0, sizeof(ulong), 1UL << Thread.GetCurrentProcessorId()) == 0);
        Node[] kept = [.. Enumerable.Range(0, 20_000).Select(_ => Node.List(100))];
        GC.Collect();
        foreach (string task in Directory.GetDirectories("/proc/self/task"))
        {
            Console.WriteLine(File.ReadAllText($"{task}/comm").Trim() + " " +
                File.ReadLines($"{task}/status").Single(line => line.StartsWith("Cpus_allowed:")));
        }
        GC.KeepAlive(kept);
    }

    static long BytesThatFit(int length)
    {
        var kept = new List<byte[]>(70 * MiB / length);
        try
        {
            while (kept.Count < kept.Capacity)
            {
                kept.Add(new byte[length]);
            }
        }
        catch (OutOfMemoryException)
        {
        }
        return (long)kept.Count * length;
    }

    static void FillsWithEachSize()
    {
        That(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes == 64 * MiB);
        Throws<OutOfMemoryException>(() => Sink = new byte[100 * MiB]);
        foreach (int length in new[] { 200, MiB, 1000, 10 * MiB, 5000 })
        {
            Between(Apart(() => BytesThatFit(length)), 32 * MiB, 64 * MiB);
            GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
            MakeGarbage(100 * MiB);
        }
    }

    // The memory between them is free, though no large object fits there.
    static void ScatteredSurvivors()
    {
        byte[][] survivors = Apart(() => Enumerable.Range(0, 40_000).Select(_ => new byte[1000])
            .ToArray().Where((_, index) => index % 1000 == 0).ToArray());
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        Apart(() => (Sink = new byte[40 * MiB]) != null);
        Between(Apart(() => BytesThatFit(1000)), MiB, 24 * MiB);
        Sink = null;
        GC.KeepAlive(survivors);
    }

    static void HandlesInAFullHeap()
    {
        var handles = new GCHandle[50_000];
        Apart(() => BytesThatFit(1000));
        for (int index = 0; index < handles.Length; index++)
        {
            handles[index] = GCHandle.Alloc(handles);
        }
        That(handles[^1].Target == handles);
        Array.ForEach(handles, handle => handle.Free());
    }

    static void RefreshedLimit()
    {
        AppContext.SetData("GCHeapHardLimit", 96UL * MiB);
        GC.RefreshMemoryLimit();
        That(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes == 96 * MiB);
        Sink = new byte[20 * MiB];
        AppContext.SetData("GCHeapHardLimit", 4UL * MiB);
        Throws<InvalidOperationException>(GC.RefreshMemoryLimit);
        AppContext.SetData("GCHeapHardLimitSOH", 50UL * MiB);
        Throws<InvalidOperationException>(GC.RefreshMemoryLimit);
        AppContext.SetData("GCHeapHardLimitLOH", 60UL * MiB);
        AppContext.SetData("GCHeapHardLimitPOH", 10UL * MiB);
        GC.RefreshMemoryLimit();
        That(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes == 120 * MiB);
    }
}
