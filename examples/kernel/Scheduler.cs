using System.Runtime.InteropServices;
using Rigel;

// A thread stays on the CPU that it was started on.
abstract unsafe class Thread
{
    public RgcKernelThread* Native;
    public volatile bool IsSuspended;
    public volatile bool HasLeftCpu;

    // Set when the timer takes the CPU from it, and cleared when it next runs.
    public volatile bool IsPreempted;
    public ulong PreemptedAt;

    public abstract void Run();

    // Only one thread at a time may start others.
    public void Start(int cpu, nuint stackSize = 32 * 1024)
    {
        Native = Machine.NewThread(stackSize);
        Scheduler.Cpus[cpu % Machine.CpuCount].Add(this);
    }

    public void Join()
    {
        while (!HasLeftCpu)
            Machine.Yield();
        Machine.FreeThread(Native);
    }
}

sealed unsafe class Cpu
{
    const int MostThreads = 16;

    readonly Thread[] _threads = new Thread[MostThreads];
    readonly RgcKernelThread* _idle;
    int _turn;

    public Thread Current; // null while idle
    public Tick LastTick;
    public volatile uint LingersNanoseconds; // in each interrupt from the other CPU
    public volatile uint InterruptsFromOtherCpu;
    public volatile uint NestedCollections;

    // What the timer's handler is to do. It is cleared once that is done.
    volatile nuint _errand;
    public bool HasErrand => _errand != 0;

    public delegate*<void> Errand
    {
        get => (delegate*<void>)_errand;
        set => _errand = (nuint)value;
    }

    public Cpu(int number) => _idle = Machine.IdleThread(number);

    public void Add(Thread thread)
    {
        int slot = 0;
        while (_threads[slot] != null)
            slot++;
        _threads[slot] = thread;
    }

    // Round robin, passing over the threads that a collection holds.
    public RgcKernelThread* ChooseNext()
    {
        Thread previous = Current;
        Current = null;
        for (int tried = 0; tried < MostThreads && Current == null; tried++)
        {
            _turn = (_turn + 1) % MostThreads;
            Thread thread = _threads[_turn];
            if (thread == null || thread.IsSuspended)
                continue;
            if (Machine.HasEnded(thread.Native) != 0)
                Retire(thread, previous);
            else if (Rgc.MayRun(thread.Native) != 0)
                Current = thread;
        }
        if (Current == null)
            return _idle;
        Current.IsPreempted = false;
        return Current.Native;
    }

    // The handler is still using the stack of the thread that it interrupted.
    void Retire(Thread thread, Thread previous)
    {
        if (thread == previous)
            return;
        _threads[_turn] = null;
        thread.HasLeftCpu = true;
    }
}

// What the timer's handler allocates: a short history.
sealed class Tick
{
    const ulong HistoryLength = 8;

    public readonly ulong Number;
    readonly Tick _previous;

    public Tick(Tick previous)
    {
        Number = previous == null ? 0 : previous.Number + 1;
        _previous = Number % HistoryLength == 0 ? null : previous;
    }

    public bool IsIntact => Number % HistoryLength == 0
        ? _previous == null
        : _previous.Number == Number - 1 && _previous.IsIntact;
}

static unsafe class Scheduler
{
    public static Cpu[] Cpus;
    public static volatile bool KeepsHistory;

    public static bool IsSetUp => Cpus != null;

    public static void SetUp()
    {
        Cpus = new Cpu[Machine.CpuCount];
        for (int number = 0; number < Cpus.Length; number++)
            Cpus[number] = new Cpu(number);
        KeepsHistory = true;
    }

    [UnmanagedCallersOnly(EntryPoint = "kernel_thread_main")]
    static void RunThread() => Cpus[Machine.CpuNumber()].Current.Run();

    [UnmanagedCallersOnly(EntryPoint = "kernel_interrupt")]
    static RgcKernelThread* OnInterrupt(InterruptCause cause, ulong pc)
    {
        Cpu cpu = Cpus[Machine.CpuNumber()];
        if (cause == InterruptCause.Timer)
            OnTick(cpu, pc);
        else if (cause == InterruptCause.OtherCpu)
            OnOtherCpu(cpu);
        return cpu.ChooseNext();
    }

    // The handler of an interrupt that arrives while another's has them unmasked.
    [UnmanagedCallersOnly(EntryPoint = "kernel_nested_interrupt")]
    static void OnNestedInterrupt(InterruptCause cause)
    {
        Node list = Node.List(3);
        if (cause == InterruptCause.Timer)
        {
            Heap.Collect();
            Cpus[Machine.CpuNumber()].NestedCollections++;
        }
        Tests.Require(Node.IsList(list, 3), "a nested handler's objects are intact");
    }

    static void OnOtherCpu(Cpu cpu)
    {
        cpu.InterruptsFromOtherCpu++;
        Machine.Linger(cpu.LingersNanoseconds);
    }

    static void OnTick(Cpu cpu, ulong pc)
    {
        if (cpu.Current != null)
        {
            cpu.Current.PreemptedAt = pc;
            cpu.Current.IsPreempted = true;
        }
        if (!KeepsHistory)
            return;
        Tick tick = new Tick(cpu.LastTick);
        cpu.LastTick = null;
        if (cpu.HasErrand)
        {
            cpu.Errand();
            cpu.Errand = null;
        }
        Tests.Require(tick.IsIntact, "a handler's objects are intact");
        cpu.LastTick = tick;
    }
}
