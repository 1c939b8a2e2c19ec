// Running out of memory on several threads, with throwing.c for a dispatcher.

using System.Runtime;
using System.Runtime.InteropServices;
using static Host;

static unsafe class Exhaustion
{
    [DllImport("*", EntryPoint = "catch_failure")]
    static extern int CatchFailure(delegate* unmanaged<void> method);

    [DllImport("*", EntryPoint = "jump_to_catch")]
    static extern void JumpToCatch();

    // Its caller is the method that failed, whose frame a collection must still find.
    [RuntimeExport("make_exception")]
    static void MakeException(int failure)
    {
        Opaque(new object[] { NewString(40), new nint[64], new Item(failure) });
        Full();
        JumpToCatch();
    }

    [UnmanagedCallersOnly]
    static void Fill()
    {
        for (object[] kept = null; ;)
            kept = Opaque(new object[] { kept, new byte[1000] });
    }

    [UnmanagedCallersOnly(EntryPoint = "exhaust_on_thread")]
    static int Exhaust(long id, int rounds)
    {
        int caught = 0;
        for (int round = 0; round < rounds; round++)
            caught += CatchFailure(&Fill);
        return caught == rounds ? 1 : 0;
    }
}
