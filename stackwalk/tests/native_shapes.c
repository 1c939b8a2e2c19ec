// C functions with frames of many shapes, for the unwind formats that ILC does not write.

typedef long long word;
typedef word (*work)(word);

word keeps_none(work call);
word keeps_one(work call, word first);
word keeps_three(work call, word first, word second);
word keeps_many(work call, const word *values);
word keeps_doubles(work call, double first, double second);
word has_locals(work call, word first);
word has_many_locals(work call, word first);

word keeps_none(work call)
{
    return call(0) + 1;
}

word keeps_one(work call, word first)
{
    return call(first) + first;
}

word keeps_three(work call, word first, word second)
{
    return call(first) + call(second) * first * second;
}

word keeps_many(work call, const word *values)
{
    word a = call(values[0]), b = call(values[1]), c = call(values[2]), d = call(values[3]);
    word e = call(values[4]), f = call(values[5]), g = call(values[6]), h = call(values[7]);
    return call(a) + call(b + a) + call(c + b) + call(d) + call(e) + call(f) + call(g + h);
}

word keeps_doubles(work call, double first, double second)
{
    return (word)((double)call(1) * first + (double)call(2) * second);
}

word has_locals(work call, word first)
{
    volatile word locals[20] = {0};
    return call((word)locals) + first;
}

word has_many_locals(work call, word first)
{
    volatile word locals[2000];
    locals[0] = first;
    return call((word)locals) + first + locals[0];
}
