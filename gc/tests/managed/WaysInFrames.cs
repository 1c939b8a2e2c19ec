// Ways to hold an object in a frame.
// Each method is given the id that its first item will have, and says whether that survived.

using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Host;

static unsafe partial class Ways
{
    static void RunFrames()
    {
        Run(nameof(Local), &Local);
        Run(nameof(MoreLocalsThanRegisters), &MoreLocalsThanRegisters);
        Run(nameof(Argument), &Argument);
        Run(nameof(StackArgument), &StackArgument);
        Run(nameof(PendingArgument), &PendingArgument);
        Run(nameof(SharedGenericArgument), &SharedGenericArgument);
        Run(nameof(This), &This);
        Run(nameof(UnderConstruction), &UnderConstruction);
        Run(nameof(ConstructorArgument), &ConstructorArgument);
        Run(nameof(AddressTakenLocal), &AddressTakenLocal);
        Run(nameof(OutArgumentBeforeReturn), &OutArgumentBeforeReturn);
        Run(nameof(StructInRegisters), &StructInRegisters);
        Run(nameof(StructByValue), &StructByValue);
        Run(nameof(ReturnBuffer), &ReturnBuffer);
        Run(nameof(InlineArrayFilledByCallee), &InlineArrayFilledByCallee);
        Run(nameof(LoopVariable), &LoopVariable);
        Run(nameof(OneOfTwoBranches), &OneOfTwoBranches);
        Run(nameof(DeepRecursion), &DeepRecursion);
        Run(nameof(BesideStackalloc), &BesideStackalloc);
        Run(nameof(LargeFrame), &LargeFrame);
        Run(nameof(InsideTry), &InsideTry);
        Run(nameof(AcrossFinally), &AcrossFinally);
        Run(nameof(InsideFinally), &InsideFinally);
        Run(nameof(UnoptimizedFrame), &UnoptimizedFrame);
        Run(nameof(AcrossFunctionPointer), &AcrossFunctionPointer);
        Run(nameof(BelowNativeFrames), &BelowNativeFrames);
        Run(nameof(BelowSuppressedTransition), &BelowSuppressedTransition);
    }

    static bool Local(long id)
    {
        Item item = New();
        Churn();
        return Is(item, id);
    }

