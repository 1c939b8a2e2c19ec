using System;
using System.Runtime.CompilerServices;
using System.Threading;

// Usage: program compare | alone | hijack | faults
static class Program
{
    const int DeepFrames = 100_000;
    const int DeepStackSize = 32 << 20;
    const int PausingThreads = 24;
    const int Rounds = 100;

    // These wait in calls, where they collect or sleep.
    static readonly Action[] Pausing =
    [
        Exceptions.CatchAndFilter, Exceptions.Finally, Exceptions.DirectFinally, Exceptions.Nested,
        Exceptions.Rethrow, Exceptions.ThrowInFilter, Exceptions.ThrowInFinally, Faults.All,
        Calls.Callback, Calls.ColdInterface, Calls.Registered, Calls.BigFrames, Calls.UnderHijack,
        () => Calls.Descend(Node.New(20), 20),
    ];

    // These are stopped by a signal or a hijack.
    static readonly Action[] Running =
    [
        Loops.CallFree, Loops.ShortCalls, Loops.InHandlers,
        () =>
        {
            Native.proof_hijack_next_resolver();
            Loops.Megamorphic();
        },
    ];

    [ThreadStatic] static Random random;
    static volatile bool isDone;

    static int Main(string[] arguments)
    {
        Native.proof_start(arguments[0] is "compare" or "faults" ? 1 : 0);
        if (arguments[0] == "faults")
        {
            return FaultCases.Run();
        }
        if (arguments[0] == "hijack")
        {
            return OwnHijack.Run();
        }
        // Alone at first, so that every pause collects.
        Array.ForEach(Pausing, scenario => scenario());
        var deep = new Thread(() => Calls.Descend(Node.New(DeepFrames), DeepFrames), DeepStackSize);
        deep.Start();
        deep.Join();
        while (Native.proof_wants_more() != 0)
        {
            RunTogether(PausingThreads);
            RunTogether(0);
        }
        return Native.proof_finish();
    }

    static void RunTogether(int pausingThreads)
    {
        isDone = false;
        var threads = new Thread[Running.Length + pausingThreads];
        for (int index = 0; index < threads.Length; index++)
        {
            int seed = index;
            threads[index] = new Thread(() => Work(seed));
            threads[index].Start();
        }
        for (int round = 0; round < Rounds; round++)
        {
            Native.usleep(100);
            Collect(round % 64 == 0 ? 2 : round % 8 == 0 ? 1 : 0);
        }
        isDone = true;
        Array.ForEach(threads, thread => thread.Join());
    }

    static void Work(int seed)
    {
        random = new Random(seed);
        while (!isDone)
        {
            if (seed < Running.Length)
            {
                Running[seed]();
                Native.usleep(1);
            }
            else
            {
                Pausing[random.Next(Pausing.Length)]();
            }
        }
    }

    public static void Collect(int generation) =>
        GC.Collect(generation, GCCollectionMode.Forced, blocking: true, compacting: true);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool Pause()
    {
        int choice = random?.Next(64) ?? 0;
        if (choice == 0)
        {
            Collect(0);
        }
        else if (choice < 32)
        {
            Native.usleep(choice * 20);
        }
        return true;
    }
}
