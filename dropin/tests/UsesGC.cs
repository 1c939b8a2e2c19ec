// Uses all that the class library builds on a collector. It is compiled, and never run.

using System;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

sealed class UsesGC
{
    static object s_kept;

    ~UsesGC() => GC.ReRegisterForFinalize(this);

    static void Main()
    {
        object value = new UsesGC();
        GC.SuppressFinalize(value);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        GC.AddMemoryPressure(1);
        GC.TryStartNoGCRegion(1);
        GC.RegisterNoGCRegionCallback(1, GC.RefreshMemoryLimit);
        GC.EndNoGCRegion();
        GC.RegisterForFullGCNotification(1, 1);
        GC.CancelFullGCNotification();
        GCSettings.LatencyMode = GCSettings.LatencyMode;
        GCSettings.LargeObjectHeapCompactionMode = GCSettings.LargeObjectHeapCompactionMode;
        GCHandle.Alloc(value, GCHandleType.Pinned).Free();
        DependentHandle pair = new(value, value);
        pair.Dependent = pair.Dependent;
        Interlocked.CompareExchange(ref s_kept, Interlocked.Exchange(ref s_kept, value), value);
        s_kept = new object[]
        {
            GC.WaitForFullGCApproach(), GC.WaitForFullGCComplete(), GC.GetGCMemoryInfo(),
            GC.GetTotalMemory(true), GC.GetTotalAllocatedBytes(true), GC.GetTotalPauseDuration(),
            GC.GetAllocatedBytesForCurrentThread(), GC.GetConfigurationVariables(),
            GC.CollectionCount(GC.MaxGeneration), GC.GetGeneration(value), GCSettings.IsServerGC,
            GC.AllocateArray<byte>(1, pinned: true), new WeakReference(value, true).Target,
            new ConditionalWeakTable<object, object>().GetValue(value, key => key),
            typeof(UsesGC).GetMethod("ToString").Invoke(value, null),
        };
    }
}
