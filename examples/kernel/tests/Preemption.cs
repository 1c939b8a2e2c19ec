// Threads whose only references are registers and byrefs, collected wherever the timer stops them.

using System;
using System.Runtime.CompilerServices;
using Rigel;
using static System.Runtime.CompilerServices.MethodImplOptions;

#pragma warning disable CS0649 // Only the ends of a Bundle are used.

// Each round makes objects, works on them for a while, and checks them.
sealed unsafe class Worker(delegate*<int, bool> round) : Thread
{
    public volatile bool ShouldStop;
    public int Rounds;

    public override void Run()
    {
        while (!ShouldStop)
            Tests.Require(round(20 + ++Rounds % 50), "a preempted thread's objects are intact");
    }

    [MethodImpl(NoInlining)]
    static ref long NewOnes(int length)
    {
        long[] ones = new long[length];
        for (int index = 0; index < length; index++)
            ones[index] = 1;
        return ref ones[0];
    }

    // A loop with no call, whose byref runs on to one past the array's end and back.
    public static bool SweepByref(int length)
    {
        ref long place = ref NewOnes(length);
        long sum = 0;
        for (int pass = 0; pass < 4; pass++)
        {
            for (int left = length; left > 0; left--, place = ref Unsafe.Add(ref place, 1))
                sum += place;
            place = ref Unsafe.Add(ref place, -length);
        }
        return sum == 4 * length;
    }

    [MethodImpl(NoInlining)]
    static ref long Step(ref long place, int distance) => ref Unsafe.Add(ref place, distance);

    [MethodImpl(NoInlining)]
    static double Half(ref long place) => place * 0.5;

    // Short calls that return the only byref, or a floating-point number.
    public static bool ReturnByref(int length)
    {
        ref long place = ref NewOnes(length);
        double sum = 0;
        for (int left = length; left > 0; left--)
        {
            sum += Half(ref place);
            place = ref Step(ref place, 1);
        }
        return sum == length * 0.5;
    }

    struct Pair
    {
        public Node First, Second;
    }

    [MethodImpl(NoInlining)]
    static Pair Swap(Node first, Node second) => new() { First = second, Second = first };

    // Two references that come back in two registers.
    public static bool ReturnPair(int count)
    {
        Pair pair = Swap(new Node(1), new Node(2));
        for (int left = 4 * count; left > 0; left--)
            pair = Swap(pair.First, pair.Second);
        return pair.First.Value == 2 && pair.Second.Value == 1;
    }

    // Allocation and write barriers. While it is reversed, the list is in two pieces.
    public static bool ReverseList(int length)
    {
        Node list = Node.List(length);
        for (int pass = 0; pass < 2; pass++)
        {
            Node reversed = null;
            while (list != null)
            {
                Node rest = list.Next;
                list.Next = reversed;
                reversed = list;
                list = rest;
            }
            list = reversed;
        }
        return Node.IsList(list, length);
    }

    struct Bundle
    {
        public Node First, B, C, D, E, F, G, H, I, J, K, Last;
    }

    [MethodImpl(NoInlining)]
    static Bundle Take(ref Bundle place)
    {
        Bundle taken = place;
        place = default;
        return taken;
    }

    // Struct copies, by SIMD registers and bulk moves.
    public static bool MoveStructs(int count)
    {
        Bundle[] places = new Bundle[2];
        places[0] = new Bundle { First = new Node(1), Last = new Node(2) };
        for (int move = 0; move < count; move++)
            places[(move + 1) % 2] = Take(ref places[move % 2]);
        return places[count % 2].First.Value == 1 && places[count % 2].Last.Value == 2;
    }

    [MethodImpl(NoInlining)]
    static long SumDownwards(Span<long> ones, Node kept)
    {
        if (ones.Length == 1)
            return ones[0] + (long)Machine.FreeBytes() % 2 + Machine.CpuNumber() / Machine.CpuCount;
        Span<long> rest = new(ref ones[1], ones.Length - 1);
        return SumDownwards(rest, new Node(1)) + ones[0] * kept.Value;
    }

    // Prologs, epilogs and preserved registers, above a P/Invoke and a poll that both add zero.
    public static bool Recurse(int depth) =>
        SumDownwards(new Span<long>(ref NewOnes(depth), depth), new Node(1)) == depth;
}

static unsafe partial class Tests
{
    // Where workers were preempted: a flag for each byte of the image's first megabyte.
    const int ImageSpan = 1 << 20;
    // Without -icount, QEMU interrupts only where a run of instructions starts.
    const ulong FewestPlaces = 50;
    static byte* s_places;
    static ulong s_placeCount;

    static void RunPreemptionTests()
    {
        Run("preempted threads lose nothing, and no word is conservative", &PreemptionIsExact);
        Run("nor is anything lost when a handler collects", &HandlersCollect);
        Run("nor when a thread collects with interrupts masked", &MaskedThreadCollects);
        Run("nor when the threads throw exceptions, whoever collects", &ThrowersLoseNothing);
    }

    static Worker[] NewWorkers() => new Worker[]
    {
        new(&Worker.SweepByref), new(&Worker.ReturnByref), new(&Worker.ReturnPair),
        new(&Worker.ReverseList), new(&Worker.MoveStructs), new(&Worker.Recurse),
    };

