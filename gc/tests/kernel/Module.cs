// The managed side of the kernel that mock_machine.c stands in for.

using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

sealed class Link(Link next)
{
    public readonly Link Next = next;
}

namespace System
{
    // As in the real class library, where the runtime frees the handle.
    sealed class WeakReference(nint taggedHandle)
    {
        public readonly nint TaggedHandle = taggedHandle;

        ~WeakReference() => Module.Twice(0);
    }
}

static unsafe class Module
{
    static Link s_kept;

    [UnmanagedCallersOnly(EntryPoint = "keep_links")]
    static void KeepLinks(int count)
    {
        for (int made = 0; made < count; made++)
            s_kept = new Link(s_kept);
    }

    [UnmanagedCallersOnly(EntryPoint = "drop_links")]
    static void DropLinks() => s_kept = null;

    // As a dispatcher would that needs more memory for each throw.
    [RuntimeExport("throw_greedily")]
    static void ThrowGreedily(int failure)
    {
        for (; ; )
            s_kept = new Link(s_kept);
    }

    [UnmanagedCallersOnly(EntryPoint = "count_links")]
    static int CountLinks()
    {
        int count = 0;
        for (Link link = s_kept; link != null; link = link.Next)
            count++;
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int CallBelow(delegate* unmanaged<void> function, Link held)
    {
        function();
        return held.Next != null ? 2 : 1;
    }

    // Calls native code from a frame that holds a list of two, and returns its length afterwards.
    [UnmanagedCallersOnly(EntryPoint = "call_holding_links")]
    static int CallHoldingLinks(delegate* unmanaged<void> function) =>
        CallBelow(function, new Link(new Link(null)));

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Twice(int value) => 2 * value;

    // Touches no object, as a kernel's console or memcpy need not.
    [UnmanagedCallersOnly(EntryPoint = "call_and_double")]
    static int CallAndDouble(delegate* unmanaged<int> function) => Twice(function());

    [UnmanagedCallersOnly(EntryPoint = "make_weak_reference")]
    static void MakeWeakReference(nint taggedHandle) => new System.WeakReference(taggedHandle);

    // GCInfo does not describe a prologue.
    [UnmanagedCallersOnly(EntryPoint = "address_of_prologue")]
    static void* AddressOfPrologue() => (delegate*<delegate* unmanaged<void>, Link, int>)&CallBelow;

    [UnmanagedCallersOnly(EntryPoint = "type_of_links")]
    static void* TypeOfLinks() => new Link(null).m_pEEType;

    [UnmanagedCallersOnly(EntryPoint = "type_of_bytes")]
    static void* TypeOfBytes() => new byte[0].m_pEEType;
}
