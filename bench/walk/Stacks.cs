using System;
using System.Runtime.CompilerServices;

sealed class Node
{
    public Node Next;
    public long Id;
}

// Builds a new stack from the generated methods, and collects at its end.
static unsafe class Stacks
{
    public const int Size = 64 << 20;
    const int MostFrames = 100_000;

    // What the method at each depth calls.
    public static readonly delegate*<Node, int, long>[] Path = new delegate*<Node, int, long>[MostFrames + 1];

    static readonly Random random = new(0);
    static readonly Node ring = new();

    public static void Draw(int frames, int methods)
    {
        for (int depth = 1; depth <= frames; depth++)
        {
            Path[depth] = Methods.All[random.Next(methods)];
        }
        Descend(frames);
    }

    public static void DrawEachOnce()
    {
        for (int depth = 1; depth <= Methods.All.Length; depth++)
        {
            int other = 1 + random.Next(depth);
            Path[depth] = Path[other];
            Path[other] = Methods.All[depth - 1];
        }
        Descend(Methods.All.Length);
    }

    static void Descend(int frames)
    {
        ring.Next = ring;
        Path[0] = &Collect;
        Path[frames](ring, frames - 1);
    }

    static long Collect(Node node, int depth)
    {
        GC.Collect(0);
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static ref long IdOf(Node node) => ref node.Id;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Expose(ref Node node) => node = node.Next;
}
