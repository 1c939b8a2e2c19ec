using System.Runtime.CompilerServices;

// A few objects that stay, among many that do not.
static class Survivors
{
    const int MiB = 1 << 20;
    const int ArrayHeaderSize = 24;

    static object? s_escaped;

    // A chain through the first element of arrays, of which one in `oneIn` stays once all exist.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static object?[]? Scatter(int mebibytes, int length, int oneIn)
    {
        object?[]? first = null;
        for (long left = (long)mebibytes * MiB; left > 0; left -= ArrayHeaderSize + 8 * length)
        {
            var link = new object?[length];
            link[0] = first;
            first = link;
        }
        for (object?[]? kept = first; kept != null; kept = (object?[]?)kept[0])
        {
            for (int skipped = 1; skipped < oneIn && kept[0] is object?[] next; skipped++)
            {
                kept[0] = next[0];
            }
        }
        return first;
    }

    static long LengthOf(object?[]? chain)
    {
        long length = 0;
        for (; chain != null; chain = (object?[]?)chain[0])
        {
            length++;
        }
        return length;
    }

    public static long OfManySizes()
    {
        var kept = new object?[]?[24];
        for (int phase = 0; phase < 2 * kept.Length; phase++)
        {
            int size = phase % kept.Length;
            kept[size] = Scatter(Harness.Scaled(64), 5 + size, oneIn: 50);
        }
        return kept.Sum(LengthOf);
    }

    public static long BeforeALargeArray()
    {
        object?[]? kept = Scatter(Harness.Scaled(400), 125, oneIn: 1024);
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
        var array = new byte[Harness.Scaled(380) * MiB];
        array.AsSpan().Fill(1);
        return LengthOf(kept) + array[^1];
    }

    public static long AmongPinnedBuffers()
    {
        var kept = new List<object?[]?>();
        var pinned = new List<byte[]>();
        for (int phase = 0; phase < Harness.Scaled(400); phase++)
        {
            int length = 5 + phase / 20;
            pinned.Add(GC.AllocateArray<byte>(8 * length, pinned: true));
            kept.Add(Scatter(2, length, oneIn: 50));
        }
        return kept.Sum(LengthOf) + pinned.Count;
    }

    public static long BesideGarbage()
    {
        object?[]? kept = Scatter(Harness.Scaled(500), 5, oneIn: 1);
        for (long left = (long)Harness.Scaled(3000) * MiB; left > 0; left -= 128)
        {
            s_escaped = new byte[128 - ArrayHeaderSize];
        }
        return LengthOf(kept) + ((byte[])s_escaped!).Length;
    }
}
