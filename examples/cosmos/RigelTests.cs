using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;
using Cosmos.Kernel.Core.IO;
using Cosmos.Kernel.System.Timer;
using Cosmos.TestRunner.Framework;
using CoreGC = Cosmos.Kernel.Core.Memory.GarbageCollector.GarbageCollector;
using Runner = Cosmos.TestRunner.Framework.TestRunner;

namespace Cosmos.Kernel.Tests.GarbageCollector;

// Further tests for Cosmos's GC test kernel, and the cost of a frame.
internal static unsafe class RigelTests
{
    private const int Length = 2100;

    private static WeakReference? s_watched;
    private static volatile bool s_isReady, s_shouldStop, s_hasEnded, s_isIntact;

    public static void Run()
    {
        Runner.Run("Rigel_ByrefOnPreemptedThread", ByrefOnPreemptedThread);
        Runner.Run("Rigel_StaleCopyOnPreemptedThread", StaleCopyOnPreemptedThread);
        Runner.Run("Rigel_DeepStack", DeepStack);
        long ticks = (TicksToCollect(200) - TicksToCollect(100)) / 100;
        Serial.WriteString("[Rigel] counter ticks a frame: ");
        Serial.WriteNumber((uint)ticks);
        Serial.WriteString("\n");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static ref int NewWatchedArray()
    {
        int[] numbers = new int[Length];
        numbers[Length / 2] = 42;
        s_watched = new WeakReference(numbers);
        return ref numbers[Length / 2];
    }

    // So that no copy of the array's start is left for a conservative scan to find.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void WipeStack()
    {
        Span<byte> below = stackalloc byte[4096];
        below.Clear();
    }

    private static void SpinOnByref()
    {
        ref int element = ref NewWatchedArray();
        WipeStack();
        s_isReady = true;
        while (!s_shouldStop)
        {
        }
        s_isIntact = element == 42;
        s_hasEnded = true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void StoreAddress(nint* place) =>
        *place = (nint)Unsafe.AsPointer(ref NewWatchedArray()) - (Length / 2 + 4) * sizeof(int);

    private static void SpinOverStaleCopy()
    {
        nint copy;
        StoreAddress(&copy);
        s_isReady = true;
        while (!s_shouldStop)
        {
        }
        s_isIntact = copy != 0;
        s_hasEnded = true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static bool IsWatchedAlive() => s_watched!.IsAlive;

    // Whether the watched array outlives a collection while the thread is preempted.
    private static bool SurvivesBeside(ThreadStart spin)
    {
        s_isReady = s_shouldStop = s_hasEnded = s_isIntact = false;
        new Thread(spin).Start();
        while (!s_isReady)
        {
            TimerManager.Wait(10);
        }
        CoreGC.Collect();
        bool isAlive = IsWatchedAlive();
        s_shouldStop = true;
        while (!s_hasEnded)
        {
            TimerManager.Wait(10);
        }
        return isAlive;
    }

    private static void ByrefOnPreemptedThread() =>
        Assert.True(SurvivesBeside(SpinOnByref) && s_isIntact, "a byref must hold its array");

    private static void StaleCopyOnPreemptedThread() =>
        Assert.True(!SurvivesBeside(SpinOverStaleCopy), "an integer must not hold an array");

    // Each frame holds `kept`. Returns the ticks of a collection below them all.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long CollectBelow(int depth, object kept)
    {
        long start = Stopwatch.GetTimestamp();
        if (depth == 0)
        {
            CoreGC.Collect();
        }
        long ticks = depth == 0 ? Stopwatch.GetTimestamp() - start : CollectBelow(depth - 1, kept);
        GC.KeepAlive(kept);
        return ticks;
    }

    private static void DeepStack()
    {
        int[] oldest = new int[Length];
        s_watched = new WeakReference(oldest);
        CollectBelow(1000, new object());
        Assert.True(IsWatchedAlive(), "a frame 1,000 calls up must hold its array");
        GC.KeepAlive(oldest);
    }

    // The heap is the same at every depth, so two depths differ only by their root scans.
    private static long TicksToCollect(int depth)
    {
        long least = long.MaxValue;
        for (int round = 0; round < 5; round++)
        {
            least = Math.Min(least, CollectBelow(depth, s_watched!));
        }
        return least;
    }
}
