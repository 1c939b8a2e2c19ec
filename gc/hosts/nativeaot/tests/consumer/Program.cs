using System.Collections.Concurrent;
using System.Diagnostics.Tracing;
using System.Runtime.InteropServices;

// Says which collector it runs on. With the argument "trace", also what tracing tells of it; with
// "wait", it stays until its input ends.
static class Program
{
    const EventKeywords Collections = (EventKeywords)0x1;

    [UnmanagedCallersOnly(EntryPoint = "runs_on_rigel")]
    static int RunsOnRigel() => IsRigel ? 1 : 0;

    static bool IsRigel => GC.GetConfigurationVariables().ContainsKey("RigelGC");

    [UnmanagedCallersOnly(EntryPoint = "count_digits")]
    static int CountDigitsForNativeCode(int limit) => CountDigits(limit);

    static int CountDigits(int limit)
    {
        List<string> numbers = [.. Enumerable.Range(0, limit).Select(number => number.ToString())];
        GC.Collect();
        return numbers.Sum(number => number.Length);
    }

    static void Main(string[] args)
    {
        Console.WriteLine($"{(IsRigel ? "rigel" : "stock")} {CountDigits(100_000)} " +
            GC.GetGCMemoryInfo().TotalAvailableMemoryBytes);
        if (args is ["trace"])
        {
            TraceCollection();
            TraceCounters();
        }
        if (args is ["wait"])
        {
            Console.In.ReadToEnd();
        }
    }

    static EventSource Source(string name) =>
        EventSource.GetSources().Single(source => source.Name == name);

    static void TraceCollection()
    {
        using var listener = new Listener();
        listener.EnableEvents(Source("Microsoft-Windows-DotNETRuntime"), EventLevel.Verbose, Collections);
        GC.Collect();
        IList<object> start = listener.Take("GCStart_V2");
        IList<object> end = listener.Take("GCEnd_V1");
        Console.WriteLine($"start {start[0]} {start[1]} {start[2]} end {end[0]} {end[1]}");
    }

    static void TraceCounters()
    {
        using var listener = new Listener();
        listener.EnableEvents(Source("System.Runtime"), EventLevel.Informational, EventKeywords.None,
            new Dictionary<string, string> { ["EventCounterIntervalSec"] = "0.1" });
        var wanted = new HashSet<string> { "gc-heap-size", "gc-committed", "gen-2-size" };
        while (wanted.Count > 0)
        {
            var counter = (IDictionary<string, object>)listener.Take("EventCounters")[0];
            if (wanted.Remove((string)counter["Name"]))
            {
                Console.WriteLine($"{counter["Name"]} {counter["Mean"]}");
            }
        }
    }

    sealed class Listener : EventListener
    {
        readonly BlockingCollection<EventWrittenEventArgs> _events = [];

        protected override void OnEventWritten(EventWrittenEventArgs written) => _events.Add(written);

        public IList<object> Take(string name)
        {
            using var patience = new CancellationTokenSource(TimeSpan.FromSeconds(60));
            return _events.GetConsumingEnumerable(patience.Token)
                .First(written => written.EventName == name).Payload;
        }
    }
}
