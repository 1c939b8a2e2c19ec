using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Check;

// What survives a move, and what stays in place.
static unsafe class Moving
{
    public static readonly Action[] Tests = [IdentitySurvives, PinnedObjectsStay, StaticsStay];

    const int Count = 100;
    const int GarbageBetween = 200;

    static int s_finalized;
    static object s_staticField;

    sealed class Item(int value)
    {
        public readonly int Value = value;

        ~Item() => Interlocked.Add(ref s_finalized, Value);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nint AddressOf(object item) => Unsafe.As<object, nint>(ref item);

    // Each survivor is left among many dead objects of its size. `make` is given -1 for those.
    static T[] Scattered<T>(Func<int, T> make) => Apart(() =>
    {
        List<T> all = [.. Enumerable.Range(0, Count * GarbageBetween).Select(index =>
            make(index % GarbageBetween == 0 ? index / GarbageBetween : -1))];
        GC.Collect();
        return all.Where((_, index) => index % GarbageBetween == 0).ToArray();
    });

    static void Compact()
    {
        CollectAndFinalize();
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        That(GC.GetGCMemoryInfo(GCKind.FullBlocking).Compacted);
    }

    static void MoveItems()
    {
        Item[] items = Scattered(index => new Item(index < 0 ? 0 : 1));
        nint[] addresses = [.. items.Select(AddressOf)];
        int[] hashes = [.. items.Take(Count / 2).Select(RuntimeHelpers.GetHashCode)];
        WeakReference[] weak = [.. items.Select(item => new WeakReference(item))];
        var table = new ConditionalWeakTable<Item, Node>();
        for (int index = 0; index < Count; index++)
        {
            table.Add(items[index], new Node(index));
            Monitor.Enter(items[index]);
        }

        Compact();
        That(!items.Select(AddressOf).SequenceEqual(addresses));
        That(items.Take(Count / 2).Select(RuntimeHelpers.GetHashCode).SequenceEqual(hashes));
        for (int index = 0; index < Count; index++)
        {
            That(Monitor.IsEntered(items[index]) && weak[index].Target == items[index]);
            That(table.TryGetValue(items[index], out Node node) && node.Value == index);
            Monitor.Exit(items[index]);
        }
        That(s_finalized == 0);
        GC.KeepAlive(items);
    }

    static void IdentitySurvives()
    {
        var apart = new Thread(MoveItems);
        apart.Start();
        apart.Join();
        CollectAndFinalize();
        That(s_finalized == Count);
    }

    static void PinnedObjectsStay()
    {
        byte[][] onPinnedHeap = Scattered(_ => GC.AllocateArray<byte>(40, pinned: true));
        byte[][] ordinary = Scattered(_ => new byte[40]);
        GCHandle[] handles =
            [.. ordinary.Skip(Count / 2).Select(array => GCHandle.Alloc(array, GCHandleType.Pinned))];
        byte[][] pinned = [.. onPinnedHeap, .. ordinary.Skip(Count / 2), ordinary[Count / 4]];
        fixed (byte* held = ordinary[Count / 4])
        {
            nint[] addresses = [.. pinned.Select(AddressOf)];
            Compact();
            That(pinned.Select(AddressOf).SequenceEqual(addresses));
            *held = 1;
        }
        That(ordinary[Count / 4][0] == 1);
        Array.ForEach(handles, handle => handle.Free());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static nint AddressOfStatic() => (nint)Unsafe.AsPointer(ref s_staticField);

    // Code reaches the object that holds a class's statics through a cell that is no root.
    static void StaticsStay()
    {
        s_staticField = Scattered(index => new Node(index))[Count / 2];
        nint address = AddressOfStatic();
        Compact();
        That(AddressOfStatic() == address && s_staticField is Node { Value: Count / 2 });
    }
}
