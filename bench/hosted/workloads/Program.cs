static class Program
{
    static int Main(string[] args) => Harness.Run(args, new()
    {
        ["trees"] = Trees.BinaryTrees,
        ["gcbench"] = Trees.GCBench,
        ["churn"] = () => Entries.Replace(2048, Harness.Scaled(30_000) * 512, atRandom: false),
        ["cache"] = () =>
            Entries.Replace(Harness.Scaled(1_000_000), Harness.Scaled(20_000_000), atRandom: true),
        ["retain"] = () => Entries.Replace(Harness.Scaled(3_000_000), 0, atRandom: false),
        ["frag"] = Trees.AmongStrings,
        ["tasks"] = () => Services.Pipeline().Result,
        ["threads"] = Services.SharedDictionary,
        ["buffers"] = Services.LargeBuffers,
    });
}
