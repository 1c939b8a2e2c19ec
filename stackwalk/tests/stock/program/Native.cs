using System.Runtime.InteropServices;

static unsafe class Native
{
    const string Self = "__Internal";

    // proof.c and resolver.c
    [DllImport(Self)] public static extern void proof_start(int comparesWithStock);
    [DllImport(Self)] public static extern int proof_wants_more();
    [DllImport(Self)] public static extern int proof_finish();
    [DllImport(Self)] public static extern void proof_call_back(delegate* unmanaged<int, void> callback, int depth);
    [DllImport(Self), SuppressGCTransition] public static extern void proof_leave_junk();
    [DllImport(Self)] public static extern void proof_hijack_next_resolver();
    [DllImport(Self), SuppressGCTransition] public static extern void proof_stock_hijack_caller();

    // faults.c
    [DllImport(Self)] public static extern void faults_start(void* maker);
    [DllImport(Self)] public static extern void* faults_real_maker();
    [DllImport(Self)] public static extern int faults_finish();

    // own_hijack.c
    [DllImport(Self)] public static extern int* own_hijack_start();
    [DllImport(Self)] public static extern int own_hijack_wants_more();
    [DllImport(Self)] public static extern int own_hijack_finish();
    [DllImport(Self)] public static extern void own_hijack_await_parking();
    [DllImport(Self)] public static extern void own_hijack_release();
    [DllImport(Self), SuppressGCTransition] public static extern void own_hijack_caller();

    // The C library and the stock runtime
    [DllImport(Self)] public static extern int usleep(int microseconds);
    [DllImport(Self), SuppressGCTransition] public static extern void RhRegisterForGCReporting(Registration* registration);
    [DllImport(Self), SuppressGCTransition] public static extern void RhUnregisterForGCReporting(Registration* registration);

    // What reflection registers for its arguments.
    public struct Registration
    {
        public nint Thread;
        public nint Next;
        public void* Slots;
        public int Count;
        public int IsInterior;
    }
}
