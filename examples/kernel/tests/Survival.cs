// What is reachable keeps its contents, and the rest is reclaimed.

using System.Runtime.CompilerServices;

static unsafe partial class Tests
{
    static Node s_staticList;

    struct Point
    {
        public int X, Y;
    }

    struct Entry
    {
        public long Key;
        public string Name;
        public Node Value;
    }

    static void RunSurvivalTests()
    {
        Run("boxes, strings and arrays survive", &SimpleObjectsSurvive);
        Run("a growing list of strings survives", &GrowingListSurvives);
        Run("arrays of structs survive, with and without references", &StructArraysSurvive);
        Run("a hash table survives", &HashTableSurvives);
        Run("a static field is a root", &StaticIsRoot);
        Run("an old object keeps a young one alive", &OldKeepsYoung);
        Run("unreachable objects are freed and counted", &GarbageIsCounted);
        Run("large objects go back to the page allocator", &PagesAreReturned);
        Run("pinned buffers stay, and their space is reused", &PinnedSpaceIsReused);
        Run("native memory is neither a root nor written", &NativeMemoryIsLeftAlone);
        Run("the heap recovers from running out of memory", &RecoversFromNoMemory);
    }

    static bool IsString(string text, char first, int length) =>
        text.Length == length && text[0] == first && text[length - 1] == first + length - 1;

    static bool SimpleObjectsSurvive()
    {
        int[] numbers = new int[100];
        numbers[99] = 7;
        object[] mixed = Opaque(new object[] { 42L, Heap.NewString('a', 20), numbers, "frozen" });
        Churn();
        // A box's value lies where a string's length does.
        return Unsafe.As<string>(mixed[0]).Length == 42 && IsString((string)mixed[1], 'a', 20) &&
               Unsafe.As<int[]>(mixed[2])[99] == 7 && ((string)mixed[3]).Length == 6;
    }

    static bool GrowingListSurvives()
    {
        const int Count = 64;
        string[] list = new string[1];
        for (int count = 0; count < Count; count++)
        {
            if (count == list.Length)
            {
                string[] larger = new string[2 * count];
                System.Buffer.BulkMoveWithWriteBarrier(ref Unsafe.As<string, byte>(ref larger[0]),
                    ref Unsafe.As<string, byte>(ref list[0]), (nuint)(count * sizeof(nint)));
                list = larger;
                Churn();
            }
            list[count] = Heap.NewString('A', count + 1);
        }
        Churn();
        bool isIntact = true;
        for (int index = 0; index < Count; index++)
            isIntact &= IsString(list[index], 'A', index + 1);
        return isIntact;
    }

    static bool StructArraysSurvive()
    {
        Point[] points = Opaque(new Point[50]);
        Entry[] entries = Opaque(new Entry[50]);
        points[49] = new Point { X = 3, Y = 4 };
        entries[49] = new Entry { Key = 5, Name = Heap.NewString('k', 3), Value = Node.List(6) };
        Churn();
        return points[49].X * points[49].Y == 12 && entries[49].Key == 5 &&
               IsString(entries[49].Name, 'k', 3) && Node.IsList(entries[49].Value, 6);
    }

    static bool HashTableSurvives()
    {
        const int Keys = 500;
        Node[] buckets = new Node[37];
        for (int key = 1; key <= Keys; key++)
            buckets[key % buckets.Length] = new Node(key, buckets[key % buckets.Length]);
        Churn();
        long sum = 0;
        foreach (Node first in buckets)
        {
            for (Node node = first; node != null; node = node.Next)
                sum += node.Value;
        }
        return sum == Keys * (Keys + 1) / 2;
    }

    static bool StaticIsRoot()
    {
        s_staticList = Node.List(10);
        Churn();
        return Node.IsList(s_staticList, 10);
    }

    static bool OldKeepsYoung()
    {
        Node old = new Node(3);
        Heap.Collect();
        old.Next = Node.List(2);
        Heap.CollectYoung();
        return Node.IsList(old, 3);
    }

    static bool GarbageIsCounted()
    {
        Heap.Collect();
        MakeGarbage(50);
        Heap.Collect();
        return IsCount(Heap.Statistics().Last.FreedObjects, 50) && Node.IsList(Node.List(50), 50);
    }

    static bool PagesAreReturned()
    {
        const int Size = 100_000;
        Heap.CollectAndTrim();
        MakeGarbage(20, Size);
        nuint whenFull = Machine.FreeBytes();
        Heap.CollectAndTrim();
        return Machine.FreeBytes() >= whenFull + 15 * Size;
    }

    static bool PinnedSpaceIsReused()
    {
        byte[] kept = Heap.TryNewBytes(1000, pinned: true);
        nuint address = Heap.AddressOf(kept);
        kept[999] = 9;
        ulong committed = 0;
        for (int round = 0; round < 10; round++)
        {
            for (int count = 0; count < 100; count++)
                Heap.TryNewBytes(1000, pinned: true);
            Heap.Collect();
            committed = round == 0 ? Heap.Statistics().CommittedBytes : committed;
        }
        // The rounds together took a megabyte.
        return kept[999] == 9 && Heap.AddressOf(kept) == address &&
               Heap.Statistics().CommittedBytes < committed + 300_000;
    }

    static bool NativeMemoryIsLeftAlone()
    {
        const int Words = Machine.PageSize / sizeof(long);
        nuint* page = (nuint*)Machine.TakePages(Machine.PageSize);
        Handle garbage = HandleToGarbage();
        nuint address = Heap.AddressOf(garbage.Target);
        for (int index = 0; index < Words; index++)
            page[index] = address;
        Churn();
        bool isUntouched = true;
        for (int index = 0; index < Words; index++)
            isUntouched &= page[index] == address;
        Machine.GivePages(page, Machine.PageSize);
        return garbage.Free() && isUntouched;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int FillMemory()
    {
        byte[][] kept = new byte[1000][];
        int count = 0;
        while ((kept[count] = Heap.TryNewBytes(200_000)) != null)
            count++;
        return count;
    }

    static bool RecoversFromNoMemory()
    {
        bool keptHistory = Scheduler.KeepsHistory;
        Scheduler.KeepsHistory = false;
        Node list = Node.List(100);
        int first = FillMemory();
        int second = FillMemory();
        bool refusesHuge = Heap.TryNewBytes(0x7fffffff) == null;
        Heap.CollectAndTrim();
        Scheduler.KeepsHistory = keptHistory;
        return first > 80 && second >= first - 2 && refusesHuge && Node.IsList(list, 100);
    }
}
