using System.Collections.Concurrent;

// What services do: await, share a cache between threads, and fill large buffers.
static class Services
{
    sealed record Session(string User, int[] History);

    static async Task<string> Fetch(int client, int request)
    {
        await Task.Yield();
        return $"client {client} request {request}";
    }

    static async Task<long> Serve(int client)
    {
        var recent = new Queue<string[]>();
        long hash = 0;
        for (int request = 0; request < Harness.Scaled(400); request++)
        {
            recent.Enqueue((await Fetch(client, request)).Split(' '));
            if (recent.Count > 50)
            {
                hash = Harness.Hash(hash, recent.Dequeue()[^1]);
            }
        }
        return hash + recent.Count;
    }

    public static async Task<long> Pipeline() =>
        (await Task.WhenAll(Enumerable.Range(0, 2000).Select(Serve))).Aggregate((a, b) => a * 31 + b);

    public static long SharedDictionary()
    {
        const int ThreadCount = 4;
        var sessions = new ConcurrentDictionary<int, Session>();
        Thread[] threads = [.. Enumerable.Range(0, ThreadCount).Select(owner => new Thread(() =>
        {
            var numbers = new Numbers((ulong)owner);
            for (int step = 0; step < Harness.Scaled(600_000); step++)
            {
                int key = numbers.Below(Harness.Scaled(50_000)) * ThreadCount + owner;
                int[] history = sessions.TryGetValue(key, out Session? old) ? old.History : [];
                sessions[key] = new Session($"user {key}", [.. history.TakeLast(7), step]);
            }
        }))];
        Array.ForEach(threads, thread => thread.Start());
        Array.ForEach(threads, thread => thread.Join());
        return sessions.Values.Sum(session => session.User.Length + (long)session.History.Sum());
    }

    public static long LargeBuffers()
    {
        var numbers = new Numbers(1);
        var chunk = new byte[4096];
        var kept = new byte[32][];
        long sum = 0;
        for (int message = 0; message < Harness.Scaled(2000); message++)
        {
            using var stream = new MemoryStream();
            for (int chunks = 8 + numbers.Below(500); chunks > 0; chunks--)
            {
                chunk[^1] = (byte)chunks;
                stream.Write(chunk);
            }
            byte[] body = kept[numbers.Below(kept.Length)] = stream.ToArray();
            sum += body.Length + body[chunk.Length - 1];
        }
        return sum;
    }
}
