using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Handles
{
    static readonly object s_target = new();
    static object? s_escaped;

    public static long ManyWeakReferences()
    {
        var references = new WeakReference[Harness.Scaled(5_000_000)];
        for (int index = 0; index < references.Length; index++)
        {
            references[index] = new WeakReference(s_target);
        }
        GC.Collect();
        return references.Count(reference => reference.IsAlive);
    }

    public static long ShortLivedWeakReferences()
    {
        long kept = Arrays.OfMixedSizes(10, 100, 200);
        for (int count = Harness.Scaled(10_000_000); count > 0; count--)
        {
            s_escaped = new WeakReference(s_target);
        }
        return kept + (s_escaped is WeakReference { IsAlive: true } ? 1 : 0);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeAndFree(int count)
    {
        var handles = new GCHandle[count];
        for (int index = 0; index < count; index++)
        {
            handles[index] = GCHandle.Alloc(s_target);
        }
        Array.ForEach(handles, handle => handle.Free());
    }

    // Whatever the handles leave behind adds to the peak of the work that follows.
    public static long FreedBeforeOtherWork()
    {
        MakeAndFree(Harness.Scaled(10_000_000));
        GC.Collect();
        return Arrays.OfMixedSizes(200, 100, 200);
    }

    public static long SideTable()
    {
        var table = new ConditionalWeakTable<object, object>();
        for (int count = Harness.Scaled(2_000_000); count > 0; count--)
        {
            table.Add(s_escaped = new object(), s_target);
        }
        return table.TryGetValue(s_escaped!, out _) ? 1 : 0;
    }
}
