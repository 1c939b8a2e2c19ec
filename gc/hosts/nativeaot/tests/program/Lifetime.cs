using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;
using System.Runtime.InteropServices;
using System.Threading;
using static Check;

static unsafe class Lifetime
{
    public static readonly Action[] Tests =
    [
        WeakReferences, Handles, Resurrection, Suppression, CriticalFinalizersRunLast,
        DependentHandles, WeakTables, ThreadStatics, CountedHandles,
    ];

    static void WeakReferences()
    {
        var kept = new Node(1);
        var toKept = new WeakReference<Node>(kept);
        var toDead = Apart(() => new WeakReference(new Node(2)));
        var toFrozen = new WeakReference("literal");
        GC.Collect();
        That(toKept.TryGetTarget(out Node target) && target == kept);
        That(!toDead.IsAlive);
        That(toFrozen.IsAlive);
    }

    static void Handles()
    {
        GCHandle strong = GCHandle.Alloc(null);
        GCHandle pinned = Apart(() => GCHandle.Alloc(new[] { 7, 8 }, GCHandleType.Pinned));
        nint address = pinned.AddrOfPinnedObject();
        GC.Collect();
        Apart(() => (strong.Target = Node.List(5)) != null);
        GC.Collect(0);
        MakeGarbage(MiB);
        That(((Node)strong.Target).IsList(5));
        That(pinned.AddrOfPinnedObject() == address && ((int*)address)[1] == 8);
        var weak = Apart(() => new WeakReference(pinned.Target));
        strong.Free();
        pinned.Free();
        GC.Collect();
        That(!weak.IsAlive);
    }

    sealed class Mortal(Action<Mortal> onDeath)
    {
        public readonly Node Child = Node.List(3);

        ~Mortal() => onDeath(this);
    }

    sealed class Critical(Action onDeath) : CriticalFinalizerObject
    {
        ~Critical() => onDeath();
    }

    static void Resurrection()
    {
        Mortal risen = null;
        int deaths = 0;
        var (shortWeak, longWeak) = Apart(() =>
        {
            var mortal = new Mortal(self => (risen, deaths) = (self, deaths + 1));
            return (new WeakReference(mortal), new WeakReference(mortal, trackResurrection: true));
        });
        CollectAndFinalize();
        That(deaths == 1 && !shortWeak.IsAlive && longWeak.IsAlive);
        That(Apart(() =>
        {
            GC.ReRegisterForFinalize(risen);
            bool isWhole = risen.Child.IsList(3);
            risen = null;
            return isWhole;
        }));
        CollectAndFinalize();
        risen = null;
        CollectAndFinalize();
        That(deaths == 2 && !longWeak.IsAlive);
    }

    static void Suppression()
    {
        var finalized = new List<string>();
        Apart(() =>
        {
            GC.SuppressFinalize(new Mortal(_ => finalized.Add("suppressed")));
            var restored = new Mortal(_ => finalized.Add("restored"));
            lock (restored)
            {
                GC.SuppressFinalize(restored);
                GC.ReRegisterForFinalize(restored);
            }
            return 0;
        });
        CollectAndFinalize();
        That(finalized.SequenceEqual(["restored"]));
    }

    static void CriticalFinalizersRunLast()
    {
        var order = new List<bool>();
        Apart(() => Enumerable.Range(0, 20).Select(index => index % 2 == 0
            ? new Critical(() => order.Add(true))
            : (object)new Mortal(_ => order.Add(false))).ToArray().Length);
        CollectAndFinalize();
        That(order.Count == 20 && order.IndexOf(true) == 10 && order.LastIndexOf(false) == 9);
    }

    static void DependentHandles()
    {
        var key = new Node(0);
        var kept = new DependentHandle(key, null);
        DependentHandle lost = Apart(() => new DependentHandle(new Node(1), new Node(2)));
        GC.Collect();
        Apart(() => (kept.Dependent = Node.List(4)) != null);
        GC.Collect(0);
        MakeGarbage(MiB);
        That(kept.Target == key && ((Node)kept.Dependent).IsList(4));
        That(lost.TargetAndDependent == (null, null));
        kept.Dispose();
        lost.Dispose();
    }

    static void WeakTables()
    {
        var table = new ConditionalWeakTable<Node, Node>();
        var head = new Node[1];
        WeakReference tail = Apart(() =>
        {
            Node[] chain = [.. Enumerable.Range(0, 200).Select(value => new Node(value))];
            for (int index = chain.Length - 1; index > 0; index--)
            {
                table.Add(chain[index - 1], chain[index]);
            }
            head[0] = chain[0];
            return new WeakReference(chain[^1]);
        });
        GC.Collect();
        That(tail.IsAlive && Apart(() => table.Count()) == 199);
        head[0] = null;
        GC.Collect();
        That(!tail.IsAlive && !table.Any());
    }

    [ThreadStatic]
    static Node t_list;

    static void ThreadStatics()
    {
        WeakReference weak = null;
        var thread = new Thread(() =>
        {
            weak = Apart(() => new WeakReference(t_list = Node.List(6)));
            GC.Collect();
            MakeGarbage(MiB);
            That(weak.IsAlive && t_list.IsList(6));
        });
        thread.Start();
        thread.Join();
        // Join may return before the runtime has let go of the thread.
        That(SpinWait.SpinUntil(() =>
        {
            CollectAndFinalize();
            return !weak.IsAlive;
        }, TimeSpan.FromSeconds(20)));
    }

    sealed class Wrappers : ComWrappers
    {
        protected override ComInterfaceEntry* ComputeVtables(object target,
            CreateComInterfaceFlags flags, out int count)
        {
            count = 0;
            return null;
        }

        protected override object CreateObject(nint instance, CreateObjectFlags flags) =>
            throw new NotSupportedException();

        protected override void ReleaseObjects(IEnumerable objects) =>
            throw new NotSupportedException();
    }

    static void CountedHandles()
    {
        var (weak, unknown) = Apart(() =>
        {
            Node list = Node.List(3);
            return (new WeakReference(list),
                new Wrappers().GetOrCreateComInterfaceForObject(list, CreateComInterfaceFlags.None));
        });
        GC.Collect(0);
        CollectAndFinalize();
        That(Apart(() => weak.Target is Node list && list.IsList(3)));
        Marshal.Release(unknown);
        CollectAndFinalize();
        CollectAndFinalize();
        That(!weak.IsAlive);
    }
}
