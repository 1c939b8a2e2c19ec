using System;
using System.Runtime.CompilerServices;
using static Program;

// Hardware faults, with a collection in the filter above and in the handler.
static class Faults
{
    static volatile Node nothing = null;
    static volatile IShape noShape = null;
    static volatile int zero = 0;

    public static void All()
    {
        Provoke(() => InMethodWithHandler(Node.New(2)));
        Provoke(() => InLoop(nothing, Node.New(2)));
        Provoke(() => nothing.Self = Node.New(2));
        Provoke(() => noShape.Pick(Node.New(2), null));
        Provoke(() => Node.New(Environment.TickCount / zero));
        Provoke(() =>
        {
            Native.proof_leave_junk();
            BelowPadding();
            Pause();
        });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Provoke(Action fault)
    {
        Node outer = Node.New(1);
        try
        {
            fault();
            Node.Require(false);
        }
        catch (SystemException) when (Pause())
        {
            Pause();
        }
        Node.Check(outer, 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void InMethodWithHandler(Node argument)
    {
        try
        {
            argument.Id += nothing.Id;
        }
        finally
        {
            Pause();
            Node.Check(argument, 2);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void InLoop(Node missing, Node argument)
    {
        for (Node node = argument.Self; node.Id != 0; node = missing)
        {
            argument = node.Self;
        }
        Node.Check(argument, 2);
    }

    // Puts the next frame well inside the junk.
    [MethodImpl(MethodImplOptions.NoInlining), SkipLocalsInit]
    static unsafe void BelowPadding()
    {
        long* padding = stackalloc long[16];
        BeforeLocalIsWritten(null, padding);
    }

    // The prolog does not clear `local`, as no call comes before its first store.
    [MethodImpl(MethodImplOptions.NoInlining), SkipLocalsInit]
    static unsafe void BeforeLocalIsWritten(Node missing, long* padding)
    {
        Node local = missing.Self;
        long plain = *padding;
        Use(ref local, ref plain);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Use(ref Node node, ref long id) => Node.Check(node, id);
}