    static bool MoreLocalsThanRegisters(long id)
    {
        Item a = New(), b = New(), c = New(), d = New(), e = New(), f = New(), g = New();
        Item h = New(), i = New(), j = New(), k = New(), l = New(), m = New();
        Churn();
        return Is(a, id) && Is(b, id + 1) && Is(c, id + 2) && Is(d, id + 3) && Is(e, id + 4) &&
            Is(f, id + 5) && Is(g, id + 6) && Is(h, id + 7) && Is(i, id + 8) && Is(j, id + 9) &&
            Is(k, id + 10) && Is(l, id + 11) && Is(m, id + 12);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool IsAfterChurn(Item item, long id)
    {
        Churn();
        return Is(item, id);
    }

    static bool Argument(long id) => IsAfterChurn(New(), id);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool LastOfMany(long a, long b, long c, long d, long e, long f, long g, long h,
                           long id, Item item)
    {
        Churn();
        return Is(item, id + a + b + c + d + e + f + g + h);
    }

    static bool StackArgument(long id) => LastOfMany(0, 0, 0, 0, 0, 0, 0, 0, id, New());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T AfterChurn<T>(T value)
    {
        Churn();
        return value;
    }

    static bool PendingArgument(long id) => Is(New(), AfterChurn(id));

    static bool SharedGenericArgument(long id) => Is(AfterChurn(New()), id);

    static bool This(long id) => Is(Opaque<Item>(new Derived()).Self(), id);

    sealed class Slow : Item
    {
        public Slow() => Churn();
    }

    static bool UnderConstruction(long id) => Is(new Slow(), id);

    static bool ConstructorArgument(long id) =>
        Is(new Item(-1) { Next = New(), Id = AfterChurn(0L) }.Next, id);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Set(out Item place) => place = New();

    static bool AddressTakenLocal(long id)
    {
        Set(out Item item);
        Churn();
        return Is(item, id);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SetThenChurn(out Item place)
    {
        place = New();
        Churn();
    }

    static bool OutArgumentBeforeReturn(long id)
    {
        SetThenChurn(out Item item);
        return Is(item, id);
    }

    static bool StructInRegisters(long id)
    {
        Pair pair = Opaque(new Pair { First = New(), Second = New() });
        Churn();
        return Is(pair.First, id) && Is(pair.Second, id + 1);
    }

    static bool StructByValue(long id)
    {
        Mixed mixed = AfterChurn(new Mixed { First = New(), Second = New() });
        return Is(mixed.First, id) && Is(mixed.Second, id + 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Mixed FillSlowly() => new() { First = New(), Second = AfterChurn<Item>(null) };

    static bool ReturnBuffer(long id) => Is(FillSlowly().First, id);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FillThenChurn(Span<Item> items)
    {
        for (int index = 0; index < items.Length; index++)
            items[index] = New();
        Churn();
    }

    static bool InlineArrayFilledByCallee(long id)
    {
        Many many = default;
        FillThenChurn(new Span<Item>(ref many.First, 37));
        return Is(many.First, id) && Is(Unsafe.Add(ref many.First, 36), id + 36);
    }

    static bool LoopVariable(long id)
    {
        Item item = New();
        for (int round = 0; round < Opaque(3); round++)
        {
            Churn();
            item = Is(item, id + round) ? New() : null;
        }
        return Is(item, id + 3);
    }

    static bool OneOfTwoBranches(long id)
    {
        Item first = New(), second = New();
        Item chosen = Opaque(false) ? first : second;
        Churn();
        return Is(chosen, id + 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Recurse(long id, int depth)
    {
        Item item = New();
        return (depth == 0 ? AfterChurn(true) : Recurse(id + 1, depth - 1)) && Is(item, id);
    }

    static bool DeepRecursion(long id) => Recurse(id, 300);

    static bool BesideStackalloc(long id)
    {
        Item item = New();
        long* numbers = stackalloc long[Opaque(100)];
        numbers[99] = id;
        Churn();
        return Is(item, numbers[99]);
    }

    [InlineArray(3000)]
    struct Huge
    {
        public Item First;
    }

    static bool LargeFrame(long id)
    {
        Huge huge = default;
        Set(out Unsafe.Add(ref huge.First, 2999));
        Churn();
        return Is(Unsafe.Add(ref huge.First, 2999), id);
    }

    static bool InsideTry(long id)
    {
        Item item = New();
        try
        {
            Churn();
        }
        finally
        {
            item = Opaque(item);
        }
        return Is(item, id);
    }

    static bool AcrossFinally(long id)
    {
        Item item = null;
        try
        {
            item = New();
        }
        finally
        {
            Churn();
        }
        return Is(item, id);
    }

    static bool InsideFinally(long id)
    {
        bool held;
        try
        {
            Opaque(0);
        }
        finally
        {
            held = IsAfterChurn(New(), id);
        }
        return held;
    }

    [MethodImpl(MethodImplOptions.NoOptimization | MethodImplOptions.NoInlining)]
    static bool Unoptimized(long id)
    {
        Item item = New();
        Churn();
        return Is(item, id);
    }

    static bool UnoptimizedFrame(long id) => Unoptimized(id);

    static bool AcrossFunctionPointer(long id)
    {
        Item item = New();
        ((delegate*<void>)Opaque((nint)(delegate*<void>)&Churn))();
        return Is(item, id);
    }

    [UnmanagedCallersOnly]
    static void ChurnFromNative() => Churn();

    static bool BelowNativeFrames(long id)
    {
        Item item = New();
        CallBack(&ChurnFromNative);
        return Is(item, id);
    }

    static bool BelowSuppressedTransition(long id)
    {
        Item item = New();
        CallWithoutTransition(&ChurnFromNative);
        return Is(item, id);
    }
}
