using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using AngleSharp.Html.Parser;
using Jint;
using Markdig;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using static Harness;

// Libraries by other authors, on generated input. Each checksum covers the library's output.
static class Program
{
    static int Main(string[] args) => Run(args, new()
    {
        ["json-records"] = JsonRecords,
        ["json-nodes"] = JsonNodes,
        ["markdig"] = RenderMarkdown,
#if !QUICK
        ["anglesharp"] = QueryHtml,
        ["jint"] = RunJavaScript,
        ["roslyn-parse"] = ParseCSharp,
        ["roslyn-compile"] = CompileCSharp,
#endif
    });

    static long JsonRecords()
    {
        List<Order> orders = Inputs.Orders(Scaled(50_000));
        byte[] json = [];
        for (int round = 0; round < 6; round++)
        {
            json = JsonSerializer.SerializeToUtf8Bytes(orders, OrderJson.Default.ListOrder);
            orders = JsonSerializer.Deserialize(json, OrderJson.Default.ListOrder)!;
        }
        return Hash(0, Encoding.UTF8.GetString(json));
    }

    static long JsonNodes()
    {
        string json = JsonSerializer.Serialize(Inputs.Orders(Scaled(20_000)),
            OrderJson.Default.ListOrder);
        for (int round = 0; round < 6; round++)
        {
            JsonArray orders = JsonNode.Parse(json)!.AsArray();
            foreach (JsonNode? order in orders)
            {
                order!["Total"] = order["Lines"]!.AsArray().Sum(line => (int)line!["Count"]!) + round;
            }
            json = orders.ToJsonString();
        }
        return Hash(0, json);
    }

    static long RenderMarkdown()
    {
        MarkdownPipeline pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();
        string text = Inputs.Markdown(Scaled(2_000));
        return Enumerable.Range(0, 8).Aggregate(0L,
            (hash, _) => Hash(hash, Markdown.ToHtml(text, pipeline)));
    }

    static long QueryHtml()
    {
        string html = Inputs.Html(Scaled(4_000));
        long hash = 0;
        for (int round = 0; round < 8; round++)
        {
            using var document = new HtmlParser().ParseDocument(html);
            foreach (var element in document.QuerySelectorAll("section.kind3 li > a, td:last-child"))
            {
                hash = Hash(hash, element.OuterHtml);
            }
        }
        return hash;
    }

    static long RunJavaScript() => Hash(0, new Engine().Evaluate($$"""
        const tree = depth => depth ? { left: tree(depth - 1), right: tree(depth - 1) } : {};
        const count = node => node.left ? 1 + count(node.left) + count(node.right) : 1;
        const kept = [];
        const lines = [];
        for (let round = 0; round < {{Scaled(200)}}; round++) {
            kept[round % 32] = tree(8 + round % 4);
            lines.push(`${round}:${count(kept[round % 32])}`);
        }
        lines.join();
        """).AsString());

    static List<SyntaxTree> Parse(int files) =>
        [.. Enumerable.Range(0, files).Select(file => CSharpSyntaxTree.ParseText(Inputs.CSharp(file)))];

    static long ParseCSharp() => Parse(Scaled(400)).Aggregate(0L, (hash, tree) =>
        tree.GetRoot().DescendantTokens().Aggregate(hash, (sum, token) => Hash(sum, token.Text)));

    static long CompileCSharp()
    {
        // The program is its own core library, so it needs no reference assemblies.
        List<SyntaxTree> trees = [.. Parse(Scaled(60)), CSharpSyntaxTree.ParseText(Inputs.CoreTypes)];
        var options = new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary,
            optimizationLevel: OptimizationLevel.Release);
        using var image = new MemoryStream();
        var result = CSharpCompilation.Create("generated", trees, [], options).Emit(image,
            options: new(runtimeMetadataVersion: "v4.0.30319"));
        if (!result.Success)
        {
            throw new InvalidOperationException(string.Join('\n', result.Diagnostics.Take(10)));
        }
        return HashMethodBodies(image.ToArray());
    }

    // The rest of the image holds a time stamp and a fresh identifier.
    static long HashMethodBodies(byte[] image)
    {
        using var reader = new PEReader(new MemoryStream(image));
        var metadata = reader.GetMetadataReader();
        return metadata.MethodDefinitions
            .Select(method => metadata.GetMethodDefinition(method).RelativeVirtualAddress)
            .Where(address => address != 0)
            .Select(reader.GetMethodBody)
            .Aggregate(0L, (hash, body) => Hash(hash, Convert.ToHexString(body.GetILBytes()!)));
    }
}

record Line(string Product, int Count);
record Order(int Id, string Customer, string[] Tags, List<Line> Lines);

[JsonSerializable(typeof(List<Order>))]
partial class OrderJson : JsonSerializerContext;
