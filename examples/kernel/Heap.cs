// What a class library builds on the collector's entry points: GC, handles and finalization.

using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Internal.Runtime;
using Rigel;
using static System.Runtime.CompilerServices.MethodImplOptions;

static unsafe class Heap
{
    const uint PinnedFlag = 0x40;

    public static void Collect() => RhCollect(-1, 0);
    public static void CollectYoung() => RhCollect(0, 0);
    public static void CollectAndTrim() => RhCollect(-1, 0x10);

    public static RgcStatistics Statistics()
    {
        RgcStatistics statistics;
        Rgc.GetStatistics(Rgc.CurrentThread(), &statistics);
        return statistics;
    }

    public static RgcKernelScans Scans()
    {
        RgcKernelScans scans;
        Rgc.GetScans(&scans);
        return scans;
    }

    // Null where `new` would throw.
    public static byte[] TryNewBytes(int length, bool pinned = false)
    {
        byte[] array = null;
        RhAllocateNewArray(TypeOfBytes(), length, pinned ? PinnedFlag : 0,
                           Unsafe.AsPointer(ref array));
        return array;
    }

    static MethodTable* s_typeOfBytes;

    static MethodTable* TypeOfBytes()
    {
        if (s_typeOfBytes == null)
            s_typeOfBytes = new byte[0].m_pEEType;
        return s_typeOfBytes;
    }

    public static string NewString(char first, int length)
    {
        string text = RhNewString("".m_pEEType, length);
        for (int index = 0; index < length; index++)
            Unsafe.Add(ref text._firstChar, index) = (char)(first + index);
        return text;
    }

    public static nuint AddressOf(object value) => Unsafe.As<object, nuint>(ref value);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhCollect")]
    static extern void RhCollect(int generation, int mode);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhNewString")]
    public static extern string RhNewString(MethodTable* type, nint length);

    [DllImport("*")]
    static extern void RhAllocateNewArray(MethodTable* type, int length, uint flags, void* result);
}

enum HandleKind { Weak, WeakTrackResurrection, Normal, Pinned }

readonly struct Handle
{
    readonly nint _value;

    public Handle(object target, HandleKind kind = HandleKind.Weak) =>
        _value = Allocate(target, kind);

    public Handle(object primary, object secondary) =>
        _value = AllocateDependent(primary, secondary);

    public object Target { get => Get(_value); set => Set(_value, value); }

    public object Secondary
    {
        get
        {
            GetDependent(_value, out object secondary);
            return secondary;
        }
        set => SetSecondary(_value, value);
    }

    // Frees the handle, and says whether its target had died.
    public bool Free()
    {
        bool hadDied = Target == null;
        Free(_value);
        return hadDied;
    }

    [MethodImpl(InternalCall), RuntimeImport("*", "RhpHandleAlloc")]
    static extern nint Allocate(object target, HandleKind kind);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhpHandleAllocDependent")]
    static extern nint AllocateDependent(object primary, object secondary);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhHandleGet")]
    static extern object Get(nint handle);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhHandleGetDependent")]
    static extern object GetDependent(nint handle, out object secondary);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhHandleSet")]
    static extern void Set(nint handle, object target);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhHandleSetDependentSecondary")]
    static extern void SetSecondary(nint handle, object secondary);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhHandleFree")]
    static extern void Free(nint handle);
}

sealed unsafe class FinalizerThread : Thread
{
    public override void Run()
    {
        while (WaitForRequest() != 0)
            SignalCompletion(RunPending(), 0);
    }

    // A kernel with no scheduler calls this from its main loop instead.
    public static uint RunPending()
    {
        uint count = 0;
        while (RunOne())
            count++;
        return count;
    }

    [MethodImpl(NoInlining)]
    static bool RunOne()
    {
        object dead = NextFinalizable();
        if (dead != null)
            FinalizerOf(dead.m_pEEType)(dead);
        return dead != null;
    }

    // After a MethodTable's virtual methods and interfaces come 32-bit offsets: to its module, its
    // writable data, any dispatch map, and its finalizer.
    static delegate*<object, void> FinalizerOf(MethodTable* type)
    {
        const uint HasDispatchMap = 0x40000;
        const int FixedWords = 3;
        ushort* counts = (ushort*)(type + 1);
        int* offsets = (int*)((nint*)type + FixedWords + counts[0] + counts[1]);
        int* offset = offsets + ((type->Flags & HasDispatchMap) != 0 ? 3 : 2);
        return (delegate*<object, void>)((byte*)offset + *offset);
    }

    [DllImport("*", EntryPoint = "RhWaitForPendingFinalizers")]
    public static extern void WaitForPending(int allowReentrantWait = 0);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhSuppressFinalize")]
    public static extern void Suppress(object value);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhReRegisterForFinalize")]
    public static extern bool RegisterAgain(object value);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhpGetNextFinalizableObject")]
    static extern object NextFinalizable();

    [DllImport("*", EntryPoint = "RhpWaitForFinalizerRequest")]
    static extern uint WaitForRequest();

    [DllImport("*", EntryPoint = "RhpSignalFinalizationComplete")]
    static extern void SignalCompletion(uint count, int fullCollections);
}
