using System.Text.Json.Serialization;

// A JSON service over a cache that its requests keep changing. It listens on a free loopback port,
// prints its address, and stops when its standard input ends.
const int CacheSize = 200_000;
const int PageSize = 10;
const int RequestsPerUpdate = 4;

WebApplicationBuilder builder = WebApplication.CreateSlimBuilder(args);
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
builder.Services.ConfigureHttpJsonOptions(
    options => options.SerializerOptions.TypeInfoResolverChain.Insert(0, ProductJson.Default));
WebApplication app = builder.Build();

int size = int.Parse(app.Configuration["cache"] ?? $"{CacheSize}");
Product[] cache = [.. Enumerable.Range(0, size).Select(Product.Create)];
int requests = 0;

Product[] Page(int first) =>
    [.. Enumerable.Range(first, PageSize).Select(id => cache[id % size] with { Price = id % 97 })];

app.MapGet("/page/{first}", (int first) => Page(first));
app.MapGet("/browse", () =>
{
    int id = Random.Shared.Next(size);
    if (Interlocked.Increment(ref requests) % RequestsPerUpdate == 0)
    {
        cache[id] = Product.Create(id);
    }
    return Page(id);
});

await app.StartAsync();
Console.WriteLine(app.Urls.First());
Console.In.ReadToEnd();
await app.StopAsync();

record Product(int Id, string Name, int Price, string[] Tags)
{
    public static Product Create(int id) =>
        new(id, $"product {id}", 0, [$"shelf {id % 100}", $"maker {id % 1000}"]);
}

[JsonSerializable(typeof(Product[]))]
partial class ProductJson : JsonSerializerContext;
