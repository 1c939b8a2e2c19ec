using System;
using System.Runtime.InteropServices;

// Usage: walk [CASE]
static unsafe class Program
{
    const int FewMethods = 300;

    // As in walk.c.
    enum Form
    {
        Callback,
        Buffer,
        EmptyCache,
        NoCache,
    }

    [DllImport("__Internal")] static extern void bench_open();
    [DllImport("__Internal")] static extern void bench_start_case(Form form, int scans);
    [DllImport("__Internal")] static extern int bench_wants_more();
    [DllImport("__Internal")] static extern void bench_report([MarshalAs(UnmanagedType.LPUTF8Str)] string name);

    static void Main(string[] arguments)
    {
        int all = Methods.All.Length;
        (string Name, Form Form, int Scans, Action Collect)[] cases =
        [
            ("warm", Form.Callback, 41, () => Stacks.Draw(10_000, FewMethods)),
            ("buffer", Form.Buffer, 41, () => Stacks.Draw(10_000, FewMethods)),
            ("many-sites", Form.Callback, 41, () => Stacks.Draw(10_000, all)),
            ("many-sites-buffer", Form.Buffer, 41, () => Stacks.Draw(10_000, all)),
            ("cold", Form.EmptyCache, 41, Stacks.DrawEachOnce),
            ("no-cache", Form.NoCache, 41, () => Stacks.Draw(10_000, FewMethods)),
            ("10-frames", Form.Callback, 2001, () => Stacks.Draw(3, FewMethods)),
            ("100000-frames", Form.Callback, 9, () => Stacks.Draw(100_000, FewMethods)),
            ("real-program", Form.Callback, 501, Workload.Run),
            ("real-program-no-cache", Form.NoCache, 501, Workload.Run),
        ];
        bench_open();
        var thread = new System.Threading.Thread(() =>
        {
            foreach (var (name, form, scans, collect) in cases)
            {
                if (arguments.Length > 0 && arguments[0] != name)
                {
                    continue;
                }
                bench_start_case(form, scans);
                while (bench_wants_more() != 0)
                {
                    collect();
                }
                bench_report(name);
            }
        }, Stacks.Size);
        thread.Start();
        thread.Join();
    }
}
