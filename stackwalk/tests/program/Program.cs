// The program that the walker's tests run in an emulator, collecting at every instruction.
// Each scenario holds objects in some awkward way and returns a sum of their values.

using System;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static Native;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace System
{
    public partial class Object
    {
        public virtual long Weigh(Node extra) => 0;
    }
}

public sealed class Node
{
    public Node Next;
    public long Value;

    [MethodImpl(NoInlining)]
    public static Node Make(long value, Node next = null) => new() { Value = value, Next = next };
}

public struct Pair
{
    public Node First, Second;

    public override long Weigh(Node extra) => First.Value + Second.Value + extra.Value;
}

// Big enough to be copied through SIMD registers.
public struct Six
{
    public Pair A, B, C;
}

public sealed class Holder
{
    public Six Six;
}

public sealed class Failure : Exception
{
    public Node Cause;
}

[InlineArray(5000)]
public struct FortyKilobytes
{
    private long _element;
}

// More references than an entry of the frame cache holds.
public struct FiftyFour
{
    public Six A, B, C, D, E, F, G, H, I;
}

[InlineArray(600)]
public struct FiveKilobytes
{
    private long _element;
}

// As a local, its reference lies further below the frame's top than an entry can say.
public struct Distant
{
    public Node Node;
    public FiveKilobytes Padding;
}

public static unsafe class Native
{
    [MethodImpl(InternalCall), RuntimeImport("*", "collect")]
    public static extern void Collect();

    // The test checks that the object with this value is dead.
    [MethodImpl(InternalCall), RuntimeImport("*", "collect_without")]
    public static extern void CollectWithout(long value);

    [MethodImpl(InternalCall), RuntimeImport("*", "dispatch")]
    public static extern long Dispatch(Node a, Node b, Node c, Node d, Node e, Node f, Node g,
                                       Node h, Node i, Node j);

    // Calls CollectAndCount from a frame that nothing describes, with the registers saved in it.
    [MethodImpl(InternalCall), RuntimeImport("*", "mystery_stub")]
    public static extern long MysteryStub();

    // Returns its argument, having held it only in a SIMD register and then only in the red zone.
    [MethodImpl(InternalCall), RuntimeImport("*", "juggle")]
    public static extern Node Juggle(Node node);

    [MethodImpl(InternalCall), RuntimeImport("*", "call_filter")]
    public static extern void CallFilter(Exception exception);

    [MethodImpl(InternalCall), RuntimeImport("*", "call_catch")]
    public static extern void CallCatch(Exception exception);

    [DllImport("*", EntryPoint = "gcc_frames")]
    public static extern long GccFrames(delegate* unmanaged<long, long> callback, long depth);

    [DllImport("*", EntryPoint = "clang_frames")]
    public static extern long ClangFrames(delegate* unmanaged<long, long> callback, long depth);
}

public static unsafe class Program
{
    [UnmanagedCallersOnly(EntryPoint = "run")]
    public static long Run(int scenario, long size) => scenario switch
    {
        0 => Saves(Node.Make(1), Node.Make(2), (int)size),
        1 => Loops(),
        2 => LargeFrame(Node.Make(3)) + Allocates(Node.Make(4), (int)size) + ManySlots() +
             DistantSlot(),
        3 => Byrefs(),
        4 => ShortCalls(),
        5 => Arguments(),
        6 => Structs(),
        7 => Finally(Node.Make(5)),
        8 => Handlers(Node.Make(6)),
        9 => NativeFrames(Node.Make(7)),
        10 => Dispatches(),
        11 => AcrossMystery(Node.Make(8), Node.Make(9)),
        12 => RawPointer(),
        13 => Stale(),
        14 => Deep(Node.Make(10), size),
        _ => -1,
    };

    // --- References in callee-saved registers, through frames that do and do not save them

    [MethodImpl(NoInlining)]
    static long Saves(Node a, Node b, int depth)
    {
        Node c = Node.Make(depth, a);
        Node d = depth % 2 == 0 ? Node.Make(depth + 1) : b;
        return SavesNone(depth) + a.Value + b.Value * 3 + c.Next.Value * 5 + d.Value * 7;
    }

    [MethodImpl(NoInlining)]
    static long SavesNone(int depth) => (depth == 0 ? CollectAndCount() : SavesOne(depth - 1)) + 1;

    [MethodImpl(NoInlining)]
    static long SavesOne(int depth)
    {
        Node kept = Node.Make(depth);
        delegate*<Node, int, long> tailCalls = ChooseTailCalls();
        return depth % 3 == 0 ? tailCalls(kept, depth) : Saves(kept, kept, depth) + kept.Value;
    }

