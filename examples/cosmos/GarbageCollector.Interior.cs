using Internal.Runtime;

namespace Cosmos.Kernel.Core.Memory.GarbageCollector;

// For a Cosmos whose marker takes only the start of an object.
public static unsafe partial class GarbageCollector
{
    // The object that `address` lies in, or zero. An object's size counts the next one's header
    // word, so the address one past its last element is still inside.
    private static nint FindObject(byte* address)
    {
        GCSegment* segment = FindSegment(s_segments, address);
        if (segment == null && (segment = FindSegment(s_pinnedSegments, address)) == null)
        {
            return 0;
        }
        for (byte* start = segment->Start; start <= address;)
        {
            uint size = MeasureEntry(start, out bool isObject);
            if (address < start + size)
            {
                return isObject ? (nint)start : 0;
            }
            start += size;
        }
        return 0;
    }

    private static GCSegment* FindSegment(GCSegment* segment, byte* address)
    {
        while (segment != null && (address < segment->Start || address >= segment->Bump))
        {
            segment = segment->Next;
        }
        return segment;
    }

    // A segment holds objects, free blocks and single words of filler.
    private static uint MeasureEntry(byte* start, out bool isObject)
    {
        MethodTable* type = ((GCObject*)start)->GetMethodTable();
        bool isFree = type == s_freeMethodTable;
        isObject = !isFree && (ulong)type >= AddressSpace.KernelSpaceStart &&
                   !IsInGCHeap((nint)type);
        uint size = isObject ? Align(((GCObject*)start)->ComputeSize())
                  : isFree ? (uint)((FreeBlock*)start)->Size
                  : 0;
        return size != 0 ? size : (uint)sizeof(nint);
    }
}
