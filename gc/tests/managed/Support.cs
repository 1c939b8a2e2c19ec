// The objects that the tests hold, and the driver's services.

#pragma warning disable CS0649 // Some fields only shape a layout.

using System;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Internal.Runtime;

// Every item has an id of its own, so one whose memory was reused is told from the original.
class Item
{
    static long s_lastId;

    public long Id;
    public Item Next;
    public long Complement;

    public Item() : this(++s_lastId) { }

    public Item(long id)
    {
        Id = id;
        Complement = ~id;
    }

    public static long NextId => s_lastId + 1;

    public virtual Item Self() => this;
}

class Derived : Item
{
    public double Number = 1;
    public Item Second;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public override Item Self()
    {
        Host.Churn();
        return this;
    }
}

class Finalizable : Item
{
    public static int Finalized;
    public static Item Resurrected;

    ~Finalizable() => Finish();

    public void Finish()
    {
        Finalized++;
        Resurrected = this;
    }
}

struct Pair
{
    public Item First;
    public Item Second;
}

struct Mixed
{
    public long Before;
    public Item First;
    public int Between;
    public Item Second;
    public double After;
}

[InlineArray(37)]
struct Many
{
    public Item First;
}

struct Wide
{
    public Many Items;
    public long Number;
}

class Box<T>
{
    public static T Shared;
    public T Value;
}

// .NET 8 and 9 call these helpers by their native names.
static unsafe class Exports
{
    [RuntimeExport("RhpStelemRef")]
    static void Store(object[] array, nint index, object value) =>
        TypeCast.StelemRef(array, index, value);

    [RuntimeExport("RhpLdelemaRef")]
    static ref object Element(object[] array, nint index, MethodTable* type) =>
        ref TypeCast.LdelemaRef(array, index, type);

    [RuntimeExport("RhBuffer_BulkMoveWithWriteBarrier")]
    static void Move(ref byte destination, ref byte source, nuint size) =>
        Buffer.BulkMoveWithWriteBarrier(ref destination, ref source, size);
}

namespace System.Runtime
{
    // Unoptimised code boxes through this.
    static unsafe class RuntimeExports
    {
        [MethodImpl(MethodImplOptions.InternalCall), RuntimeImport("*", "RhpNewFast")]
        static extern Box<byte> New(MethodTable* type);

        [RuntimeExport("RhBox")]
        public static object RhBox(MethodTable* type, ref byte value)
        {
            const uint HeaderAndType = 16;
            Box<byte> box = New(type);
            Buffer.BulkMoveWithWriteBarrier(ref box.Value, ref value, type->BaseSize - HeaderAndType);
            return box;
        }
    }
}

static unsafe class Host
{
    const MethodImplOptions Internal = MethodImplOptions.InternalCall;
    public const int ShortWeak = 0, LongWeak = 1, Strong = 2, Pinned = 3, Dependent = 6;

    [MethodImpl(Internal), RuntimeImport("*", "RhCollect")]
    public static extern void Collect(int generation, int mode);

    [MethodImpl(Internal), RuntimeImport("*", "RhpCheckedXchg")]
    public static extern Item Exchange(ref Item place, Item value);

    [MethodImpl(Internal), RuntimeImport("*", "RhpCheckedLockCmpXchg")]
    public static extern Item CompareExchange(ref Item place, Item value, Item expected);

    [MethodImpl(Internal), RuntimeImport("*", "RhBulkMoveWithWriteBarrier")]
    public static extern void Move(ref Item destination, ref Item source, nuint size);

    [MethodImpl(Internal), RuntimeImport("*", "RhNewString")]
    static extern string NewString(MethodTable* type, nint length);

    [MethodImpl(Internal), RuntimeImport("*", "new_handle")]
    public static extern nint NewHandle(int kind, object target, object secondary);

    [MethodImpl(Internal), RuntimeImport("*", "free_handle")]
    public static extern void FreeHandle(nint handle);

    [MethodImpl(Internal), RuntimeImport("*", "rgc_handle_get")]
    public static extern Item Target(nint handle);

    [MethodImpl(Internal), RuntimeImport("*", "rgc_handle_get_secondary")]
    public static extern Item Secondary(nint handle);

    [MethodImpl(Internal), RuntimeImport("*", "next_finalizable")]
    static extern Finalizable NextFinalizable();

    [MethodImpl(Internal), RuntimeImport("*", "is_allocated")]
    public static extern int IsAllocated(object value);

    [DllImport("*", EntryPoint = "call_back")]
    public static extern void CallBack(delegate* unmanaged<void> method);

    [DllImport("*", EntryPoint = "call_back"), SuppressGCTransition]
    public static extern void CallWithoutTransition(delegate* unmanaged<void> method);

    [DllImport("*", EntryPoint = "report")]
    static extern void Report(char* name, int length, int passed);

    public static void Report(string name, bool passed)
    {
        fixed (char* characters = name)
            Report(characters, name.Length, passed ? 1 : 0);
    }

    public static string NewString(int length) => NewString("".m_pEEType, length);

    public static void RunFinalizers()
    {
        for (Finalizable value; (value = NextFinalizable()) != null;)
            value.Finish();
    }

    public static void Minor() => Collect(0, 0);
    public static void Full() => Collect(-1, 0);

    // In stress mode each of these allocations collects too, and takes any slot that was freed.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Churn()
    {
        Minor();
        for (int count = 0; count < 3; count++)
        {
            GC.KeepAlive(new Item(-1));
            GC.KeepAlive(new long[count]);
        }
        Full();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static Item New() => new Item();

    // Hides a value from the optimiser.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Opaque<T>(T value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool Is(Item item, long id) => item.Id == id && item.Complement == ~id;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Old<T>(T value) where T : class
    {
        Full();
        return value;
    }
}