    [MethodImpl(NoInlining)]
    static delegate*<Node, int, long> ChooseTailCalls() => &TailCalls;

    // NoInlining would forbid its tail calls, so it is called through a pointer instead.
    static long TailCalls(Node kept, int depth)
    {
        Node other = Node.Make(depth * 2);
        delegate*<Node, Node, int, long> target = Choose();
        return depth % 2 == 0 ? Saves(other, kept, depth) : target(kept, other, depth);
    }

    [MethodImpl(NoInlining)]
    static delegate*<Node, Node, int, long> Choose() => &Saves;

    [MethodImpl(NoInlining), RuntimeExport("collect_and_count")]
    static long CollectAndCount()
    {
        Collect();
        return 1;
    }

    [MethodImpl(NoInlining)]
    static long AcrossMystery(Node a, Node b) => MysteryStub() + a.Value + b.Value;

    [MethodImpl(NoInlining)]
    static long Deep(Node kept, long depth) =>
        (depth == 0 ? CollectAndCount() : Deep(kept, depth - 1)) + kept.Value;

    // --- A loop with no call and a reference in every register, and a switch

    [MethodImpl(NoInlining)]
    static long Loops()
    {
        Node ring = Node.Make(1);
        ring.Next = Node.Make(2, Node.Make(3, Node.Make(4, Node.Make(5, ring))));
        return Spins(ring, 6) + SavesAll(ring, 1);
    }

    // Windows has eight registers that calls preserve.
    [MethodImpl(NoInlining)]
    static long SavesAll(Node a, int depth)
    {
        Node b = a.Next, c = b.Next, d = c.Next, e = d.Next, f = e.Next, g = f.Next, h = g.Next;
        return (depth == 0 ? CollectAndCount() : SavesAll(b, depth - 1)) + a.Value + b.Value +
               c.Value + d.Value + e.Value + f.Value + g.Value + h.Value;
    }

    [MethodImpl(NoInlining)]
    static long Spins(Node a, int count)
    {
        Node b = a.Next, c = b.Next, d = c.Next, e = d.Next, f = a, g = b, h = c, i = d, j = e;
        Node k = c, l = d, m = e, n = a, o = b, p = d, q = e, r = b, s = c, t = a, u = d;
        long sum = 0;
        for (; count > 0; count--)
        {
            a = b.Next; b = c.Next; c = d.Next; d = e.Next; e = f.Next; f = g.Next; g = h.Next;
            h = i.Next; i = j.Next; j = k.Next; k = l.Next; l = m.Next; m = n.Next; n = o.Next;
            o = p.Next; p = q.Next; q = r.Next; r = s.Next; s = t.Next; t = u.Next; u = a.Next;
            sum += count switch
            {
                1 => a.Value,
                2 => e.Value * 3,
                3 => i.Value * 5,
                4 => m.Value * 7,
                5 => q.Value * 9,
                _ => u.Value,
            };
        }
        return sum;
    }

    // --- Frames that need probing, or have no fixed size

    [MethodImpl(NoInlining), SkipLocalsInit]
    static long LargeFrame(Node kept)
    {
        Node local = Node.Make(11, kept);
        Scribble(out FortyKilobytes buffer, ref local);
        return Unsafe.As<FortyKilobytes, long>(ref buffer) + local.Next.Value + kept.Value;
    }

    [MethodImpl(NoInlining), SkipLocalsInit]
    static void Scribble(out FortyKilobytes buffer, ref Node local)
    {
        Unsafe.SkipInit(out buffer);
        local = Node.Make(12, local);
        Unsafe.As<FortyKilobytes, long>(ref buffer) = CollectAndCount();
    }

    [MethodImpl(NoInlining)]
    static long Allocates(Node kept, int count)
    {
        long* values = stackalloc long[count];
        values[count - 1] = Ten(kept, kept, kept, kept, kept, kept, kept, kept, Node.Make(13), kept);
        return values[count - 1] + CollectAndCount() + kept.Value;
    }

    [MethodImpl(NoInlining)]
    static long ManySlots()
    {
        Unsafe.SkipInit(out FiftyFour many);
        Fills(ref many.A.A.First);
        Fills(ref many.H.C.Second);
        Fills(ref many.I.C.First);
        return CollectAndCount() + many.A.A.First.Value + many.H.C.Second.Value +
               many.I.C.First.Value;
    }

