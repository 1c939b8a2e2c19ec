// A few frames that hold objects in different ways while the host walks the stack.

using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public sealed class Box
{
    public long Value;
}

public static class Program
{
    [MethodImpl(MethodImplOptions.InternalCall), RuntimeImport("*", "print_roots")]
    private static extern void PrintRoots(long tag);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static Box Make(long value) => new() { Value = value };

    [UnmanagedCallersOnly(EntryPoint = "managed_main")]
    public static long Main()
    {
        Box kept = Make(1);
        return Inner(Make(2), ref Make(3).Value) + kept.Value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static long Inner(Box dead, ref long field)
    {
        long sum = dead.Value;
        PrintRoots(42);
        return sum + field;
    }
}
