"""Writes a C# method for each way to fault, each thing that may follow it, and each handler.

What is live at a fault depends on all three: a helper's fault is blamed on a return address, the
next instruction may start code that GCInfo does not describe, and handlers keep the frame in use.
program/FaultCases.cs has the names that they use.
"""

from itertools import product

FAULTS = {
    "load": "sink = noHolder.Small.Third;",
    "store": "noHolder.Small.Third = 1;",
    "store after a struct copy": "Holder holder = noHolder; Expose(ref copy); copy = original; "
                                 "holder.Small.Third = 1;",
    "barrier": "noHolder.Node = other;",
    "checked barrier": "Nowhere<Node>() = other;",
    "struct load": "copy = noHolder.Small;",
    "struct load by reference": "copy = Nowhere<Small>();",
    "struct store": "noHolder.Small = original;",
    "struct store by reference": "Nowhere<Small>() = original;",
    "bulk move": "Nowhere<Large>() = large;",
    "exchange": "Interlocked.Exchange(ref Nowhere<object>(), other);",
    "compare and exchange": "Interlocked.CompareExchange(ref Nowhere<object>(), other, null);",
    "direct call": "noHolder.Direct();",
    "virtual call": "noHolder.Virtual();",
    "interface call": "noShape.Pick(other, null);",
    "delegate call": "noAction();",
    "array store": "noArray[0] = other;",
    "unboxing": "sink = (long)noObject;",
    "division": "sink = checks / zero;",
    "callee": "sink = IdOf(noHolder);",
}

SEQUELS = {
    "nothing": "",
    "a struct copy": "copy = original; Expose(ref copy);",
    "a new value": "local = other; Expose(ref copy);",
    "a loop": "while (zero != 0) { sink += local.Id; }",
}

CHECK = "Check(local, ref original, argument)"
CHECKS = f"{{ {CHECK}; Collect(); {CHECK}; }}"
HANDLERS = {
    "catch": f"try {{ BODY }} catch (SystemException) {CHECKS}",
    "filter": f"try {{ BODY }} catch (SystemException) when (CollectInFilter() && {CHECK}) "
              f"{CHECKS}",
    "finally": f"try {{ BODY }} finally {CHECKS}",
    "rethrow": "try { try { BODY } catch (SystemException) { if (zero == 0) throw; "
               f"copy = original; }} Expose(ref copy); }} finally {CHECKS}",
    "inside a catch": "try { try { Throw(); } catch (InvalidOperationException) { BODY } } "
                      f"finally {CHECKS}",
    "callback": f"try {{ BODY }} catch (SystemException) {CHECKS}",
}

PARAMETERS = "long a, long b, long c, long d, long e, long f, long g, long h, Node argument"
LOCALS = ("Node local = Watch(Watched.Local); Small copy = default, original = default; "
          "original.First = Watch(Watched.InStruct); Expose(ref original); Expose(ref copy);")


def method(name, handler, body):
    code = f"{LOCALS} {HANDLERS[handler].replace('BODY', body)}"
    if handler != "callback":
        return f"static void {name}({PARAMETERS}) {{ {code} }}"
    return (f"static void {name}({PARAMETERS}) {{ "
            f"((delegate* unmanaged<void>)&{name}Callback)(); }}\n"
            f"[UnmanagedCallersOnly] static void {name}Callback() {{ "
            f"Node argument = Watch(Watched.Argument); {code} }}")


def source():
    methods, calls = [], []
    for number, (fault, sequel, handler) in enumerate(product(FAULTS, SEQUELS, HANDLERS)):
        methods.append(method(f"Case{number}", handler, f"{FAULTS[fault]} {SEQUELS[sequel]}"))
        calls.append(f'RunOne("{fault}, then {sequel}, {handler}", &Case{number});')
    return "\n".join([
        "using System; using System.Runtime.InteropServices; using System.Threading;",
        "static unsafe partial class FaultCases {", *methods,
        "static void RunAll() {", *calls, "} }", ""])
