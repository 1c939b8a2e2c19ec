static class Threads
{
    // All the threads are alive at once.
    public static long EachMakingLittle(int count)
    {
        const int StackSize = 256 << 10;
        long sum = 0;
        using var allHaveMade = new CountdownEvent(count);
        Thread[] threads = [.. Enumerable.Range(0, count).Select(owner => new Thread(() =>
        {
            var made = new object[8];
            for (int size = 0; size < 300; size++)
            {
                made[size % made.Length] = (size % 3) switch
                {
                    0 => new string('x', size / 2),
                    1 => new byte[size],
                    _ => new object[size / 8],
                };
            }
            Interlocked.Add(ref sum, made.OfType<string>().Sum(text => text.Length));
            allHaveMade.Signal();
            allHaveMade.Wait();
        }, StackSize))];
        Array.ForEach(threads, thread => thread.Start());
        Array.ForEach(threads, thread => thread.Join());
        return sum;
    }
}