    static Worker[] NewThrowers() => new Worker[]
    {
        new(&Thrower.Catch), new(&Thrower.Catch), new(&Thrower.CatchBadLength),
    };

    static Worker[] StartOnEachCpu(delegate*<Worker[]> newTeam)
    {
        Worker[] workers = new Worker[newTeam().Length * Machine.CpuCount];
        for (int cpu = 0, count = 0; cpu < Machine.CpuCount; cpu++)
        {
            foreach (Worker worker in newTeam())
                (workers[count++] = worker).Start(cpu);
        }
        return workers;
    }

    // Counts each preemption once, and only if the thread has moved since the one before.
    static ulong CountPreempted(Worker[] workers, ulong* lastPlaces)
    {
        ulong count = 0;
        for (int index = 0; index < workers.Length; index++)
        {
            ulong place = workers[index].PreemptedAt;
            if (!workers[index].IsPreempted || place == lastPlaces[index])
                continue;
            lastPlaces[index] = place;
            count++;
            s_placeCount += 1u - s_places[place % ImageSpan];
            s_places[place % ImageSpan] = 1;
        }
        return count;
    }

    static bool CollectPreempted(delegate*<Worker[]> newTeam, ulong wanted,
                                 delegate*<int, void> collect)
    {
        s_places = (byte*)Machine.TakePages(ImageSpan);
        s_placeCount = 0;
        Worker[] workers = StartOnEachCpu(newTeam);
        ulong* lastPlaces = stackalloc ulong[workers.Length];
        RgcKernelScans before = Heap.Scans();
        ulong preemptions = 0;
        for (int round = 0; preemptions < wanted; round++)
        {
            Machine.Yield();
            preemptions += CountPreempted(workers, lastPlaces);
            collect(round);
        }
        Report(preemptions, before, Heap.Scans());
        foreach (Worker worker in workers)
            worker.ShouldStop = true;
        bool allWorked = true;
        foreach (Worker worker in workers)
        {
            worker.Join();
            allWorked &= worker.Rounds > 1;
        }
        Machine.GivePages(s_places, ImageSpan);
        return allWorked && s_placeCount > FewestPlaces;
    }

    static void Report(ulong preemptions, in RgcKernelScans before, in RgcKernelScans after)
    {
        Serial.WriteLine("        preemptions collected: ", preemptions);
        Serial.WriteLine("        at different instructions: ", s_placeCount);
        Serial.WriteLine("        collections: ", after.Collections - before.Collections);
        Serial.WriteLine("        hijacked returns: ",
                         after.HijackedReturns - before.HijackedReturns);
        Serial.WriteLine("        waits that timed out: ", after.Timeouts - before.Timeouts);
        Serial.WriteLine("        precise frames: ", after.PreciseFrames - before.PreciseFrames);
        Serial.WriteLine("        conservative words, after waiting: ",
                         PatientWords(after) - PatientWords(before));
        Serial.WriteLine("        conservative words, without waiting: ",
                         after.HurriedConservativeWords - before.HurriedConservativeWords);
    }

    // Mostly full collections, as a minor one cannot show that an old object has lost its root.
    static void CollectInTurn(int round)
    {
        if (round % 4 == 3)
            Heap.CollectYoung();
        else
            Heap.Collect();
    }

    static bool PreemptionIsExact()
    {
        RgcKernelScans before = Heap.Scans();
        bool hasWorked = CollectPreempted(&NewWorkers, Kernel.PreemptionsWanted, &CollectInTurn);
        RgcKernelScans after = Heap.Scans();
        return hasWorked && PatientWords(after) == PatientWords(before) &&
               after.Timeouts == before.Timeouts && after.HijackedReturns > before.HijackedReturns;
    }

    static void CollectInHandler(int round) =>
        RunInHandler(Scheduler.Cpus[round % Machine.CpuCount], &Heap.Collect);

    static void CollectMasked(int round)
    {
        Machine.MaskInterrupts();
        CollectInTurn(round);
        Machine.UnmaskInterrupts();
    }

    static void CollectInEachWay(int round)
    {
        if (round % 3 == 0)
            CollectInHandler(round);
        else
            CollectInTurn(round);
    }

    static ulong FewerPreemptions => Kernel.PreemptionsWanted / 4 + 1000;

    static bool ThrowersLoseNothing() =>
        CollectPreempted(&NewThrowers, FewerPreemptions, &CollectInEachWay);

    static bool CollectsWithoutHijacking(delegate*<int, void> collect)
    {
        RgcKernelScans before = Heap.Scans();
        bool hasWorked = CollectPreempted(&NewWorkers, FewerPreemptions, collect);
        return hasWorked && Heap.Scans().HurriedConservativeWords > before.HurriedConservativeWords;
    }

    static bool HandlersCollect() => CollectsWithoutHijacking(&CollectInHandler);

    // A handler in C# waits for the collection on its way in. One in C leaves that to the resume.
    static bool MaskedThreadCollects()
    {
        Machine.AnswerOtherCpuInC(1);
        bool hasPassed = CollectsWithoutHijacking(&CollectMasked);
        Machine.AnswerOtherCpuInC(0);
        return hasPassed;
    }
}
