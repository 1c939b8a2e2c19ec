using System.Runtime.InteropServices;
using Rigel;

enum InterruptCause { Timer, OtherCpu, Yield }

// machine/machine.h. What may block or take long is an ordinary P/Invoke, so that a collection need
// not wait for it.
static unsafe class Machine
{
    public const int PageSize = 4096;
    public const uint ExitPassed = 85;
    public const uint ExitFailed = 3;

    public static int CpuCount;

    [DllImport("*", EntryPoint = "machine_cpu_number"), SuppressGCTransition]
    public static extern int CpuNumber();

    [DllImport("*", EntryPoint = "machine_yield")]
    public static extern void Yield();

    [DllImport("*", EntryPoint = "start_slice")]
    public static extern void StartSlice();

    [DllImport("*", EntryPoint = "answer_other_cpu_in_c")]
    public static extern void AnswerOtherCpuInC(byte isOn);

    [DllImport("*", EntryPoint = "linger")]
    public static extern void Linger(uint nanoseconds);

    [DllImport("*", EntryPoint = "machine_write")]
    public static extern void Write(byte value);

    [DllImport("*", EntryPoint = "machine_exit")]
    public static extern void Exit(uint status);

    [DllImport("*", EntryPoint = "rgc_host_mask_interrupts"), SuppressGCTransition]
    public static extern byte MaskInterrupts(void* unused = null);

    [DllImport("*", EntryPoint = "rgc_host_unmask_interrupts"), SuppressGCTransition]
    public static extern void UnmaskInterrupts(void* unused = null);

    [DllImport("*", EntryPoint = "thread_new")]
    public static extern RgcKernelThread* NewThread(nuint stackSize);

    [DllImport("*", EntryPoint = "thread_idle"), SuppressGCTransition]
    public static extern RgcKernelThread* IdleThread(int cpu);

    [DllImport("*", EntryPoint = "thread_has_ended"), SuppressGCTransition]
    public static extern byte HasEnded(RgcKernelThread* thread);

    [DllImport("*", EntryPoint = "thread_free")]
    public static extern void FreeThread(RgcKernelThread* thread);

    [DllImport("*", EntryPoint = "pages_take")]
    public static extern void* TakePages(nuint size, nuint alignment = PageSize);

    [DllImport("*", EntryPoint = "pages_give")]
    public static extern void GivePages(void* pages, nuint size);

    [DllImport("*", EntryPoint = "pages_free_bytes")]
    public static extern nuint FreeBytes();
}

static unsafe class Serial
{
    public static void Write(string text)
    {
        for (int index = 0; index < text.Length; index++)
            Machine.Write((byte)text[index]);
    }

    public static void Write(ulong number)
    {
        if (number >= 10)
            Write(number / 10);
        Machine.Write((byte)('0' + number % 10));
    }

    public static void WriteLine(string label, ulong number)
    {
        Write(label);
        Write(number);
        Write("\n");
    }
}
