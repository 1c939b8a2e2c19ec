// The collecting thread's own stack.

using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Rigel;

static unsafe partial class Tests
{
    static void RunStackTests()
    {
        Run("a byref alone holds an array, wherever it points", &ByrefsHoldArrays);
        Run("a stale copy in a frame of any size holds nothing", &StaleCopiesHoldNothing);
        Run("frames are scanned exactly, through native code too", &FramesAreExact);
        Run("a collection in a finally block keeps its method's objects", &CollectsInFinally);
        Run("a call with no transition falls back and loses nothing", &SuppressedCallFallsBack);
        Run("stackalloc memory is a root while it is registered", &RegisteredMemoryIsRoot);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref int NewNumbers(int length, int index)
    {
        int[] numbers = new int[length];
        for (int each = 0; each < length; each++)
            numbers[each] = each;
        return ref Unsafe.Add(ref numbers[0], index);
    }

    static bool HoldsArray(int length, int index)
    {
        ref int element = ref NewNumbers(length, index);
        Churn();
        return Unsafe.Add(ref element, length - 1 - index) == length - 1;
    }

    static bool ByrefsHoldArrays() =>
        HoldsArray(2100, 0) && HoldsArray(2100, 8) && HoldsArray(2100, 2099) &&
        HoldsArray(2100, 2100) && HoldsArray(4, 4);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool DiesDespiteCopies(int copyCount)
    {
        Handle garbage = HandleToGarbage();
        nuint* copies = stackalloc nuint[copyCount];
        for (int index = 0; index < copyCount; index++)
            copies[index] = Heap.AddressOf(garbage.Target);
        Heap.Collect();
        return garbage.Free() && copies[copyCount - 1] != 0;
    }

    static bool StaleCopiesHoldNothing()
    {
        bool allDied = true;
        for (int copyCount = 1; copyCount <= 256; copyCount *= 2)
            allDied &= DiesDespiteCopies(copyCount);
        return allDied;
    }

    // Holds an object in each of `depth` frames while `bottom` runs.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Descend(int depth, delegate*<void> bottom)
    {
        Node mine = new Node(depth);
        if (depth == 1)
            bottom();
        return (depth == 1 || Descend(depth - 1, bottom)) && mine.Value == depth;
    }

    [UnmanagedCallersOnly]
    static int DescendFromNative() => Descend(10, &Heap.Collect) ? 1 : 0;

    static void CallThroughNative()
    {
        delegate* unmanaged<int> callback = &DescendFromNative;
        Require(callback() == 1, "objects under a reverse P/Invoke survive");
    }

    static ulong PatientWords(in RgcKernelScans scans) =>
        scans.ConservativeWords - scans.HurriedConservativeWords;

    static bool FramesAreExact()
    {
        RgcKernelScans before = Heap.Scans();
        bool isIntact = Descend(300, &CallThroughNative);
        RgcKernelScans after = Heap.Scans();
        return isIntact && after.PreciseFrames - before.PreciseFrames >= 310 &&
               after.ConservativeWords == before.ConservativeWords;
    }

    // Unoptimized, so that the block is a funclet and not a copy in the method's body.
    [MethodImpl(MethodImplOptions.NoOptimization)]
    static bool CollectsInFinally()
    {
        Node outer = Node.List(5), inner;
        try
        {
            Opaque(outer);
        }
        finally
        {
            inner = Node.List(6);
            Churn();
        }
        return Node.IsList(outer, 5) && Node.IsList(inner, 6);
    }

    [DllImport("*", EntryPoint = "rgc_collect"), SuppressGCTransition]
    static extern void CollectWithoutTransition(RgcKernelThread* current, RgcCollectionKind kind);

    static void CollectFromC() =>
        CollectWithoutTransition(Rgc.CurrentThread(), RgcCollectionKind.Full);

    static bool SuppressedCallFallsBack()
    {
        ulong before = Heap.Scans().ConservativeWords;
        return Descend(10, &CollectFromC) && Heap.Scans().ConservativeWords > before;
    }

    // The class library's GCFrameRegistration.
    struct Registration
    {
        public nuint Reserved, Link;
        public nuint* Slots;
        public uint Count, AreByrefs;
    }

    [MethodImpl(MethodImplOptions.InternalCall), RuntimeImport("*", "RhRegisterForGCReporting")]
    static extern void Register(Registration* registration);

    [MethodImpl(MethodImplOptions.InternalCall), RuntimeImport("*", "RhUnregisterForGCReporting")]
    static extern void Unregister(Registration* registration);

    static bool RegisteredMemoryIsRoot()
    {
        nuint slot = 0;
        Registration registration =
            new() { Reserved = 0, Link = 0, Slots = &slot, Count = 1, AreByrefs = 1 };
        Register(&registration);
        Handle weak = HandleToGarbage();
        slot = Heap.AddressOf(weak.Target) + sizeof(long);
        Heap.Collect();
        bool hasLived = weak.Target != null;
        Unregister(&registration);
        Heap.Collect();
        return hasLived & weak.Free();
    }
}
