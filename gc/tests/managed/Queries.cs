// What a class library calls for System.GC, on a heap with no configuration.

using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
using static Host;

static unsafe class Queries
{
    [MethodImpl(InternalCall), RuntimeImport("*", "RhGetGeneration")]
    static extern int GenerationOf(object value);

    [MethodImpl(InternalCall), RuntimeImport("*", "RhGetGcCollectionCount")]
    static extern int CollectionCount(int generation, bool special = false);

    [DllImport("*")] static extern void RhGetMemoryInfo(long* info, int kind);
    [DllImport("*")] static extern long RhGetAllocatedBytesForCurrentThread();
    [DllImport("*")] static extern long get_phys_pages();

    static bool Generations()
    {
        Item item = New();
        bool startsYoung = GenerationOf(item) == 0;
        Full();
        return startsYoung && GenerationOf(item) == 2 && GenerationOf("frozen") > 2;
    }

    static bool Counts()
    {
        int all = CollectionCount(0), full = CollectionCount(2);
        Minor();
        Full();
        return CollectionCount(0) == all + 2 && CollectionCount(2) == full + 1;
    }

    static bool AllocatedBytes()
    {
        long before = RhGetAllocatedBytesForCurrentThread();
        Opaque(new long[10]);
        return RhGetAllocatedBytesForCurrentThread() - before == 104;
    }

    static bool AvailableMemory()
    {
        const int InfoWords = 34, AvailableWord = 1, PageSize = 4096;
        long[] info = new long[InfoWords];
        fixed (long* words = &info[0])
            RhGetMemoryInfo(words, 0);
        return info[AvailableWord] == get_phys_pages() * PageSize;
    }

    [UnmanagedCallersOnly(EntryPoint = "ask_system_gc")]
    static void Ask()
    {
        Report(nameof(Generations), Generations());
        Report(nameof(Counts), Counts());
        Report(nameof(AllocatedBytes), AllocatedBytes());
        Report(nameof(AvailableMemory), AvailableMemory());
    }
}
