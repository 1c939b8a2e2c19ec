using System;
using System.Runtime.CompilerServices;

// Usage: PROGRAM GROUP... Checks what .NET documents of its collector, so it must pass on the stock
// one as well as on ours.
static class Program
{
    static int Main(string[] groups)
    {
        foreach (string group in groups)
        {
            Action[] tests = group switch
            {
                "lifetime" => Lifetime.Tests,
                "mutation" => Mutation.Tests,
                "moving" => Moving.Tests,
                "queries" => Queries.Tests,
                "memory" => Memory.Tests,
                "limit" => Memory.TestsUnderLimit,
                "many-threads" => [Thrift.ManyThreads],
                "sparse-arrays" => [Thrift.SparseArrays],
                "thin-survivors" => [Thrift.ThinSurvivorsOfManySizes],
                "mixed-arrays" => [Thrift.ArraysThatFillMostOfTheLimit],
                "weak-churn" => [Thrift.ShortLivedWeakReferences],
                "identity" => [Queries.PrintIdentity],
                "footprint" => [Memory.PrintFootprint],
                "threads" => [Memory.PrintThreads],
                "async" => Suspension.Tests,
                "collections" => [Queries.PrintCollections],
                "policy" => Policy.Tests,
                "exhaust-large" => [Exhaustion.WithLargeArrays],
                "exhaust-small" => [Exhaustion.WithSmallObjects],
                "exhaust-unzeroed" => [Exhaustion.WithUnzeroedArrays],
                "exhaust-four-threads" => [Exhaustion.OnFourThreads],
                "exhaust-many-threads" => [Exhaustion.OnManyThreads],
                "exhaust-reserve" => [Exhaustion.WithoutLettingGo],
                "exhaust-and-rest" => [Exhaustion.ThenRoomReturns],
                "hopeless" => [Exhaustion.WithNoWayToThrow],
                "unhandled" => [Exhaustion.NeverCaught],
                "hole" => [Mutation.StoreWithoutBarrier],
                _ => throw new ArgumentException(group),
            };
            Array.ForEach(tests, test => test());
        }
        Console.WriteLine($"{Check.Failures} failed");
        return Check.Failures == 0 ? 0 : 1;
    }
}

static class Check
{
    public const int MiB = 1 << 20;
    public static int Failures;
    public static object Sink;

    public static bool IsRigel => GC.GetConfigurationVariables().ContainsKey("RigelGC");

    public static void That(bool condition,
        [CallerArgumentExpression(nameof(condition))] string text = "",
        [CallerMemberName] string test = "")
    {
        if (!condition)
        {
            Failures++;
            Console.WriteLine($"{test}: {text}");
        }
    }

    public static void Between(long value, long least, long most,
        [CallerArgumentExpression(nameof(value))] string text = "",
        [CallerMemberName] string test = "") =>
        That(value >= least && value <= most, $"{text} is {value}, not {least} to {most}", test);

    public static void Throws<T>(Action action,
        [CallerArgumentExpression(nameof(action))] string text = "",
        [CallerMemberName] string test = "") where T : Exception
    {
        try
        {
            action();
            That(false, $"{text} did not throw", test);
        }
        catch (T)
        {
        }
    }

    // Runs in a frame of its own, so that no root of it remains.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Apart<T>(Func<T> function) => function();

    public static void CollectAndFinalize()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    public static void MakeGarbage(long bytes)
    {
        for (; bytes > 0; bytes -= 1024)
        {
            Sink = new byte[1000];
        }
    }
}

sealed class Node(int value, Node next = null)
{
    public int Value = value;
    public Node Next = next;

    public static Node List(int length) => length == 0 ? null : new Node(length, List(length - 1));

    public bool IsList(int length) => Value == length && (Next?.IsList(length - 1) ?? length == 1);
}
