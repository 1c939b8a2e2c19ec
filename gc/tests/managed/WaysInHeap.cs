// Ways to hold an object through the heap, a static or a handle.
// Each method is given the id that its first item will have, and says whether that survived.

using System;
using System.Runtime.CompilerServices;
using static Host;

static unsafe partial class Ways
{
    static void RunHeap()
    {
        Run(nameof(FieldOfOldObject), &FieldOfOldObject);
        Run(nameof(FieldOfDerivedObject), &FieldOfDerivedObject);
        Run(nameof(FieldOfGenericObject), &FieldOfGenericObject);
        Run(nameof(ThroughRefIntoOldObject), &ThroughRefIntoOldObject);
        Run(nameof(ElementOfOldArray), &ElementOfOldArray);
        Run(nameof(ElementOfLargeArray), &ElementOfLargeArray);
        Run(nameof(ElementOfJaggedArray), &ElementOfJaggedArray);
        Run(nameof(FieldOfStructElement), &FieldOfStructElement);
        Run(nameof(StructCopiedIntoOldObject), &StructCopiedIntoOldObject);
        Run(nameof(WideStructCopiedIntoOldObject), &WideStructCopiedIntoOldObject);
        Run(nameof(MovedIntoOldArray), &MovedIntoOldArray);
        Run(nameof(ExchangedIntoOldObject), &ExchangedIntoOldObject);
        Run(nameof(ComparedAndExchanged), &ComparedAndExchanged);
        Run(nameof(BoxedStruct), &BoxedStruct);
        Run(nameof(EndOfChain), &EndOfChain);
        Run(nameof(Cycle), &Cycle);
        Run(nameof(StaticField), &StaticField);
        Run(nameof(StaticStruct), &StaticStruct);
        Run(nameof(GenericStatic), &GenericStatic);
        Run(nameof(BesideFrozenString), &BesideFrozenString);
        Run(nameof(StrongHandle), &StrongHandle);
        Run(nameof(PinnedHandle), &PinnedHandle);
        Run(nameof(DependentHandle), &DependentHandle);
        Run(nameof(AwaitingFinalization), &AwaitingFinalization);
    }

    static bool FieldOfOldObject(long id)
    {
        Item owner = Old(new Item(-1));
        owner.Next = New();
        Churn();
        return Is(owner.Next, id);
    }

    static bool FieldOfDerivedObject(long id)
    {
        Derived owner = Old(new Derived());
        owner.Second = New();
        Churn();
        return Is(owner.Second, id + 1);
    }

    static bool FieldOfGenericObject(long id)
    {
        Box<Item> owner = Old(new Box<Item>());
        owner.Value = New();
        Churn();
        return Is(owner.Value, id);
    }

    static bool ThroughRefIntoOldObject(long id)
    {
        Item owner = Old(new Item(-1));
        Set(out owner.Next);
        Churn();
        return Is(owner.Next, id);
    }

    static bool ElementOfOldArray(long id)
    {
        Item[] items = Old(new Item[5]);
        items[4] = New();
        Churn();
        return Is(items[4], id);
    }

    static bool ElementOfLargeArray(long id)
    {
        Item[] items = Old(new Item[20000]);
        items[19999] = New();
        Churn();
        return Is(items[19999], id);
    }

    static bool ElementOfJaggedArray(long id)
    {
        long[][] rows = Old(new long[2][]);
        rows[1] = Numbers(id, 4);
        Churn();
        return rows[1][3] == id;
    }

    static bool FieldOfStructElement(long id)
    {
        Mixed[] elements = Old(new Mixed[700]);
        elements[699].Second = New();
        Churn();
        return Is(elements[699].Second, id);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Copy<T>(ref T destination, ref T source) => destination = source;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void CopyPair(Box<Pair> owner)
    {
        var pair = new Pair { First = New(), Second = New() };
        Copy(ref owner.Value, ref pair);
    }

    static bool StructCopiedIntoOldObject(long id)
    {
        Box<Pair> owner = Old(new Box<Pair>());
        CopyPair(owner);
        Churn();
        return Is(owner.Value.First, id) && Is(owner.Value.Second, id + 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void CopyWide(Box<Wide> owner)
    {
        Wide wide = default;
        Unsafe.Add(ref wide.Items.First, 30) = New();
        Copy(ref owner.Value, ref wide);
    }

    static bool WideStructCopiedIntoOldObject(long id)
    {
        Box<Wide> owner = Old(new Box<Wide>());
        CopyWide(owner);
        Churn();
        return Is(Unsafe.Add(ref owner.Value.Items.First, 30), id);
    }

    static bool MovedIntoOldArray(long id)
    {
        Item[] items = Old(new Item[300]);
        Move(ref items[200], ref (new[] { null, New() })[0], 16);
        Churn();
        return Is(items[201], id);
    }

    static bool ExchangedIntoOldObject(long id)
    {
        Item owner = Old(new Item(-1));
        Exchange(ref owner.Next, New());
        Churn();
        return Is(owner.Next, id);
    }

    static bool ComparedAndExchanged(long id)
    {
        Item owner = Old(new Item(-1));
        CompareExchange(ref owner.Next, New(), null);
        CompareExchange(ref owner.Next, null, owner);
        Churn();
        return Is(owner.Next, id);
    }

    static bool BoxedStruct(long id)
    {
        object boxed = Opaque<object>(new Pair { Second = New() });
        Churn();
        return Is(Unsafe.As<Box<Pair>>(boxed).Value.Second, id);
    }

    static Item Last(Item item) => item.Next == null ? item : Last(item.Next);

    static bool EndOfChain(long id)
    {
        Item head = New();
        for (int count = 0; count < 20; count++)
            head = new Item(-1) { Next = head };
        Churn();
        return Is(Last(head), id);
    }

    static bool Cycle(long id)
    {
        Item item = new Item(-1) { Next = New() };
        item.Next.Next = item;
        Churn();
        return Is(item.Next.Next.Next, id);
    }

    static Item s_item;

    static bool StaticField(long id)
    {
        s_item = New();
        Churn();
        return Is(s_item, id);
    }

    static Mixed s_mixed;

    static bool StaticStruct(long id)
    {
        s_mixed.Second = New();
        Churn();
        return Is(s_mixed.Second, id);
    }

    static bool GenericStatic(long id)
    {
        Box<Pair>.Shared.First = New();
        Churn();
        return Is(Box<Pair>.Shared.First, id);
    }

    static bool BesideFrozenString(long id)
    {
        object[] both = Opaque(new object[] { "frozen", New() });
        Churn();
        return Unsafe.As<string>(both[0])[5] == 'n' && Is(Unsafe.As<Item>(both[1]), id);
    }

    static bool StrongHandle(long id)
    {
        nint handle = NewHandle(Strong, New(), null);
        Churn();
        return Is(Target(handle), id);
    }

    static bool PinnedHandle(long id)
    {
        nint handle = NewHandle(Pinned, New(), null);
        Churn();
        return Is(Target(handle), id);
    }

    static bool DependentHandle(long id)
    {
        Item key = new Item(-1);
        nint handle = NewHandle(Dependent, key, New());
        Churn();
        return Is(Secondary(handle), id) && Target(handle) == key;
    }

    static bool AwaitingFinalization(long id)
    {
        nint handle = NewHandle(LongWeak, new Finalizable { Next = New() }, null);
        Churn();
        return Is(Target(handle).Next, id + 1);
    }
}
