using System.Collections.Generic;
using System.Runtime.CompilerServices;

interface IShape
{
    Node Pick(Node first, Node second);
}

sealed class Shape<TRow, TColumn> : IShape
{
    public Node Pick(Node first, Node second) => second;
}

// Loops that never wait, so only a signal or a hijack stops them.
static class Loops
{
    const int Turns = 20_000;

    // More types than a call site's cache holds, so the resolver runs again and again.
    static readonly IShape[] Shapes =
    [
        .. Row<byte>(), .. Row<sbyte>(), .. Row<short>(), .. Row<ushort>(), .. Row<int>(),
        .. Row<uint>(), .. Row<long>(), .. Row<ulong>(), .. Row<char>(), .. Row<bool>(),
        .. Row<float>(), .. Row<double>(), .. Row<nint>(), .. Row<nuint>(), .. Row<Point>(),
    ];

    static List<IShape> Row<T>() =>
    [
        new Shape<T, byte>(), new Shape<T, sbyte>(), new Shape<T, short>(), new Shape<T, ushort>(),
        new Shape<T, int>(), new Shape<T, uint>(), new Shape<T, long>(), new Shape<T, ulong>(),
    ];

    public static void CallFree() =>
        Rotate(Node.New(1), Node.New(2), Node.New(3), Node.New(4), Node.New(5), Node.New(6),
               Node.New(7), Node.New(8), ref Node.New(9).Id);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Rotate(Node a, Node b, Node c, Node d, Node e, Node f, Node g, Node h, ref long id)
    {
        long sum = 0;
        for (int turn = 0; turn < Turns; turn++)
        {
            (a, b, c, d, e, f, g, h) = (b, c, d, e, f, g, h, a);
            sum += a.Self == a ? id : 0;
        }
        Node.Require(sum == 9L * Turns);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void ShortCalls()
    {
        Node first = Node.New(1), second = Node.New(2);
        for (int turn = 0; turn < Turns / 8; turn++)
        {
            (second, first) = Swap(first, second);
            first = SelfOf(first);
            second = Tag(second).Node;
            first = FieldOf(first);
            Node.Require(first.Self == first && second.Self == second);
        }
    }

    // Each calls another, since arm64 can hijack only a method that has saved its return address.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Pair Swap(Node first, Node second)
    {
        // Divisions are slow, so that signals often land here.
        long quotient = long.MaxValue / Same(first).Id / second.Id / first.Id / second.Id;
        return quotient > 0 ? new(second, first) : default;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node SelfOf(Node node) => Same(node).Self;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Tagged Tag(Node node) => new(3, Same(node));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref Node FieldOf(Node node) => ref Same(node).Self;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node Same(Node node) => node;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Megamorphic()
    {
        Node first = Node.New(1), second = Node.New(2);
        for (int turn = 0; turn < Turns / 8; turn++)
        {
            Node.Check(Shapes[turn % Shapes.Length].Pick(first, second), 2);
        }
    }

    public static void InHandlers()
    {
        Node outer = Node.New(1);
        long sum = 0;
        try
        {
            throw new Failure(2);
        }
        catch (Failure failure)
        {
            for (int turn = 0; turn < Turns; turn++)
            {
                sum += outer.Self == outer ? failure.Node.Self.Id : 0;
            }
        }
        Node.Require(sum == 2L * Turns);
    }
}
