// Running out of memory, with a dispatcher that allocates.

using System.Runtime.CompilerServices;

static unsafe partial class Tests
{
    const ulong NoLimit = 0;

    static void RunExhaustionTests()
    {
        Run("a throw has memory when the page allocator has none", &CatchesNoPages);
        Run("a throw has memory at the limit, each time", &CatchesLimit);
    }

    // Returns how many arrays there was room for. They are garbage afterwards.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FillAndCatch(int length)
    {
        int count = 0;
        try
        {
            for (object[] kept = null; ; count++)
                kept = Opaque(new object[] { kept, new byte[length] });
        }
        catch (OutOfMemoryException exception)
        {
            Require(IsString(exception.Text, 'a', 26), "the exception is whole");
            return count;
        }
    }

    // The timer's handler has no catch clause, so it does not allocate meanwhile.
    static bool WithRoomFor(ulong bytes, delegate*<bool> test)
    {
        bool keptHistory = Scheduler.KeepsHistory;
        Scheduler.KeepsHistory = false;
        Heap.CollectAndTrim();
        bool isLimited = bytes == NoLimit || SetLimit(Heap.Statistics().CommittedBytes + bytes);
        bool hasPassed = test();
        SetLimit(NoLimit);
        Heap.CollectAndTrim();
        Scheduler.KeepsHistory = keptHistory;
        return isLimited && hasPassed;
    }

    static bool FillsThePages() => FillAndCatch(1000) > 15_000 && Heap.TryNewBytes(4 << 20) != null;

    static bool CatchesNoPages() => WithRoomFor(NoLimit, &FillsThePages);

    static bool FillsWithEachSize()
    {
        bool hasFilled = true;
        for (int length = 100; length < 50_000; length *= 3)
            hasFilled &= FillAndCatch(length) * (length + 64) > 300_000;
        return hasFilled;
    }

    static bool CatchesLimit() => WithRoomFor(1 << 20, &FillsWithEachSize);

    static bool FillsRepeatedly()
    {
        int total = 0;
        for (int round = 0; round < 4; round++)
            total += FillAndCatch(1000);
        return total > 0;
    }

    static bool FillsBesideOthers()
    {
        Helper near = Helper.Launch(&FillsRepeatedly, cpu: 0);
        Helper far = Helper.Launch(&FillsRepeatedly, cpu: 1);
        return near.Finish() & far.Finish() && FillsRepeatedly();
    }

    static bool ThreadsCatchNoMemory() => WithRoomFor(1 << 20, &FillsBesideOthers);
}
