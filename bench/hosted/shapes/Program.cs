// Programs that use memory in unfriendly ways, for bench/run memory.
static class Program
{
    static int Main(string[] args) => Harness.Run(args, new()
    {
        ["200-threads"] = () => Threads.EachMakingLittle(Harness.Scaled(200)),
        ["2000-threads"] = () => Threads.EachMakingLittle(Harness.Scaled(2000)),
        ["unfilled-buffers"] = Arrays.UnfilledBuffers,
        ["sparse-array"] = Arrays.Sparse,
        ["reused-sparse-arrays"] = Arrays.SparseAgainAndAgain,
        ["small-arrays"] = () => Arrays.OfMixedSizes(500, 100, 4000),
        ["medium-arrays"] = () => Arrays.OfMixedSizes(300, 4000, 200_000),
        ["scatter"] = Survivors.OfManySizes,
        ["scatter-then-array"] = Survivors.BeforeALargeArray,
        ["scatter-with-pins"] = Survivors.AmongPinnedBuffers,
        ["old-beside-garbage"] = Survivors.BesideGarbage,
        ["weak-references"] = Handles.ManyWeakReferences,
        ["weak-churn"] = Handles.ShortLivedWeakReferences,
        ["freed-handles"] = Handles.FreedBeforeOtherWork,
        ["side-table"] = Handles.SideTable,
    });
}
