using System.Runtime.InteropServices;

static class Kernel
{
    public static ulong PreemptionsWanted;
    public static bool HasGenerations;
    public static Thread Finalizer;

    // Runs on the boot thread with interrupts masked. The scheduler starts when it returns.
    [UnmanagedCallersOnly(EntryPoint = "kernel_main")]
    static void Start(int cpuCount, ulong preemptions, byte hasGenerations)
    {
        Machine.CpuCount = cpuCount;
        PreemptionsWanted = preemptions;
        HasGenerations = hasGenerations != 0;
        Serial.Write("Before the scheduler\n");
        Tests.RunWithoutThreads();

        Scheduler.SetUp();
        Finalizer = new FinalizerThread();
        Finalizer.Start(cpu: 1);
        new MainThread().Start(cpu: 0);
    }

    sealed class MainThread : Thread
    {
        public override void Run()
        {
            Serial.WriteLine("On a preempted thread; CPUs: ", (ulong)Machine.CpuCount);
            Tests.RunWithoutThreads();
            Tests.RunWithThreads();
            Tests.Finish();
        }
    }
}
