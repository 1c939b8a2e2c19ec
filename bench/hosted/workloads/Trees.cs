using System.Numerics;

// Three of the six workloads of bench/collect.
static class Trees
{
    class Tree(Tree? left, Tree? right)
    {
        public Tree? Left = left, Right = right;

        public long Count() => Left == null ? 1 : 1 + Left.Count() + Right!.Count();
    }

    sealed class WideTree(Tree? left, Tree? right) : Tree(left, right)
    {
        public int First = 1, Second = 2;
    }

    static Numbers s_numbers = new(1);
    static string? s_garbage;

    static int Depth(int full) => Math.Max(4, BitOperations.Log2((uint)Harness.Scaled(1 << full)));

    static Tree BottomUp(int depth) =>
        depth == 0 ? new(null, null) : new(BottomUp(depth - 1), BottomUp(depth - 1));

    static WideTree WideBottomUp(int depth) =>
        depth == 0 ? new(null, null) : new(WideBottomUp(depth - 1), WideBottomUp(depth - 1));

    static Tree BottomUpAmongStrings(int depth)
    {
        s_garbage = new string('\0', 1 + s_numbers.Below(40));
        return depth == 0
            ? new(null, null)
            : new(BottomUpAmongStrings(depth - 1), BottomUpAmongStrings(depth - 1));
    }

    static Tree TopDown(Tree parent, int depth)
    {
        if (depth > 0)
        {
            parent.Left = new WideTree(null, null);
            parent.Right = new WideTree(null, null);
            TopDown(parent.Left, depth - 1);
            TopDown(parent.Right, depth - 1);
        }
        return parent;
    }

    static long ManyTrees(Func<int, Tree> build, int deepest)
    {
        const int Shallowest = 4;
        Tree kept = build(deepest);
        long sum = 0;
        for (int depth = Shallowest; depth <= deepest; depth += 2)
        {
            for (int count = 1 << (deepest - depth + Shallowest); count > 0; count--)
            {
                sum += build(depth).Count();
            }
        }
        return sum + kept.Count();
    }

    public static long BinaryTrees() => BottomUp(Depth(18) + 1).Count() + ManyTrees(BottomUp, Depth(18));

    public static long AmongStrings() => ManyTrees(BottomUpAmongStrings, Depth(17)) + s_garbage!.Length;

    public static long GCBench()
    {
        int stretch = Depth(18);
        int deepest = Depth(16);
        long sum = WideBottomUp(stretch).Count();
        Tree kept = TopDown(new WideTree(null, null), deepest);
        var array = new double[500_000];
        for (int index = 0; index < array.Length / 2; index++)
        {
            array[index] = index;
        }
        for (int depth = 4; depth <= deepest; depth += 2)
        {
            int count = 2 * ((2 << stretch) - 1) / ((2 << depth) - 1);
            for (int done = 0; done < count; done++)
            {
                sum += TopDown(new WideTree(null, null), depth).Left != null ? 1 : 0;
            }
            for (int done = 0; done < count; done++)
            {
                sum += WideBottomUp(depth).Second;
            }
        }
        return sum + kept.Count() + (long)array[1000];
    }
}
