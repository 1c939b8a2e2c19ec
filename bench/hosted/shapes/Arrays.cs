static class Arrays
{
    const int MiB = 1 << 20;

    public static long UnfilledBuffers()
    {
        var buffers = new byte[Harness.Scaled(2000)][];
        for (int index = 0; index < buffers.Length; index++)
        {
            buffers[index] = new byte[256 << 10];
            buffers[index].AsSpan(0, 2000).Fill((byte)index);
        }
        return buffers.Sum(buffer => (long)buffer[1999]);
    }

    static long TouchEachMiB(int mebibytes)
    {
        var array = new byte[mebibytes * MiB];
        long sum = 0;
        for (int index = 0; index < array.Length; index += MiB)
        {
            sum += ++array[index];
        }
        return sum;
    }

    public static long Sparse() => TouchEachMiB(Harness.Scaled(1024));

    public static long SparseAgainAndAgain() =>
        Enumerable.Range(0, Harness.Scaled(20)).Sum(_ => TouchEachMiB(64));

    public static long OfMixedSizes(int mebibytes, int shortest, int longest)
    {
        var numbers = new Numbers(1);
        var arrays = new List<byte[]>();
        for (long left = (long)Harness.Scaled(mebibytes) * MiB; left > 0; left -= arrays[^1].Length)
        {
            arrays.Add(new byte[shortest + numbers.Below(longest - shortest)]);
            arrays[^1].AsSpan().Fill((byte)arrays.Count);
        }
        return arrays.Sum(array => (long)array[^1]);
    }
}
