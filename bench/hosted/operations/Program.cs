using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Harness;

// Each way in which a program calls on its collector, alone in a loop.
static class Program
{
    const int KiB = 1024;
    static object? s_sink;

    static int Main(string[] args) => Run(args, new()
    {
        ["new-600-bytes"] = () => Repeat(3_000_000, _ => s_sink = new byte[600]),
        ["new-5-kib"] = () => Repeat(400_000, _ => s_sink = new byte[5 * KiB]),
        ["new-40-kib"] = () => Repeat(50_000, _ => s_sink = new byte[40 * KiB]),
        ["new-8-mib"] = () => Repeat(200, _ => s_sink = new byte[8 * KiB * KiB]),
        ["new-uninitialised"] = () =>
            Repeat(200_000, _ => s_sink = GC.AllocateUninitializedArray<byte>(16 * KiB)),
        ["new-pinned"] = () => Repeat(300_000, _ => s_sink = GC.AllocateArray<byte>(256, true)),
        ["new-finalizable"] = Finalize,
        ["copy-references"] = CopyReferences,
        ["handles"] = () => Repeat(5_000_000, _ => GCHandle.Alloc(args).Free()),
        ["weak-references"] = () => Repeat(1_000_000, _ => s_sink = new WeakReference(args)),
        ["weak-table"] = FillWeakTable,
        ["generation"] = () => Repeat(10_000_000, _ => GC.GetGeneration(args)),
        ["thread-bytes"] = () => Repeat(5_000_000, _ => GC.GetAllocatedBytesForCurrentThread()),
        ["total-bytes"] = () => Repeat(1_000_000, _ => GC.GetTotalAllocatedBytes()),
        ["total-memory"] = () => Repeat(1_000_000, _ => GC.GetTotalMemory(false)),
        ["memory-info"] = () => Repeat(500_000, _ => GC.GetGCMemoryInfo()),
        ["memory-pressure"] = () => Repeat(200_000, _ => PressAndRelease(64 * KiB)),
        ["collect-minor"] = () => Repeat(5_000, _ => GC.Collect(0)),
        ["collect-full"] = () => Repeat(2_000, _ => GC.Collect()),
        ["collect-large-heap"] = CollectBesideLargeHeap,
        ["collect-500-threads"] = () => CollectBesideThreads(count: 500, depth: 10),
        ["collect-deep-stacks"] = () => CollectBesideThreads(count: 4, depth: 5_000),
        ["start-threads"] = () => Repeat(2_000, _ => StartAllocating().Join()),
    });

    static long Repeat(int count, Action<int> operation)
    {
        for (int index = 0; index < Scaled(count); index++)
        {
            operation(index);
        }
        return Scaled(count);
    }

    sealed class Finalizable
    {
        public static long Finalized;

        ~Finalizable() => Finalized++;
    }

    static long Finalize()
    {
        Repeat(2_000_000, _ => s_sink = new Finalizable());
        s_sink = null;
        GC.Collect();
        GC.WaitForPendingFinalizers();
        return Finalizable.Finalized;
    }

    static long CopyReferences()
    {
        object[] items = [.. Enumerable.Range(0, 10_000).Cast<object>()];
        Repeat(100_000, start => Array.Copy(items, 1, items, 0, start % items.Length));
        return items.Sum(item => (long)(int)item);
    }

    static long FillWeakTable()
    {
        var table = new ConditionalWeakTable<object, object>();
        var keys = new object[Scaled(500_000)];
        Repeat(500_000, index => table.Add(keys[index] = new object(), index));
        GC.Collect();
        return keys.Sum(key => table.TryGetValue(key, out object? value) ? (long)(int)value : -1);
    }

    static void PressAndRelease(long bytes)
    {
        GC.AddMemoryPressure(bytes);
        GC.RemoveMemoryPressure(bytes);
    }

    static long CollectBesideLargeHeap()
    {
        object[][] old = [.. Enumerable.Range(0, 100_000).Select(_ => new object[1000])];
        GC.Collect();
        Repeat(2_000, index =>
        {
            old[index][0] = new object();
            GC.Collect(0);
        });
        return old.Count(array => array[0] != null);
    }

    static Thread StartAllocating(Action? next = null)
    {
        var thread = new Thread(() =>
        {
            s_sink = new byte[100];
            next?.Invoke();
        });
        thread.Start();
        return thread;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitAtDepth(int depth, Barrier barrier)
    {
        object held = s_sink = new();
        if (depth > 0)
        {
            WaitAtDepth(depth - 1, barrier);
        }
        else
        {
            barrier.SignalAndWait();
            barrier.SignalAndWait();
        }
        GC.KeepAlive(held);
    }

    static long CollectBesideThreads(int count, int depth)
    {
        using var barrier = new Barrier(count + 1);
        Thread[] threads = [.. Enumerable.Range(0, count)
            .Select(_ => StartAllocating(() => WaitAtDepth(depth, barrier)))];
        barrier.SignalAndWait();
        long collections = Repeat(100, _ => GC.Collect(0));
        barrier.SignalAndWait();
        Array.ForEach(threads, thread => thread.Join());
        return collections;
    }
}
