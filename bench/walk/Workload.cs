using System;
using System.Linq;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;

// Ordinary work for the class library, which collects wherever it happens to allocate.
static class Workload
{
    const int Depth = 7;

    static readonly Random random = new(0);

    public static void Run()
    {
        string text = Tree(Depth).ToJsonString();
        JsonNode parsed = JsonNode.Parse(text).DeepClone();
        var names = Regex.Matches(parsed.ToJsonString(), @"""name"":""(\w+)-(\d+)""")
            .GroupBy(match => match.Groups[2].Value)
            .OrderBy(group => group.Key, StringComparer.Ordinal)
            .Select(group => $"({group.Key}:(?:{group.Count()}|x)+)");
        GC.KeepAlive(new Regex(string.Join('|', names)).IsMatch("1:x"));
    }

    static JsonNode Tree(int depth) => new JsonObject
    {
        ["name"] = $"item-{random.Next(100)}",
        ["children"] = new JsonArray(Enumerable.Range(0, depth > 0 ? random.Next(1, 4) : 0)
            .Select(_ => Tree(depth - 1)).ToArray()),
    };
}
