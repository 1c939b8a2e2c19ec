using System.Diagnostics;

// Usage: PROGRAM WORKLOAD [PERCENT]. Runs one workload at a percentage of its full size, and prints
// its checksum, the milliseconds that it took and how many of those were pauses.
static class Harness
{
    static int s_percent = 100;

    public static int Scaled(int count) => (int)Math.Max(1, (long)count * s_percent / 100);

    public static int Run(string[] args, Dictionary<string, Func<long>> workloads)
    {
        if (args.Length == 0)
        {
            Console.WriteLine(string.Join('\n', workloads.Keys));
            return 0;
        }
        s_percent = args.Length > 1 ? int.Parse(args[1]) : 100;
        var clock = Stopwatch.StartNew();
        long checksum = workloads[args[0]]();
        double paused = GC.GetTotalPauseDuration().TotalMilliseconds;
        Console.WriteLine($"{checksum} {clock.Elapsed.TotalMilliseconds:F2} {paused:F2}");
        return 0;
    }

    public static long Hash(long hash, ReadOnlySpan<char> text)
    {
        foreach (char letter in text)
        {
            hash = hash * 31 + letter;
        }
        return hash;
    }
}

// The same numbers in every run and release.
struct Numbers(ulong seed)
{
    ulong _state = seed;

    public int Below(int limit)
    {
        _state = _state * 6364136223846793005 + 1442695040888963407;
        return (int)((_state >> 32) * (ulong)limit >> 32);
    }
}
