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

    public static bool CatchBadLength(int length)
    {
        Node kept = Node.List(2);
        try
        {
            return Heap.RhNewString("".m_pEEType, -length) == null;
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

    static delegate*<string> s_thrower;

    [MethodImpl(NoInlining)]
    static string CircleThenThrow()
    {
        Node node = new Node(1);
        node.Next = node;
        Failure failure = new(node); // now, as an allocation later might wait for the collection
        for (s_isReady = true; !s_shouldStop;)
            node = Follow(node);
        throw node != null ? failure : null;
    }

    // The allocator takes the trampoline for its caller. NoInlining would forbid the jump to it.
    static string CircleThenJumpToAllocator()
    {
        Node node = new Node(-1);
        node.Next = node;
        for (s_isReady = true; !s_shouldStop;)
            node = Follow(node);
        return Heap.RhNewString("".m_pEEType, (int)node.Value);
    }

    static bool CatchFromThrower()
    {
        try
        {
            s_thrower();
            return false;
        }
        catch (Exception)
        {
            return true;
        }
    }

    // The helper shares this CPU, so it next runs when the collection has hijacked it.
    static bool HijackedMethodsThrow()
    {
        bool allCaught = true;
        for (int round = 0; round < 40; round++)
        {
            s_thrower = round % 2 == 0 ? &CircleThenThrow : &CircleThenJumpToAllocator;
            Helper helper = LaunchAndWait(&CatchFromThrower, cpu: 0);
            s_shouldStop = true;
            Heap.Collect();
            allCaught &= helper.Finish();
        }
        return allCaught;
    }
}
