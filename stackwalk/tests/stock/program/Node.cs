using System;
using System.Runtime.CompilerServices;

// An object that can tell when a reference to it was not reported. The collector updates `Self`
// before it moves the object, so a stale reference leads to a copy that names another address.
sealed class Node
{
    static object garbage;

    public Node Self;
    public long Id;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Node New(long id)
    {
        // Leaves a gap for compaction to close.
        garbage = new long[8];
        var node = new Node { Id = id };
        node.Self = node;
        return node;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Check(Node node, long id) => Require(node.Self == node && node.Id == id);

    public static void Require(bool isIntact)
    {
        if (!isIntact)
        {
            Environment.FailFast("A live reference was not reported.");
        }
    }
}

record struct Pair(Node First, Node Second);

record struct Tagged(long Tag, Node Node);

record struct Point(double X, double Y);
