using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using static Check;

// Running out of memory. Each of these wants a process of its own, in which nothing has thrown yet.
static class Exhaustion
{
    static object s_kept;

    // Returns the exception, with all that was allocated still alive in `kept`.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static OutOfMemoryException Fill(ref object kept, Func<object> allocate)
    {
        try
        {
            for (; ; )
            {
                kept = new[] { kept, allocate() };
            }
        }
        catch (OutOfMemoryException exception)
        {
            return exception;
        }
    }

    // The first throw runs static constructors, and one that fails is never tried again.
    static void FirstException(Func<object> allocate)
    {
        OutOfMemoryException exception = Fill(ref s_kept, allocate);
        s_kept = null;
        That(File.ReadAllText("/proc/self/statm").Length > 0);
        Throws<FileNotFoundException>(() => File.ReadAllText("/proc/self/nothing"));
        // The stock collector may fall back on the runtime's spare exception, which has no trace.
        That(!IsRigel || exception.StackTrace.Contains(nameof(Fill)));
        MakeGarbage(100 * MiB);
    }

    public static void WithLargeArrays() => FirstException(() => new byte[MiB]);

    public static void WithSmallObjects() => FirstException(() => new Node(0));

    // Here the class library throws, and not the runtime.
    public static void WithUnzeroedArrays() =>
        FirstException(() => GC.AllocateUninitializedArray<byte>(3000));

    static void OnThreads(int count, int rounds)
    {
        int caught = 0;
        int started = 0;
        Thread[] threads = [.. Enumerable.Range(0, count).Select(index => new Thread(() =>
        {
            Func<object> allocate = () => new byte[8 << (index % 12)];
            // So that no thread is still starting when memory runs out.
            Interlocked.Increment(ref started);
            while (Volatile.Read(ref started) <= count)
            {
                Thread.Sleep(1);
            }
            for (int round = 0; round < rounds; round++)
            {
                object kept = null;
                Fill(ref kept, allocate);
                Interlocked.Increment(ref caught);
            }
        }))];
        Array.ForEach(threads, thread => thread.Start());
        Interlocked.Increment(ref started);
        Array.ForEach(threads, thread => thread.Join());
        That(caught == count * rounds);
        That(File.ReadAllText("/proc/self/statm").Length > 0);
    }

    public static void OnFourThreads() => OnThreads(4, rounds: 3);

    public static void OnManyThreads() => OnThreads(48, rounds: 1);

    // Objects of every size come to share the blocks that the exceptions were given, until there
    // is no reserve left. The runtime's spare exception is then all that can be thrown.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FillEveryGap(int rounds)
    {
        Func<object>[] makers = new Func<object>[80];
        for (int index = 0; index < makers.Length; index++)
        {
            int length = index / 2;
            makers[index] = index % 2 == 0 ? () => new long[length] : () => new object[length];
        }
        for (int round = 0; round < rounds; round++)
        {
            Fill(ref s_kept, makers[round % makers.Length]);
        }
    }

    // The same thread has room again as soon as anything lets go.
    public static void WithoutLettingGo()
    {
        FillEveryGap(rounds: 120);
        s_kept = null;
        That(Node.List(1000).IsList(1000));
        MakeGarbage(10 * MiB);
    }

    // A thread fails while little is alive, and rests while that is freed and more takes its place.
    public static void ThenRoomReturns()
    {
        var failed = new ManualResetEventSlim();
        var refilled = new ManualResetEventSlim();
        int arrays = 0;
        var worker = new Thread(() =>
        {
            FillEveryGap(rounds: 30);
            failed.Set();
            while (!refilled.IsSet)
            {
                Thread.Sleep(1);
            }
            for (; arrays < 5; arrays++)
            {
                Sink = new byte[100_000];
            }
        });
        worker.Start();
        while (!failed.IsSet)
        {
            Thread.Sleep(1);
        }
        s_kept = null;
        var half = new List<byte[]>();
        while (half.Count * 1024L < GC.GetGCMemoryInfo().TotalAvailableMemoryBytes / 2)
        {
            half.Add(new byte[1000]);
        }
        refilled.Set();
        worker.Join();
        That(arrays == 5);
        GC.KeepAlive(half);
    }

    // Every throw needs more memory, which it keeps, and so throws in turn.
    public static void WithNoWayToThrow()
    {
        AppDomain.CurrentDomain.FirstChanceException += (_, _) =>
        {
            for (; ; )
            {
                s_kept = new[] { s_kept, new byte[1000] };
            }
        };
        Fill(ref s_kept, () => new byte[1000]);
    }

    public static void NeverCaught()
    {
        for (int step = 0; ; step++)
        {
            s_kept = new object[] { s_kept, new byte[step % 300], step.ToString().Length };
        }
    }
}
