// A small two-pass exception dispatcher. An exception may not leave a handler or native code.

using System;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Internal.Runtime;
using Rigel;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class BadLengthException : Exception { }

// Like a class library's, it needs memory of several sizes when there is none.
sealed class OutOfMemoryException : Exception
{
    public readonly string Text = Heap.NewString('a', 26);
    public readonly nint[] Trace = new nint[64];
}

static unsafe class Exceptions
{
    enum ClauseKind { Catch, Finally, Filter }

#pragma warning disable CS0649 // machine/unwind.c fills it in.
    struct Clause
    {
        public ClauseKind Kind;
        public void* Handler;
        public void* TypeOrFilter;
    }
#pragma warning restore CS0649

    enum AllocationFailure { OutOfMemory, BadLength }

    // Runs as if the code that allocated had called it.
    [RuntimeExport("kernel_throw_failure")]
    static void ThrowFailure(AllocationFailure failure)
    {
        if (failure == AllocationFailure.BadLength)
            throw new BadLengthException();
        throw new OutOfMemoryException();
    }

    [RuntimeExport("kernel_throw")]
    static void Dispatch(StackwalkRegisters* thrower, object exception)
    {
        // From here on only younger frames can be hijacked, and those are never unwound.
        Rgc.UnhijackCaller(thrower);

        StackwalkRegisters frame = *thrower;
        int passed = 0;
        Clause clause;
        for (uint cursor = 0; ; passed++)
        {
            NextClause(&frame, &cursor, &clause);
            if (Catches(clause, exception, &frame))
                break;
        }

        frame = *thrower;
        for (uint cursor = 0; passed >= 0; passed--)
        {
            NextClause(&frame, &cursor, &clause);
            if (clause.Kind == ClauseKind.Finally)
                CallFunclet(exception, clause.Handler, &frame, resumes: 0);
        }
        CallFunclet(exception, clause.Handler, &frame, resumes: 1);
    }

    static bool Catches(in Clause clause, object exception, StackwalkRegisters* frame) =>
        clause.Kind == ClauseKind.Filter
            ? CallFunclet(exception, clause.TypeOrFilter, frame, resumes: 0) != 0
            : clause.Kind == ClauseKind.Catch &&
              TypeCast.IsInstanceOfException((MethodTable*)clause.TypeOrFilter, exception);

    [DllImport("*", EntryPoint = "unwind_to_next_clause")]
    static extern void NextClause(StackwalkRegisters* frame, uint* cursor, Clause* clause);

    [MethodImpl(InternalCall), RuntimeImport("*", "call_funclet")]
    static extern int CallFunclet(object exception, void* funclet, StackwalkRegisters* frame,
                                  nuint resumes);
}
