using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using static Check;

// Objects that only suspended methods hold. From .NET 11 the runtime suspends these itself, and each
// call returns a continuation in a register of its own, which a hijack must keep.
static class Suspension
{
#if NET11
    const bool ByRuntime = true;
#else
    const bool ByRuntime = false;
#endif

    public static readonly Action[] Tests = [SuspendedMethodsKeepObjects];

    [RuntimeAsyncMethodGeneration(ByRuntime), MethodImpl(MethodImplOptions.NoInlining)]
    static async Task<Node> Climb(int depth)
    {
        if (depth == 0)
        {
            await Task.Yield();
            return Node.List(1);
        }
        Node kept = Node.List(3);
        Node below = await Climb(depth - 1);
        return kept.IsList(3) ? new Node(depth + 1, below) : null;
    }

    [RuntimeAsyncMethodGeneration(ByRuntime)]
    static async Task<bool> ClimbUntil(CancellationToken stop)
    {
        const int Depth = 40;
        bool isIntact = true;
        while (isIntact && !stop.IsCancellationRequested)
        {
            isIntact = (await Climb(Depth)).IsList(Depth + 1);
        }
        return isIntact;
    }

    static void SuspendedMethodsKeepObjects()
    {
        var stop = new CancellationTokenSource();
        Task<bool>[] climbers = [.. Enumerable.Range(0, 3).Select(_ => ClimbUntil(stop.Token))];
        for (int round = 0; round < 200; round++)
        {
            Thread.Sleep(1);
            GC.Collect(round % 3, GCCollectionMode.Forced, blocking: true, compacting: true);
        }
        stop.Cancel();
        That(climbers.All(climber => climber.Result));
    }
}

namespace System.Runtime.CompilerServices
{
    // The C# compiler knows it by name.
    [AttributeUsage(AttributeTargets.Method)]
    sealed class RuntimeAsyncMethodGenerationAttribute(bool runtimeAsync) : Attribute
    {
        public bool RuntimeAsync => runtimeAsync;
    }
}
