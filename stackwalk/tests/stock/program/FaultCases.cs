using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// Runs the methods that fault_cases.py writes. The heap is collected and compacted at each stage of
// each exception: while it is made, before the first pass, and in each filter and handler.
static unsafe partial class FaultCases
{
    // Small enough to be copied inline, by code that GCInfo may leave undescribed.
    struct Small
    {
        public Node First, Second;
        public long Third, Fourth;
    }

    [InlineArray(40)]
    struct Large
    {
        Node element;
    }

    class Holder
    {
        public Small Small;
        public Node Node;

        public virtual void Virtual() => sink++;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public void Direct() => sink++;
    }

    sealed class OtherHolder : Holder
    {
        public override void Virtual() => sink--;
    }

    enum Watched { Local, InStruct, Argument, Count }

    static readonly GCHandle[] watches = new GCHandle[(int)Watched.Count];
    // Run sets them all, so that the compiler cannot know that they are null.
    static Holder noHolder;
    static IShape noShape;
    static Action noAction;
    static object[] noArray;
    static object noObject;
    static void* nowhere;
    static int zero;
    static Node other;
    static Large large;
    static long sink;
    static int checks;
    static string current;

    public static int Run()
    {
        for (int index = 0; index < watches.Length; index++)
        {
            watches[index] = GCHandle.Alloc(null, GCHandleType.Weak);
        }
        large[0] = other = Node.New(0);
        if (Environment.ProcessorCount == 0)
        {
            (noHolder, noAction, noArray, noObject, zero) = (new OtherHolder(), Collect, [other], 1L, 1);
            noHolder = sink == 0 ? noHolder : new Holder { Small = new() { Second = other, Third = 1, Fourth = 1 } };
            noShape = (IShape)noArray[0];
            nowhere = NativeMemory.Alloc(1);
        }
        Native.faults_start((delegate*<int, Exception>)&MakeException);
        AppDomain.CurrentDomain.FirstChanceException += (_, _) => Collect();
        RunAll();
        return Native.faults_finish();
    }

    static Exception MakeException(int id)
    {
        Collect();
        return ((delegate*<int, Exception>)Native.faults_real_maker())(id);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void RunOne(string name, delegate*<long, long, long, long, long, long, long, long, Node, void> method)
    {
        (current, checks) = (name, 0);
        try
        {
            // The last argument goes on the stack.
            method(0, 0, 0, 0, 0, 0, 0, 0, Watch(Watched.Argument));
        }
        catch (SystemException) when (CollectInFilter())
        {
        }
        Require(checks > 0, "no handler ran");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node Watch(Watched which)
    {
        Node node = Node.New((long)which);
        watches[(int)which].Target = node;
        return node;
    }

    // A reference that was not reported has a cleared watch, or one that has moved without it.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Check(Node local, ref Small inStruct, Node argument)
    {
        Require(watches[(int)Watched.Local].Target == local, "a local was lost");
        Require(watches[(int)Watched.InStruct].Target == inStruct.First, "a struct was lost");
        Require(watches[(int)Watched.Argument].Target == argument, "an argument was lost");
        checks++;
        return true;
    }

    static void Require(bool condition, string problem)
    {
        if (!condition)
        {
            Environment.FailFast($"{current}: {problem}");
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Collect() => Program.Collect(2);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool CollectInFilter()
    {
        Collect();
        return true;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Expose<T>(ref T value) => sink++;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long IdOf(Holder holder) => holder.Small.Third;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Throw() => throw new InvalidOperationException();

    static ref T Nowhere<T>() => ref Unsafe.AsRef<T>(nowhere);
}
