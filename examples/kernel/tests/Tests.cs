using System.Runtime.CompilerServices;
using Rigel;

sealed class Node
{
    public readonly long Value;
    public Node Next;

    // Not inlined, so that the compiler cannot put it on the stack.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public Node(long value, Node next = null)
    {
        Value = value;
        Next = next;
    }

    // Its values count down to 1.
    public static Node List(int length)
    {
        Node list = null;
        for (int value = 1; value <= length; value++)
            list = new Node(value, list);
        return list;
    }

    public static bool IsList(Node list, int length)
    {
        for (; length > 0; length--, list = list.Next)
        {
            if (list == null || list.Value != length)
                return false;
        }
        return list == null;
    }
}

// Freed objects are filled with poison, so a test that reads back what it wrote has lost nothing.
static unsafe partial class Tests
{
    static ulong s_passed, s_failed;

    public static void RunWithoutThreads()
    {
        RunSurvivalTests();
        RunLifetimeTests();
        RunStackTests();
        RunThrowingTests();
        RunExhaustionTests();
        RunQueryTests();
    }

    public static void RunWithThreads()
    {
        RunThreadTests();
        RunHandlerTests();
        RunPreemptionTests();
    }

    static void Run(string name, delegate*<bool> test)
    {
        bool hasPassed = test() && Rgc.Verify(Rgc.CurrentThread()).Message == null;
        Serial.Write(hasPassed ? "  ok    " : "  FAIL  ");
        Serial.Write(name);
        Serial.Write("\n");
        (hasPassed ? ref s_passed : ref s_failed)++;
    }

    // For any thread or handler. Nothing can be trusted after an object is lost, so it exits.
    public static void Require(bool holds, string claim)
    {
        if (holds)
            return;
        Machine.MaskInterrupts();
        Serial.Write("  FAIL  ");
        Serial.Write(claim);
        Serial.Write("\n");
        Machine.Exit(Machine.ExitFailed);
    }

    public static void Finish()
    {
        Heap.Collect();
        Serial.WriteLine("Bytes that the last collection moved: ", Heap.Statistics().Last.MovedBytes);
        Serial.WriteLine("Passed: ", s_passed);
        Serial.WriteLine("Failed: ", s_failed);
        Machine.Exit(s_failed == 0 ? Machine.ExitPassed : Machine.ExitFailed);
    }

    // Once the timer's handler allocates, its objects are counted too.
    static bool IsCount(ulong count, ulong expected) =>
        Scheduler.IsSetUp ? count >= expected : count == expected;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Opaque<T>(T value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeGarbage(int count, int length = 16)
    {
        for (int made = 0; made < count; made++)
            Opaque(new byte[length]);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Handle HandleToGarbage(HandleKind kind = HandleKind.Weak) => new(new Node(1), kind);

    // Collects in both ways, and reuses what that has freed.
    static void Churn()
    {
        Heap.CollectYoung();
        MakeGarbage(100);
        Heap.Collect();
        Opaque(Node.List(100));
    }
}