    [MethodImpl(NoInlining), SkipLocalsInit]
    static long DistantSlot()
    {
        Unsafe.SkipInit(out Distant distant);
        Fills(ref distant.Node);
        return CollectAndCount() + distant.Node.Value;
    }

    [MethodImpl(NoInlining)]
    static void Fills(ref Node place) => place = Node.Make(23);

    // --- An array that only a byref holds

    [MethodImpl(NoInlining)]
    static long Byrefs()
    {
        long sum = Sums(ref Numbers()[0], 6);
        fixed (long* pinned = &Numbers()[3])
            return sum + ReadsLater(pinned);
    }

    [MethodImpl(NoInlining)]
    static long ReadsLater(long* place) => CollectAndCount() + *place;

    [MethodImpl(NoInlining)]
    static long[] Numbers()
    {
        long[] numbers = new long[6];
        for (int index = 0; index < numbers.Length; index++)
            numbers[index] = index * index;
        return numbers;
    }

    // The byref ends one past the array.
    [MethodImpl(NoInlining)]
    static long Sums(ref long cursor, int count)
    {
        long sum = 0;
        for (; count > 0; count--, cursor = ref Unsafe.Add(ref cursor, 1))
            sum += cursor;
        return sum + CollectAndCount() + Unsafe.Add(ref cursor, -1);
    }

    // --- Short methods, whose return registers hold the only reference

    [MethodImpl(NoInlining)]
    static long ShortCalls()
    {
        long sum = 0;
        for (int index = 0; index < 3; index++)
        {
            sum += NextOf(Node.Make(0, Node.Make(index))).Value + ValueOf(Node.Make(index));
            Pair pair = MakePair(index);
            sum += pair.First.Value + pair.Second.Value;
        }
        return sum;
    }

    [MethodImpl(NoInlining)]
    static Node NextOf(Node node) => node.Next;

    [MethodImpl(NoInlining)]
    static ref long ValueOf(Node node) => ref node.Value;

    [MethodImpl(NoInlining)]
    static Pair MakePair(long value) => new() { First = Node.Make(value), Second = Node.Make(-7) };

    // --- Arguments on the stack, and in a dispatch stub

    [MethodImpl(NoInlining)]
    static long Arguments() => Ten(Node.Make(1), Node.Make(2), Node.Make(3), Node.Make(4),
        Node.Make(5), Node.Make(6), Node.Make(7), Node.Make(8), Node.Make(9), Node.Make(10)) + 1;

    [MethodImpl(NoInlining)]
    static long Ten(Node a, Node b, Node c, Node d, Node e, Node f, Node g, Node h, Node i, Node j) =>
        CollectAndCount() + a.Value + b.Value + c.Value + d.Value + e.Value + f.Value + g.Value +
        h.Value + i.Value * 3 + j.Value * 5;

    [MethodImpl(NoInlining)]
    static long Dispatches() => Dispatch(Node.Make(1), Node.Make(2), Node.Make(3), Node.Make(4),
        Node.Make(5), Node.Make(6), Node.Make(7), Node.Make(8), Node.Make(9), Node.Make(10)) + 1;

    [RuntimeExport("resolve")]
    static void* Resolve()
    {
        Collect();
        return (delegate*<Node, Node, Node, Node, Node, Node, Node, Node, Node, Node, long>)&Ten;
    }

    // --- Block copies, barriers and an unboxing stub

    [MethodImpl(NoInlining)]
    static long Structs()
    {
        Holder holder = new() { Six = MakeSix() };
        Six six = holder.Six;
        holder.Six = default;
        return Weighs(six.B) + ByValue(six) + Juggle(Node.Make(22)).Value;
    }

    [MethodImpl(NoInlining)]
    static Six MakeSix() => new() { A = MakePair(1), B = MakePair(2), C = MakePair(3) };

    [MethodImpl(NoInlining)]
    static long ByValue(Six six) => CollectAndCount() + six.A.First.Value + six.C.Second.Value;

    [MethodImpl(NoInlining)]
    static long Weighs(object boxed) => boxed.Weigh(Node.Make(14)) + 1;

    // --- Funclets, with a dispatcher that keeps no exception records

    [MethodImpl(NoInlining)]
    static long Finally(Node kept)
    {
        Node replaced = Node.Make(15);
        try
        {
            replaced.Value += CollectAndCount();
        }
        finally
        {
            // This is too long for the compiler to copy into the main body.
            try
            {
                replaced = Node.Make(Saves(kept, replaced, 1), replaced);
            }
            finally
            {
                for (int index = 0; index < 2; index++)
                    kept = Node.Make(ShortCalls(), kept);
            }
        }
        return kept.Next.Value + replaced.Value + replaced.Next.Value;
    }

