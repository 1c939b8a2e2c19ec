// A process to take cores of. It plants objects, roots and a deadlock, prints GC.GetTotalMemory,
// and then ends as its argument says.
using System;
using System.Collections.Generic;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Shop
{
    public sealed class Session
    {
        public string User;
        public byte[] Cart = new byte[1000];
        public int Visits = 7;
    }

    public struct Line
    {
        public long Count;
        public Item Item;
    }

    public sealed class Item { }

    public sealed class Account { }

    public sealed class InHandle { }

    public sealed class InDependentHandle { }

    public sealed class InThreadStatic { }

    public sealed class InSleeper { }

    public sealed class InSpinner { public volatile bool Stop; }

    public sealed class InCatch { }

    public sealed class InFilter { }

    public sealed class InFinally { }

    public sealed class InAwait { }

    // Objects of these three types refer to each other at random.
    public class Red { public Red First, Second; }

    public sealed class Green : Red { }

    public sealed class Blue : Red { }

    public sealed class ShopException : Exception
    {
        public ShopException(string message) : base(message) { }
    }

    public sealed class Stuck
    {
        ~Stuck() => Program.Rest();
    }

    public static class Cache
    {
        public static readonly Dictionary<int, Session> Sessions = new();
        public static readonly ConditionalWeakTable<object, object> Notes = new();
        public static Line[] Lines;
        public static Item[,] Grid;
        public static Red Tangle;
        public static Task Pending;
        public static TaskCompletionSource Never;
    }

    public static unsafe class Program
    {
        [ThreadStatic]
        private static object s_perThread;
        private static int s_resting;
        private static volatile int s_turns;

        [DllImport("__Internal")]
        private static extern int pause();

        [DllImport("__Internal")]
        private static extern void abort();

        public static void Rest()
        {
            Interlocked.Increment(ref s_resting);
            while (pause() != 0) { } // it never is, but the compiler cannot tell
        }

        private static Red Tangle()
        {
            var random = new Random(1);
            var nodes = new Red[400];
            for (int i = 0; i < nodes.Length; i++)
            {
                nodes[i] = random.Next(8) switch { 0 => new Green(), 1 => new Blue(), _ => new Red() };
            }
            for (int i = 0; i < nodes.Length; i++)
            {
                nodes[i].First = nodes[(i + random.Next(1, 4)) % nodes.Length];
                nodes[i].Second = random.Next(3) == 0 ? nodes[random.Next(nodes.Length)] : null;
            }
            return nodes[0];
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void Plant()
        {
            for (int i = 0; i < 500; i++)
            {
                Cache.Sessions[i] = new Session { User = "user \"é\" " + i };
            }
            Cache.Lines = new Line[30];
            for (int i = 0; i < Cache.Lines.Length; i++)
            {
                Cache.Lines[i] = new Line { Count = i, Item = new Item() };
            }
            Cache.Grid = new Item[,] { { new(), new() }, { new(), new() } };
            Cache.Notes.Add(Cache.Lines, new InDependentHandle());
            GCHandle.Alloc(new InHandle());
            GCHandle.Alloc(new byte[100_000], GCHandleType.Pinned);
            GCHandle.Alloc(Cache.Grid, GCHandleType.Weak);
            Cache.Tangle = Tangle();
            Cache.Never = new TaskCompletionSource();
            Cache.Pending = Orders.Ship();
            for (int i = 0; i < 3; i++)
            {
                new Stuck();
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void Sleep()
        {
            s_perThread = new InThreadStatic();
            var held = new InSleeper();
            Rest();
            GC.KeepAlive(held);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void Spin(InSpinner flag)
        {
            Interlocked.Increment(ref s_resting);
            while (!flag.Stop) { s_turns++; }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void Throw(string message) => throw new ShopException(message);

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void RestInCatch()
        {
            var held = new InCatch();
            try
            {
                Throw("caught");
            }
            catch (ShopException)
            {
                Rest();
            }
            GC.KeepAlive(held);
        }

        private static bool RestAndAccept()
        {
            Rest();
            return true;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void RestInFilter()
        {
            var held = new InFilter();
            try
            {
                Throw("filtered");
            }
            catch (ShopException) when (RestAndAccept())
            {
                GC.KeepAlive(held);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static int Fault(Session missing) => missing.Visits;

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void RestInFinally()
        {
            var held = new InFinally();
            try
            {
                try
                {
                    Fault(null);
                }
                finally
                {
                    Rest();
                }
            }
            catch (NullReferenceException)
            {
                GC.KeepAlive(held);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void Transfer(Account from, Account to, Barrier bothHoldOne)
        {
            lock (from)
            {
                bothHoldOne.SignalAndWait();
                Interlocked.Increment(ref s_resting);
                lock (to) { }
            }
        }

        // Hides an object from the collector, and then holds its address as a reference again.
        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void MakeHole()
        {
            var victim = new byte[64];
            nint inside = Unsafe.As<byte[], nint>(ref victim) + 24;
            object stale = Unsafe.As<nint, object>(ref inside);
            Crash();
            GC.KeepAlive(stale);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void Crash() => abort();

        private static int Start(params ThreadStart[] bodies)
        {
            foreach (ThreadStart body in bodies)
            {
                new Thread(body, 256 * 1024) { IsBackground = true }.Start();
            }
            return bodies.Length;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        private static int StartThreads()
        {
            Account first = new(), second = new();
            var barrier = new Barrier(2);
            return Start(Sleep, RestInCatch, RestInFilter, RestInFinally,
                         () => Spin(new InSpinner()),
                         () => Transfer(first, second, barrier),
                         () => Transfer(second, first, barrier));
        }

        private static void AwaitResting(int threads)
        {
            while (Volatile.Read(ref s_resting) < threads)
            {
                Thread.Sleep(10);
            }
        }

        // For a build as a shared library.
        [UnmanagedCallersOnly(EntryPoint = "shop_main")]
        public static void EnterLibrary() => Main(new[] { "abort" });

        public static void Main(string[] arguments)
        {
            Console.Write("");
            Plant();
            int threads = StartThreads();
            AwaitResting(threads);
            Thread.Sleep(300); // for the last two to block
            GC.Collect();
            AwaitResting(threads + 1); // the finalizer's too
            GCSettings.LargeObjectHeapCompactionMode = GCLargeObjectHeapCompactionMode.CompactOnce;
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            for (int turns = s_turns; s_turns == turns;) // until the thread that spins has resumed
            {
                Thread.Sleep(1);
            }
            long total = GC.GetTotalMemory(false);
            Span<char> digits = stackalloc char[20];
            total.TryFormat(digits, out int length);
            Report.Write(digits[..length]);
            switch (arguments[0])
            {
                case "throw":
                    Throw("out of stock");
                    break;
                case "hole":
                    MakeHole();
                    break;
                case "wait":
                    Rest();
                    break;
            }
            Crash();
            GC.KeepAlive(arguments);
        }
    }

    public static class Orders
    {
        public static async Task Ship() => await Pack(new InAwait());

        private static async Task Pack(InAwait parcel)
        {
            await Cache.Never.Task;
            GC.KeepAlive(parcel);
        }
    }

    // Writes a line without allocating, which would change what it reports.
    public static unsafe class Report
    {
        [DllImport("__Internal")]
        private static extern nint write(int descriptor, byte* bytes, nint count);

        public static void Write(ReadOnlySpan<char> text)
        {
            byte* line = stackalloc byte[text.Length + 1];
            for (int i = 0; i < text.Length; i++)
            {
                line[i] = (byte)text[i];
            }
            line[text.Length] = (byte)'\n';
            write(1, line, text.Length + 1);
        }
    }
}
