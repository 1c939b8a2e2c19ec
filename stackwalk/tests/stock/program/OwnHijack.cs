using System.Runtime.CompilerServices;
using System.Threading;

// Rigel, not the stock runtime, stops this thread. A second one then compacts the heap.
static unsafe class OwnHijack
{
    public static int Run()
    {
        int* mayInterrupt = Native.own_hijack_start();
        Loops.Megamorphic();
        new Thread(CollectOnRequest) { IsBackground = true }.Start();
        do
        {
            ReturnEachKind();
            ThrowThroughHijack();
            Volatile.Write(ref *mayInterrupt, 1);
            Loops.CallFree();
            Loops.ShortCalls();
            Loops.Megamorphic();
            Volatile.Write(ref *mayInterrupt, 0);
        }
        while (Native.own_hijack_wants_more() != 0);
        return Native.own_hijack_finish();
    }

    static void CollectOnRequest()
    {
        while (true)
        {
            Native.own_hijack_await_parking();
            Program.Collect(0);
            Native.own_hijack_release();
        }
    }

    // A returned object is held by nothing but the return registers.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void ReturnEachKind()
    {
        Node kept = Node.New(9);
        Node.Check(ReturnObject(1), 1);
        ref Node field = ref ReturnInterior();
        Node.Require(Unsafe.AreSame(ref field, ref field.Self));
        Pair pair = ReturnPair();
        Node.Check(pair.First, 1);
        Node.Check(pair.Second, 2);
        Tagged tagged = ReturnTagged();
        Node.Check(tagged.Node, tagged.Tag);
        Node.Require(ReturnPoint(1.5) == new Point(1.5, 3));
        Node.Check(CollectWhileHijacked(), 4);
        Node.Check(kept, 9);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void ThrowThroughHijack()
    {
        Node kept = Node.New(9);
        try
        {
            ReturnObject(-1);
            Node.Require(false);
        }
        catch (Failure failure)
        {
            Node.Check(ReturnObject(1), 1);
            Node.Check(failure.Node, -1);
        }
        Node.Check(kept, 9);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node ReturnObject(long id)
    {
        Native.own_hijack_caller();
        return id < 0 ? throw new Failure(id) : Node.New(id).Self;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref Node ReturnInterior()
    {
        Native.own_hijack_caller();
        return ref Node.New(1).Self;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Pair ReturnPair()
    {
        Native.own_hijack_caller();
        return new Pair(Node.New(1), Node.New(2));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Tagged ReturnTagged()
    {
        Native.own_hijack_caller();
        return new Tagged(3, Node.New(3));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Point ReturnPoint(double x)
    {
        Native.own_hijack_caller();
        return new Point(x, 2 * x);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node CollectWhileHijacked()
    {
        Node node = Node.New(4);
        Native.own_hijack_caller();
        Program.Collect(0);
        return node;
    }
}
