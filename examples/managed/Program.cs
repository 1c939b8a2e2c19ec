// Keeps one list in a local while it makes 240 MB of others.

using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public sealed class Cell
{
    public long Value;
    public Cell Next;
}

public static class Program
{
    [UnmanagedCallersOnly(EntryPoint = "sum_of_kept_list")]
    public static long SumOfKeptList()
    {
        Cell kept = CountUpTo(1000);
        for (int made = 0; made < 15_000; made++)
            CountUpTo(500);

        long sum = 0;
        for (Cell cell = kept; cell != null; cell = cell.Next)
            sum += cell.Value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Cell CountUpTo(long last)
    {
        Cell list = null;
        for (long value = last; value > 0; value--)
            list = new Cell { Value = value, Next = list };
        return list;
    }
}
