// Ways to hold an object only by a pointer into it.
// Each method is given the id that its first item will have, and says whether that survived.

using System;
using System.Runtime.CompilerServices;
using static Host;

static unsafe partial class Ways
{
    static void RunByrefs()
    {
        Run(nameof(RefToField), &RefToField);
        Run(nameof(RefToLastField), &RefToLastField);
        Run(nameof(RefToReferenceField), &RefToReferenceField);
        Run(nameof(RefToFirstElement), &RefToFirstElement);
        Run(nameof(RefToMiddleElement), &RefToMiddleElement);
        Run(nameof(RefToLastElement), &RefToLastElement);
        Run(nameof(RefPastTheEnd), &RefPastTheEnd);
        Run(nameof(RefPastALargeArray), &RefPastALargeArray);
        Run(nameof(RefIntoALargeArray), &RefIntoALargeArray);
        Run(nameof(RefToStructElement), &RefToStructElement);
        Run(nameof(RefArgument), &RefArgument);
        Run(nameof(ThisOfStructInObject), &ThisOfStructInObject);
        Run(nameof(SpanOverArray), &SpanOverArray);
        Run(nameof(SpanArgument), &SpanArgument);
        Run(nameof(SpanOverString), &SpanOverString);
        Run(nameof(RefFieldOfStruct), &RefFieldOfStruct);
        Run(nameof(PinnedArray), &PinnedArray);
        Run(nameof(PinnedPastTheEnd), &PinnedPastTheEnd);
        Run(nameof(PinnedField), &PinnedField);
        Run(nameof(ArrayBeingEnumerated), &ArrayBeingEnumerated);
    }

    static bool RefToField(long id)
    {
        ref long field = ref New().Id;
        Churn();
        return field == id;
    }

    static bool RefToLastField(long id)
    {
        ref long field = ref New().Complement;
        Churn();
        return field == ~id;
    }

    static bool RefToReferenceField(long id)
    {
        ref Item field = ref new Item(-1) { Next = New() }.Next;
        Churn();
        return Is(field, id);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long[] Numbers(long id, int length)
    {
        long[] numbers = new long[length];
        for (int index = 0; index < length; index++)
            numbers[index] = id;
        return numbers;
    }

    static bool RefToFirstElement(long id)
    {
        ref long element = ref Numbers(id, 5)[0];
        Churn();
        return element == id;
    }

    static bool RefToMiddleElement(long id)
    {
        ref long element = ref Numbers(id, 500)[250];
        Churn();
        return element == id;
    }

    static bool RefToLastElement(long id)
    {
        ref long element = ref Numbers(id, 2)[1];
        Churn();
        return element == id;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref long End(long[] numbers) => ref Unsafe.Add(ref numbers[0], numbers.Length);

    static bool RefPastTheEnd(long id)
    {
        ref long end = ref End(Numbers(id, 2));
        Churn();
        return Unsafe.Add(ref end, -1) == id;
    }

    static bool RefPastALargeArray(long id)
    {
        ref long end = ref End(Numbers(id, 8189));
        Churn();
        return Unsafe.Add(ref end, -1) == id;
    }

    static bool RefIntoALargeArray(long id)
    {
        ref long element = ref Numbers(id, 30000)[20000];
        Churn();
        return element == id;
    }

    static bool RefToStructElement(long id)
    {
        ref Mixed element = ref Opaque(new Mixed[3])[2];
        element.Second = New();
        Churn();
        return Is(element.Second, id);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool RefersTo(ref long field, long id)
    {
        Churn();
        return field == id;
    }

    static bool RefArgument(long id) => RefersTo(ref New().Id, id);

    struct Counter
    {
        public long Id;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public bool Has(long id)
        {
            Churn();
            return Id == id;
        }
    }

    static bool ThisOfStructInObject(long id) =>
        Opaque(new Box<Counter> { Value = new Counter { Id = id } }).Value.Has(id);

    static bool SpanOverArray(long id)
    {
        var span = new Span<long>(ref Numbers(id, 9)[3], 4);
        Churn();
        return span[3] == id;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool EndsWith(Span<long> span, long id)
    {
        Churn();
        return span[span.Length - 1] == id;
    }

    static bool SpanArgument(long id) => EndsWith(new Span<long>(ref Numbers(id, 9)[1], 8), id);

    static bool SpanOverString(long id)
    {
        string text = NewString(20);
        text._firstChar = 'r';
        var span = new ReadOnlySpan<char>(ref text._firstChar, 20);
        Churn();
        return span[0] == 'r' && span[19] == 0;
    }

    ref struct Cursor
    {
        public ref long Place;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Touch(ref Cursor cursor) { }

    static bool RefFieldOfStruct(long id)
    {
        var cursor = new Cursor { Place = ref New().Id };
        Touch(ref cursor);
        Churn();
        return cursor.Place == id;
    }

    static bool PinnedArray(long id)
    {
        fixed (long* numbers = Numbers(id, 7))
        {
            Churn();
            return numbers[6] == id;
        }
    }

    static bool PinnedPastTheEnd(long id)
    {
        fixed (long* end = &End(Numbers(id, 3)))
        {
            Churn();
            return end[-1] == id;
        }
    }

    static bool PinnedField(long id)
    {
        fixed (long* field = &New().Id)
        {
            Churn();
            return *field == id;
        }
    }

    static bool ArrayBeingEnumerated(long id)
    {
        long sum = 0;
        foreach (long number in Numbers(id, 3))
            sum += AfterChurn(number);
        return sum == 3 * id;
    }
}
