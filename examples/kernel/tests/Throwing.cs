// Collections while exceptions are dispatched.

using System;
using System.Runtime.CompilerServices;
using Rigel;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Failure(Node list) : Exception
{
    public readonly Node List = list;
}

// Has objects in the frames that throw, in the exception, and in what each kind of handler makes.
static unsafe class Thrower
{
    [MethodImpl(NoInlining)]
    static long Throws(int depth)
    {
        Node kept = new Node(depth);
        if (depth == 0)
            throw new Failure(Node.List(4));
        return Throws(depth - 1) + kept.Value;
    }

    [MethodImpl(NoInlining)]
    static void CleansUp(int depth, delegate*<void> pause, ref Node made)
    {
        Node kept = Node.List(3);
        try
        {
            Throws(depth);
        }
        finally
        {
            pause();
            made = Node.IsList(kept, 3) ? Node.List(5) : null;
        }
    }

    [MethodImpl(NoInlining)]
    static Node ListAfter(delegate*<void> pause, int length)
    {
        pause();
        return Node.List(length);
    }

    [MethodImpl(NoInlining)]
    public static bool CatchesAround(int depth, delegate*<void> pause)
    {
        Node kept = Node.List(2), fromFilter = null, fromFinally = null, fromCatch, carried;
        try
        {
            CleansUp(depth, pause, ref fromFinally);
            return false;
        }
        catch (Failure failure) when ((fromFilter = ListAfter(pause, 6)) != null)
        {
            fromCatch = ListAfter(pause, 7);
            carried = failure.List;
        }
        pause();
        return Node.IsList(kept, 2) && Node.IsList(carried, 4) && Node.IsList(fromFinally, 5) &&
               Node.IsList(fromFilter, 6) && Node.IsList(fromCatch, 7);
    }

    static void GoOn() { }

    public static bool Catch(int depth) => CatchesAround(depth % 5, &GoOn);

    // It ends in a jump to the allocator, which sees the trampoline as its caller after a hijack.
    // NoInlining would forbid that jump, so it is called through a pointer instead.
    static string NewStringAfterCalls(int length) =>
        Heap.RhNewString("".m_pEEType, Negate(Negate(Negate(length))));

    [MethodImpl(NoInlining)]
    static int Negate(int number) => -number;

    [MethodImpl(NoInlining)]
    static int LengthOf(delegate*<int, string> make, int length) => make(length).Length;

    public static bool CatchBadLength(int length)
    {
        Node kept = Node.List(2);
        try
        {
            return LengthOf(&NewStringAfterCalls, length) < 0;
        }
        catch (BadLengthException)
        {
            return Node.IsList(kept, 2);
        }
    }
}

static unsafe partial class Tests
{
    static void RunThrowingTests()
    {
        Run("filters and handlers collect, above exact frames", &HandlersOfThrowsCollect);
        Run("an allocation that fails can throw", &BadLengthThrows);
    }

    static bool HandlersOfThrowsCollect() =>
        Thrower.CatchesAround(3, &Churn) && Descend(FramesBelowThrow, &CatchAndCount);

    const int FramesBelowThrow = 300;

    static void CatchAndCount() =>
        Require(Thrower.CatchesAround(3, &CollectAndCount), "a catching method is intact");

    // Only the thunk that calls a funclet, and the dispatcher's own frame, are conservative.
    static void CollectAndCount()
    {
        RgcKernelScans before = Heap.Scans();
        Heap.Collect();
        RgcKernelScans after = Heap.Scans();
        Require(after.PreciseFrames - before.PreciseFrames > FramesBelowThrow &&
                PatientWords(after) - PatientWords(before) < FramesBelowThrow,
                "the frames below a handler are exact");
    }

    static bool BadLengthThrows() => Thrower.CatchBadLength(1);
}
