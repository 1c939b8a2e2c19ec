using System;
using System.Runtime.CompilerServices;
using static Program;

sealed class Failure(long id) : Exception
{
    public readonly Node Node = Node.New(id);
}

// Each collects inside handlers, and reads the parent's locals there and afterwards.
static class Exceptions
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Throw(long id)
    {
        Node first = Node.New(1), second = Node.New(2);
        Pause();
        if (id >= 0)
        {
            throw new Failure(id);
        }
        Node.Check(first, 1);
        Node.Check(second, 2);
    }

    public static void CatchAndFilter()
    {
        Node outer = Node.New(1), replaced = Node.New(2);
        try
        {
            Throw(3);
        }
        catch (Failure failure) when (Pause() && failure.Node.Id == 4)
        {
            Node.Require(false);
        }
        catch (Failure failure) when ((replaced = Node.New(5)) != null && Pause())
        {
            Node inner = Node.New(6);
            Pause();
            Node.Check(failure.Node, 3);
            Node.Check(inner, 6);
        }
        Pause();
        Node.Check(outer, 1);
        Node.Check(replaced, 5);
    }

    public static void Finally()
    {
        Node outer = Node.New(1);
        try
        {
            Guarded(Node.New(2), 3);
        }
        catch (Failure failure)
        {
            Node.Check(failure.Node, 3);
        }
        Node.Check(outer, 1);
    }

    public static void DirectFinally() => Guarded(Node.New(2), -1);

    // The compiler copies a plain finally into the method, but calls one that holds a handler.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Guarded(Node argument, long id)
    {
        Node local = Node.New(4);
        try
        {
            Throw(id);
        }
        finally
        {
            Node inner = Node.New(5);
            try
            {
                Throw(6);
            }
            catch (Failure)
            {
                Pause();
            }
            Pause();
            Node.Check(inner, 5);
            Node.Check(argument, 2);
        }
        Node.Check(local, 4);
    }

    public static void Nested()
    {
        Node outer = Node.New(1);
        try
        {
            Throw(2);
        }
        catch (Failure first)
        {
            try
            {
                Guarded(Node.New(2), 3);
            }
            catch (Failure second) when (Pause())
            {
                CatchAndFilter();
                Node.Check(second.Node, 3);
            }
            Node.Check(first.Node, 2);
        }
        Node.Check(outer, 1);
    }

    public static void Rethrow()
    {
        Node outer = Node.New(1);
        try
        {
            try
            {
                Throw(2);
            }
            catch (Failure)
            {
                Pause();
                throw;
            }
            finally
            {
                Pause();
            }
        }
        catch (Failure failure) when (Pause())
        {
            Pause();
            Node.Check(failure.Node, 2);
        }
        Node.Check(outer, 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool ThrowingFilter()
    {
        CatchAndFilter();
        Guarded(Node.New(2), 7);
        return true;
    }

    public static void ThrowInFilter()
    {
        Node outer = Node.New(1);
        try
        {
            Throw(2);
        }
        catch (Failure) when (ThrowingFilter())
        {
            Node.Require(false);
        }
        catch (Failure failure) when (Pause())
        {
            Pause();
            Node.Check(failure.Node, 2);
        }
        Node.Check(outer, 1);
    }

    public static void ThrowInFinally()
    {
        Node outer = Node.New(1);
        try
        {
            try
            {
                Throw(2);
            }
            finally
            {
                Guarded(Node.New(2), 3);
            }
        }
        catch (Failure failure) when (Pause())
        {
            Pause();
            Node.Check(failure.Node, 3);
        }
        Node.Check(outer, 1);
    }
}
