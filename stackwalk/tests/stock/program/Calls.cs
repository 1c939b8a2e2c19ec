using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Program;

interface IResolvedLate
{
    // More arguments than there are registers for them.
    Node Last(Node a, Node b, Node c, Node d, Node e, Node f, Node g, Node h, Node i);
}

// The runtime asks it for the target while the call's arguments lie in a universal transition.
sealed class ResolvedLate : IDynamicInterfaceCastable
{
    [DynamicInterfaceCastableImplementation]
    interface IImplementation : IResolvedLate
    {
        Node IResolvedLate.Last(Node a, Node b, Node c, Node d, Node e, Node f, Node g, Node h, Node i)
        {
            Node.Check(a, 1);
            Node.Check(e, 5);
            Node.Check(h, 8);
            return i;
        }
    }

    public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool mustThrow) => true;

    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type)
    {
        Pause();
        return typeof(IImplementation).TypeHandle;
    }
}

static unsafe class Calls
{
    [InlineArray(20)]
    struct Twenty
    {
        Node element;
    }

    [InlineArray(700)]
    struct SevenHundred
    {
        Node element;
    }

    public static void Callback()
    {
        Node outer = Node.New(1);
        Native.proof_call_back(&CalledBack, 1);
        Node.Check(outer, 1);
    }

    [UnmanagedCallersOnly]
    static void CalledBack(int depth)
    {
        Node local = Node.New(2);
        CallLate();
        try
        {
            try
            {
                Exceptions.Throw(3);
            }
            finally
            {
                Pause();
                Node.Check(local, 2);
            }
        }
        catch (Failure failure)
        {
            Pause();
            if (depth > 0)
            {
                Native.proof_call_back(&CalledBack, depth - 1);
            }
            Node.Check(failure.Node, 3);
        }
        Node.Check(local, 2);
    }

    public static void UnderHijack()
    {
        Node outer = Node.New(1);
        PauseHijacked(Node.New(2));
        Node.Check(outer, 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void PauseHijacked(Node argument)
    {
        Native.proof_stock_hijack_caller();
        Pause();
        Node.Require(argument.Self == argument);
    }

    public static void ColdInterface()
    {
        Node outer = Node.New(1);
        CallLate();
        Node.Check(outer, 1);
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void CallLate()
    {
        var late = (IResolvedLate)(object)new ResolvedLate();
        Node.Check(late.Last(Node.New(1), Node.New(2), Node.New(3), Node.New(4), Node.New(5),
                             Node.New(6), Node.New(7), Node.New(8), Node.New(9)), 9);
    }

    // The references lie in integers, which only the registrations report.
    public static void Registered()
    {
        nint* slots = stackalloc nint[] { 0, 0, 0 };
        var objects = new Native.Registration { Slots = slots, Count = 2 };
        var interior = new Native.Registration { Slots = slots + 2, Count = 1, IsInterior = 1 };
        Native.RhRegisterForGCReporting(&objects);
        Native.RhRegisterForGCReporting(&interior);
        for (int index = 0; index < 3; index++)
        {
            Unsafe.AsRef<Node>(slots + index) = Node.New(index);
        }
        Pause();
        for (int index = 0; index < 3; index++)
        {
            Node.Check(Unsafe.AsRef<Node>(slots + index), index);
        }
        Native.RhUnregisterForGCReporting(&interior);
        Native.RhUnregisterForGCReporting(&objects);
    }

    // One frame has too many slots for a cache entry, and the other too many for the cache.
    public static void BigFrames()
    {
        var nodes = new Twenty();
        Node pinned = Node.New(2);
        nodes[19] = Node.New(1);
        fixed (long* id = &pinned.Id)
        {
            HugeFrame(nodes, ref Node.New(3).Id);
            Node.Require(id == Unsafe.AsPointer(ref pinned.Id));
        }
        Node.Check(nodes[19], 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void HugeFrame(Twenty argument, ref long id)
    {
        var nodes = new SevenHundred();
        Span<Node> span = nodes;
        span[(int)id * 200] = Node.New(4);
        Pause();
        Node.Check(span[(int)id * 200], 4);
        Node.Check(argument[19], 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Descend(Node node, int depth)
    {
        if (depth == 0)
        {
            Pause();
        }
        else
        {
            Descend(Node.New(depth - 1), depth - 1);
        }
        Node.Check(node, depth);
    }
}
