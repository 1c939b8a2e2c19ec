using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using static Check;

// Every way to allocate and to store a reference, and threads that do so during collections.
static unsafe class Mutation
{
    public static readonly Action[] Tests =
    [
        EverySize, BadLengths, OldToYoung, CopiesIntoOld, StoresThroughNull, InteriorRoots, Handlers,
        Threads, Tasks,
    ];

    struct Mixed
    {
        public Node First, Second;
        public long Number;
        public Node Third;
    }

    sealed class Holder
    {
        public Node Field;
        public Mixed Mixed;
    }

    static void EverySize()
    {
        for (int length = 0; length < 200_000; length += 1 + length / 8)
        {
            var bytes = new byte[length];
            var words = new long[length];
            var references = new object[length];
            var structs = new Mixed[length];
            string text = new('x', length);
            That(!bytes.AsSpan().ContainsAnyExcept((byte)0) && !words.AsSpan().ContainsAnyExcept(0));
            That(references.All(item => item == null) && structs.All(item => item.Third == null));
            Array.Fill(bytes, byte.MaxValue);
            Array.Fill(words, -1);
            Array.Fill(references, Node.List(2));
            Array.Fill(structs, new Mixed { Third = Node.List(3), Number = -1 });
            GC.Collect(0);
            MakeGarbage(4096);
            That(length == 0 || (((Node)references[^1]).IsList(2) && structs[^1].Third.IsList(3)));
            That(text.Length == length && !text.AsSpan().ContainsAnyExcept('x'));
        }
        var grid = new Node[3, 50];
        grid[2, 49] = Node.List(2);
        GC.Collect();
        That(grid[2, 49].IsList(2));
    }

    static void BadLengths()
    {
        int negative = Apart(() => -1);
        Throws<OverflowException>(() => Sink = new byte[negative]);
        Throws<OverflowException>(() => Sink = new object[negative]);
        Throws<OutOfMemoryException>(() => Sink = new byte[Apart(() => int.MaxValue)]);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Store<T>(ref T place, T value) => place = value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Copy(ref Mixed place, ref Mixed value) => place = value;

    // The copy starts and ends at every place within a card.
    static void CopiesIntoOld()
    {
        var old = new Node[400];
        GC.Collect();
        for (int start = 0; start < 70; start++)
        {
            int count = 2 + start * 3;
            WeakReference[] copied = Apart(() =>
            {
                Node[] young = [.. Enumerable.Range(0, count).Select(value => new Node(value))];
                Array.Copy(young, 0, old, start, count);
                return young.Select(node => new WeakReference(node)).ToArray();
            });
            GC.Collect(0);
            That(copied.All(node => node.IsAlive));
        }
        GC.KeepAlive(old);
    }

    static void OldToYoung()
    {
        Action<Holder>[] stores =
        [
            holder => holder.Field = Node.List(3),
            holder => Store(ref holder.Field, Node.List(3)),
            holder => Interlocked.Exchange(ref holder.Field, Node.List(3)),
            holder => Interlocked.CompareExchange(ref holder.Field, Node.List(3), null),
            holder => Copy(ref holder.Mixed, ref new[] { new Mixed { Third = Node.List(3) } }[0]),
            holder => new[] { Node.List(3) }.CopyTo(new Span<Node>(ref holder.Field)),
        ];
        foreach (Action<Holder> store in stores)
        {
            var holder = new Holder();
            GC.Collect();
            GC.Collect();
            WeakReference weak = Apart(() =>
            {
                store(holder);
                return new WeakReference(holder.Field ?? holder.Mixed.Third);
            });
            GC.Collect(0);
            That(weak.IsAlive && (holder.Field ?? holder.Mixed.Third).IsList(3));
        }
    }

    // A hole in the program, which verification must find.
    public static void StoreWithoutBarrier()
    {
        var holder = new Holder();
        GC.Collect();
        Node young = Node.List(1);
        Unsafe.As<Node, nint>(ref holder.Field) = Unsafe.As<Node, nint>(ref young);
        GC.Collect(0);
        GC.KeepAlive(holder);
    }

    static void StoresThroughNull()
    {
        var node = new Node(1);
        var mixed = new Mixed { First = node, Second = node, Third = node };
        Holder none = Apart<Holder>(() => null);
        Throws<NullReferenceException>(() => none.Field = node);
        Throws<NullReferenceException>(() => Store(ref Unsafe.NullRef<Node>(), node));
        Throws<NullReferenceException>(() => Copy(ref Unsafe.NullRef<Mixed>(), ref mixed));
        Throws<NullReferenceException>(() => Copy(ref mixed, ref Unsafe.NullRef<Mixed>()));
        Throws<NullReferenceException>(() => Interlocked.Exchange(ref Unsafe.NullRef<Node>(), node));
        Throws<NullReferenceException>(
            () => Interlocked.CompareExchange(ref Unsafe.NullRef<Node>(), node, null));
    }

    static void InteriorRoots()
    {
        foreach (int length in new[] { 2, 1000, 100_000 })
        {
            var weak = new WeakReference(null);
            ref long end = ref PastTheEnd(length, weak);
            GC.Collect();
            That(weak.IsAlive && Unsafe.Subtract(ref end, 1) == length);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ref long PastTheEnd(int length, WeakReference weak)
    {
        var array = new long[length];
        weak.Target = array;
        array[^1] = length;
        return ref Unsafe.Add(ref array[^1], 1);
    }

    static bool Collects()
    {
        GC.Collect();
        MakeGarbage(4096);
        return true;
    }

    static void Handlers()
    {
        Node outer = Node.List(4);
        try
        {
            Node inner = Node.List(5);
            try
            {
                Apart<Holder>(() => null).Field = inner;
            }
            finally
            {
                That(Collects() && inner.IsList(5));
            }
        }
        catch (NullReferenceException exception) when (Collects())
        {
            That(Collects() && exception.Message.Length > 0 && outer.IsList(4));
        }
    }

    static void Threads()
    {
        Node[] shared = [.. Enumerable.Range(0, 64).Select(_ => Node.List(8))];
        bool stop = false;
        // One thread never calls or allocates, so that only a signal can stop it.
        var spinner = new Thread(() =>
        {
            Node held = Node.List(9);
            while (!Volatile.Read(ref stop))
            {
                held.Next.Value ^= 0;
            }
            That(held.IsList(9));
        });
        spinner.Start();
        Thread[] workers = [.. Enumerable.Range(0, 4).Select(seed => new Thread(() =>
        {
            var random = new Random(seed);
            for (int round = 1; round <= 3000; round++)
            {
                That(Interlocked.Exchange(ref shared[random.Next(64)], Node.List(8)).IsList(8));
                Sink = new byte[random.Next(round % 100 == 0 ? 100_000 : 3000)];
                if (round % 500 == 0)
                {
                    GC.Collect(seed % 3);
                }
            }
        }))];
        Array.ForEach(workers, worker => worker.Start());
        Array.ForEach(workers, worker => worker.Join());
        Volatile.Write(ref stop, true);
        spinner.Join();
    }

    static void Tasks() => That(Async.SumAll().Result == 200 * 201 / 2);
}

static class Async
{
    public static async Task<int> SumAll()
    {
        var lists = new ConcurrentDictionary<int, Node>();
        await Task.WhenAll(Enumerable.Range(1, 200).Select(async length =>
        {
            Node list = Node.List(length);
            await Task.Yield();
            MakeGarbage(50_000);
            await Task.Delay(1);
            lists[length] = list;
        }));
        return lists.Sum(pair => pair.Value.IsList(pair.Key) ? pair.Key : 0);
    }
}
