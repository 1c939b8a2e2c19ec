// The entry points behind System.GC's counters and settings.

using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Rigel;
using static System.Runtime.CompilerServices.MethodImplOptions;

#pragma warning disable CS0649 // The collector fills in MemoryInfo.

static unsafe partial class Tests
{
    const int NoGeneration = 0x7fffffff;

    // The fields of the class library's GCMemoryInfoData.
    struct MemoryInfo
    {
        public ulong HighLoadThreshold, Available, Load, HeapSize, Fragmented, Committed, Promoted;
        public ulong PinnedObjects, PendingFinalizers, Index;
        public int Generation, PausePercentage;
        public byte IsCompacted, IsConcurrent;
        public fixed ulong Generations[5 * 4]; // size and fragmentation, before and after
        public fixed ulong PauseTicks[2];
    }

    [MethodImpl(InternalCall), RuntimeImport("*", "RhGetGcCollectionCount")]
    static extern int RhGetGcCollectionCount(int generation, bool special = false);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhGetGeneration")]
    static extern int RhGetGeneration(object value);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhGetMemoryInfo")]
    static extern void RhGetMemoryInfo(MemoryInfo* info, int kind = 0);

    [DllImport("*")] static extern ulong RhGetGenerationSize(int generation);
    [DllImport("*")] static extern ulong RhGetGCSegmentSize();
    [DllImport("*")] static extern int RhGetLastGCPercentTimeInGC();
    [DllImport("*")] static extern ulong RhGetTotalPauseDuration();
    [DllImport("*")] static extern ulong RhGetGcTotalMemory();
    [DllImport("*")] static extern ulong RhGetTotalAllocatedBytes();
    [DllImport("*")] static extern ulong RhGetTotalAllocatedBytesPrecise();
    [DllImport("*")] static extern ulong RhGetAllocatedBytesForCurrentThread();
    [DllImport("*")] static extern int RhpEndNoGCRegion();

    [DllImport("*")]
    static extern int RhpStartNoGCRegion(long size, int hasLarge, long large, int noCollection);

    [DllImport("*")]
    static extern void RhEnumerateConfigurationValues(
        int* context, delegate* unmanaged<int*, byte*, byte*, int, long, void> visit);

    static void RunQueryTests()
    {
        Run("every collection is counted, with what it freed", &CollectionsAreCounted);
        Run("allocated bytes are exact across refills and collections", &BytesAreCounted);
        Run("memory information agrees with the statistics", &MemoryInfoAgrees);
        Run("objects have a generation", &ObjectsHaveGenerations);
        Run("a region without collections holds, and says when it did not", &NoGCRegionHolds);
        Run("a new memory limit holds, unless it is too low", &LimitHolds);
        Run("the configuration names the collector and its modes", &ConfigurationIsListed);
    }

    static bool CollectionsAreCounted()
    {
        RgcStatistics before = Heap.Statistics();
        ulong freed = 0;
        for (int round = 0; round < 3; round++)
        {
            MakeGarbage(10 * round);
            Heap.Collect();
            freed += Heap.Statistics().Last.FreedObjects;
        }
        RgcStatistics after = Heap.Statistics();
        return after.Collections == before.Collections + 3 && freed >= 30 &&
               after.FreedObjects == before.FreedObjects + freed &&
               (ulong)RhGetGcCollectionCount(0) == after.Collections &&
               (ulong)RhGetGcCollectionCount(2) == after.FullCollections;
    }

    static bool BytesAreCounted()
    {
        const ulong NodeSize = 32, Count = 3000;
        ulong total = RhGetTotalAllocatedBytesPrecise();
        ulong own = RhGetAllocatedBytesForCurrentThread();
        Node first = Node.List((int)Count);
        Heap.Collect();
        Node second = Node.List((int)Count);
        return RhGetAllocatedBytesForCurrentThread() - own == 2 * Count * NodeSize &&
               IsCount(RhGetTotalAllocatedBytesPrecise() - total, 2 * Count * NodeSize) &&
               RhGetTotalAllocatedBytes() >= total + 2 * Count * NodeSize &&
               RhGetGcTotalMemory() >= 2 * Count * NodeSize &&
               Node.IsList(first, (int)Count) && Node.IsList(second, (int)Count);
    }

    static bool MemoryInfoAgrees()
    {
        MakeGarbage(10, 50_000);
        Heap.Collect();
        MemoryInfo info;
        RhGetMemoryInfo(&info);
        RgcCollection last = Heap.Statistics().Last;
        int oldest = Kernel.HasGenerations ? 2 : 0;
        ulong sizeBefore = info.Generations[4 * oldest];
        ulong sizeAfter = info.Generations[4 * oldest + 2];
        return info.Index == last.Number && info.Generation == 2 && info.PauseTicks[0] > 0 &&
               info.HeapSize - info.Fragmented == last.UsedBytes &&
               info.HeapSize <= info.Committed &&
               sizeAfter == info.HeapSize && sizeBefore > sizeAfter &&
               RhGetGenerationSize(oldest) == sizeAfter && RhGetGenerationSize(1) == 0 &&
               RhGetTotalPauseDuration() > info.PauseTicks[0] &&
               (uint)RhGetLastGCPercentTimeInGC() <= 100 && RhGetGCSegmentSize() == 256 * 1024;
    }

    static bool ObjectsHaveGenerations()
    {
        Node node = new Node(1);
        bool startsYoung = RhGetGeneration(node) == 0;
        Heap.Collect();
        return startsYoung && RhGetGeneration(node) == (Kernel.HasGenerations ? 2 : 0) &&
               RhGetGeneration("frozen") == NoGeneration && RhGetGeneration(null) == NoGeneration;
    }

    static bool NoGCRegionHolds()
    {
        const int Succeeded = 0, NotInProgress = 1, Induced = 2;
        bool hasStarted = RhpStartNoGCRegion(8_000_000, 0, 0, 0) == Succeeded;
        MakeGarbage(70, 100_000);
        bool hasHeld = RhpEndNoGCRegion() == Succeeded && RhpEndNoGCRegion() == NotInProgress;
        RhpStartNoGCRegion(1000, 0, 0, 0);
        Heap.CollectAndTrim();
        return hasStarted && hasHeld && RhpEndNoGCRegion() == Induced;
    }

    // The class library's GCHeapHardLimitInfo.
    struct Limits
    {
        public ulong Bytes;
        public fixed ulong Others[7];
    }

    [DllImport("*")] static extern int RhRefreshMemoryLimit(Limits limits);

    static bool SetLimit(ulong bytes) => RhRefreshMemoryLimit(new Limits { Bytes = bytes }) == 0;

    static bool LimitHolds()
    {
        const int Size = 4 << 20;
        Heap.CollectAndTrim();
        bool hasHeld = !SetLimit(1) && SetLimit(Size) && Heap.TryNewBytes(Size) == null;
        bool hasLifted = SetLimit(1 << 30) && Heap.TryNewBytes(Size) != null;
        // Or small objects would move into the array's pages, and keep them all.
        Heap.CollectAndTrim();
        return hasHeld && hasLifted;
    }

    [UnmanagedCallersOnly]
    static void CountSetting(int* count, byte* name, byte* key, int type, long value)
    {
        const int Text = 1, Boolean = 2;
        if ((type == Text && *(byte*)value == 'R') || (type == Boolean && value == 0))
            ++*count;
    }

    static bool ConfigurationIsListed()
    {
        int count = 0;
        RhEnumerateConfigurationValues(&count, &CountSetting);
        return count == 4;
    }
}
