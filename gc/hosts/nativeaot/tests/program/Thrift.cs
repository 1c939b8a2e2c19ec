using System;
using System.IO;
using System.Linq;
using System.Threading;
using static Check;

// Shapes that once took many times the stock collector's memory. Each runs in a process of its own.
static class Thrift
{
    const int Limit = 64 * MiB;

    static long PeakResident() => 1024 * long.Parse(
        File.ReadLines("/proc/self/status").First(line => line.StartsWith("VmHWM:"))[6..^2]);

    static void TakesAtMost(long bytes, Action work)
    {
        long before = PeakResident();
        work();
        Between(PeakResident() - before, 0, bytes);
    }

    public static void ManyThreads() => TakesAtMost(32 * MiB, () =>
    {
        using var allHaveMade = new Barrier(200);
        Thread[] threads = [.. Enumerable.Range(0, allHaveMade.ParticipantCount).Select(_ =>
            new Thread(() =>
            {
                for (int length = 0; length < 200; length++)
                {
                    Sink = length % 2 == 0 ? new byte[length] : new object[length / 8];
                }
                allHaveMade.SignalAndWait();
            }))];
        Array.ForEach(threads, thread => thread.Start());
        Array.ForEach(threads, thread => thread.Join());
    });

    public static void SparseArrays() => TakesAtMost(32 * MiB, () =>
    {
        byte[][] arrays =
            [new byte[512 * MiB], .. Enumerable.Range(0, 1000).Select(_ => new byte[MiB / 4])];
        Array.ForEach(arrays, array => array[^1] = 1);
    });

    // --- With a hard limit of 64 MiB

    // Each phase fills half of the limit with one size, and leaves one object in 50.
    public static void ThinSurvivorsOfManySizes() => TakesAtMost(Limit, () =>
    {
        object[][] kept = [.. Enumerable.Range(5, 12).Select(length => Apart(() =>
        {
            object[] all = new object[Limit / 2 / (32 + 8 * length)];
            for (int index = 0; index < all.Length; index++)
            {
                all[index] = new object[length];
            }
            return all.Where((_, index) => index % 50 == 0).ToArray();
        }))];
        That(kept.Select(survivors => ((object[])survivors[^1]).Length).SequenceEqual(
            Enumerable.Range(5, 12)));
    });

    public static void ArraysThatFillMostOfTheLimit() => TakesAtMost(Limit, () =>
    {
        var random = new Random(1);
        byte[][] arrays = new byte[Limit / 8 * 7 / 2074][];
        for (int index = 0; index < arrays.Length; index++)
        {
            arrays[index] = new byte[random.Next(100, 4000)];
            arrays[index].AsSpan().Fill(1);
        }
    });

    public static void ShortLivedWeakReferences() => TakesAtMost(Limit, () =>
    {
        object target = new byte[10 * MiB];
        for (int count = 0; count < 3_000_000; count++)
        {
            Sink = new WeakReference(target);
        }
    });
}
