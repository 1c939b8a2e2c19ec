// What the driver calls.

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Host;

static unsafe partial class Ways
{
    static void Run(string name, delegate*<long, bool> way) => Report(name, way(Item.NextId));

    [UnmanagedCallersOnly(EntryPoint = "hold_in_every_way")]
    static void HoldInEveryWay()
    {
        RunFrames();
        RunByrefs();
        RunHeap();
    }
}

static unsafe class Deaths
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool DeadLocal()
    {
        Item item = New();
        nint weak = NewHandle(ShortWeak, item, null);
        Churn();
        bool wasHeld = Target(weak) == item;
        Full();
        return wasHeld && Target(weak) == null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool AddressInInteger()
    {
        nint weak = NewHandle(ShortWeak, New(), null);
        var holder = new Item(*(long*)weak);
        long onStack = holder.Id;
        Full();
        return Target(weak) == null && Opaque(holder).Id == onStack && onStack != 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Finalized()
    {
        RunFinalizers();
        long id = Item.NextId;
        int before = Finalizable.Finalized;
        nint weak = NewHandle(LongWeak, new Finalizable(), null);
        Full();
        RunFinalizers();
        Churn();
        bool wasResurrected = Is(Finalizable.Resurrected, id) && Target(weak) != null;
        Finalizable.Resurrected = null;
        Full();
        RunFinalizers();
        return wasResurrected && Target(weak) == null && Finalizable.Finalized == before + 1;
    }

    [UnmanagedCallersOnly(EntryPoint = "let_objects_die")]
    static void LetObjectsDie()
    {
        Report(nameof(DeadLocal), DeadLocal());
        Report(nameof(AddressInInteger), AddressInInteger());
        Report(nameof(Finalized), Finalized());
    }
}

// Passes a young object through every helper, into old objects that share no card.
static class Helpers
{
    const int Far = 100;
    const int Moved = 11;

    static Item s_owner;
    static Item[] s_items;
    static Pair[] s_pairs;

    [UnmanagedCallersOnly(EntryPoint = "prepare_helpers")]
    static void Prepare()
    {
        s_owner = new Item(-1);
        s_items = new Item[8 * Far];
        s_pairs = new Pair[2 * Far];
        Full();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Assign(ref Item place, Item value) => place = value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Copy(ref Pair destination, ref Pair source) => destination = source;

    // Up, then down again, so that each item is at times only in a register.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MoveItems(int first)
    {
        for (int index = 0; index < Moved; index++)
            s_items[first + index] = New();
        for (nuint size = 0; size <= 8; size += 8)
        {
            Move(ref s_items[first], ref s_items[first], size);
            Move(ref s_items[first + Far], ref s_items[first], size);
        }
        Move(ref s_items[first + 1], ref s_items[first], Moved * 8);
        Move(ref s_items[first - Far], ref s_items[first + 1], Moved * 8);
        Move(ref s_items[first], ref s_items[7 * Far], (Moved + 1) * 8);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Store(int shift)
    {
        s_owner.Next = New();
        Assign(ref s_items[Far], New());
        Exchange(ref s_items[2 * Far], New());
        CompareExchange(ref s_items[3 * Far], New(), s_items[3 * Far]);
        var pair = new Pair { First = New(), Second = New() };
        Copy(ref s_pairs[Far], ref pair);
        MoveItems(5 * Far + shift);
    }

    // A collection takes this thread's buffers, so its next allocation misses.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Emptying(bool miss, int length)
    {
        if (miss)
            Minor();
        return length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool AllocateEachKind()
    {
        bool allExist = true;
        for (int round = 0; round < 3; round++)
        {
            bool miss = round == 0;
            byte[] bytes = Opaque(new byte[Emptying(miss, 5)]);
            Item[] items = Opaque(new Item[Emptying(miss, 3)]);
            string text = NewString(Emptying(miss, 7));
            Emptying(miss, 0);
            Item item = new Derived();
            allExist &= bytes.Length == 5 && items.Length == 3 && text.Length == 7;
            allExist &= IsAllocated(bytes) + IsAllocated(items) + IsAllocated(text) +
                IsAllocated(item) == 4;
        }
        return allExist;
    }

    [UnmanagedCallersOnly(EntryPoint = "use_helpers")]
    static int Use(int shift)
    {
        Full();
        bool allocated = AllocateEachKind();
        long id = Item.NextId;
        Store(shift);
        nint handle = NewHandle(Strong, New(), null);
        Minor();
        bool held = Is(s_owner.Next, id) && Is(s_items[Far], id + 1) &&
            Is(s_items[2 * Far], id + 2) && Is(s_items[3 * Far], id + 3) &&
            Is(s_pairs[Far].First, id + 4) && Is(s_pairs[Far].Second, id + 5);
        for (int index = 0; index < Moved; index++)
            held &= Is(s_items[4 * Far + shift + index], id + 6 + index);
        held &= Is(Target(handle), id + 6 + Moved);
        FreeHandle(handle);
        return allocated && held ? 1 : 0;
    }
}

static class Threads
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Item Build(long id, int length)
    {
        Item head = null;
        for (int count = 0; count < length; count++)
            head = new Item(id + count) { Next = head };
        return head;
    }

    // Its inner loop makes no call, and holds the array only by a byref.
    [UnmanagedCallersOnly(EntryPoint = "work_on_thread")]
    static int Work(long id, int rounds)
    {
        const int Length = 200;
        Item[] kept = new Item[16];
        for (int round = 0; round < rounds; round++)
        {
            kept[round % kept.Length] = Build(id, Length);
            ref long number = ref (new long[1 + round % 64])[0];
            for (int count = 0; count < 2000; count++)
                number += id;
            long expected = id + Length;
            for (Item item = kept[round * 7 % kept.Length]; item != null; item = item.Next)
            {
                if (item.Id != --expected || item.Complement != ~expected)
                    return 0;
            }
            if (number != 2000 * id)
                return 0;
        }
        return 1;
    }

    [UnmanagedCallersOnly(EntryPoint = "allocate_array")]
    static void AllocateArray(long length) => GC.KeepAlive(new long[length]);
}