    [MethodImpl(NoInlining)]
    static long Handlers(Node outer) => Catches(Node.Make(16)) + outer.Value;

    [MethodImpl(NoInlining)]
    static long Catches(Node kept)
    {
        Node seen = null, made;
        try
        {
            made = Node.Make(Throws(Node.Make(17), 2));
        }
        catch (Exception failure) when ((seen = Node.Make(CollectAndCount(), kept)) != null)
        {
            made = Node.Make(CatchesAgain(), Unsafe.As<Failure>(failure).Cause);
        }
        return made.Value + made.Next.Value + seen.Next.Value + kept.Value;
    }

    [MethodImpl(NoInlining)]
    static long CatchesAgain()
    {
        Node kept = Node.Make(18);
        try
        {
            return Throws(kept, 0);
        }
        catch
        {
            kept = Node.Make(CollectAndCount(), kept);
        }
        return kept.Next.Value;
    }

    [MethodImpl(NoInlining)]
    static long Throws(Node cause, int depth)
    {
        if (depth == 0)
            throw new Failure { Cause = cause };
        return Throws(Node.Make(depth), depth - 1) + cause.Value;
    }

    // .NET 8 casts through this name. Every exception here matches.
    [RuntimeExport("RhTypeCast_IsInstanceOfClass")]
    static object IsInstanceOfClass(void* type, object value) => value;

    [RuntimeExport("dispatch_exception")]
    static void DispatchException(Exception exception)
    {
        Node own = Node.Make(19);
        CallFilter(exception);
        own.Value++;
        CallCatch(exception);
    }

    // --- C frames between managed ones

    [MethodImpl(NoInlining)]
    static long NativeFrames(Node kept) =>
        GccFrames(&Callback, 3) + kept.Value + ClangFrames(&Callback, 3) + kept.Value +
        CallsDirectly(&Callback) + kept.Value;

    [MethodImpl(NoInlining)]
    static long CallsDirectly(delegate* unmanaged<long, long> callback) => callback(1) + 1;

    [UnmanagedCallersOnly]
    static long Callback(long value) => Saves(Node.Make(value), Node.Make(20), 0);

    // --- A helper that the host names as unsafe

    [MethodImpl(NoInlining)]
    static long RawPointer() => UnsafeHelper().Value + 1;

    [MethodImpl(NoInlining), RuntimeExport("unsafe_helper")]
    static Node UnsafeHelper()
    {
        Node node = Node.Make(21);
        nint raw = Unsafe.As<Node, nint>(ref node);
        node = null;
        nint returned = PassesRaw(raw); // which alone holds it meanwhile
        return Unsafe.As<nint, Node>(ref returned);
    }

    [MethodImpl(NoInlining)]
    static nint PassesRaw(nint raw) => raw + (nint)CollectAndCount() - 1;

    // --- A dead local's copy lies in the frame

    [MethodImpl(NoInlining)]
    static long Stale() => StaleIn<long>(101) + StaleIn<Pair>(102) + StaleIn<Six>(103) +
        StaleIn<FortyKilobytes>(104);

    [MethodImpl(NoInlining), SkipLocalsInit]
    static long StaleIn<TPadding>(long value) where TPadding : struct
    {
        Unsafe.SkipInit(out TPadding padding);
        LeavesCopy(ref padding, out nint copy, value);
        CollectWithout(value);
        return copy == 0 ? 0 : value;
    }

    [MethodImpl(NoInlining)]
    static void LeavesCopy<TPadding>(ref TPadding padding, out nint copy, long value)
    {
        Node node = Node.Make(value);
        copy = Unsafe.As<Node, nint>(ref node);
    }
}

namespace System.Runtime
{
    // Unoptimised code boxes through this. Only a Pair is ever boxed.
    internal static unsafe class RuntimeExports
    {
        private sealed class BoxedPair
        {
            public Pair Value;
        }

        [MethodImpl(InternalCall), RuntimeImport("*", "RhpNewFast")]
        private static extern object New(void* type);

        [RuntimeExport("RhBox")]
        public static object RhBox(void* type, ref Pair value)
        {
            object boxed = New(type);
            Unsafe.As<BoxedPair>(boxed).Value = value;
            return boxed;
        }
    }
}

namespace System.Runtime.CompilerServices
{
    public static partial class Unsafe
    {
        [Intrinsic] public static void SkipInit<T>(out T value) => throw null;
    }
}
