// C frames of the shapes that compilers describe in different ways. Built once with each compiler,
// which gives FRAMES its name.
#ifndef FRAMES
#define FRAMES frames
#endif

typedef long long word;
typedef word (*callback_function)(word);

word FRAMES(callback_function callback, word depth);

// A realigned frame of no fixed size, which gcc describes with expressions on x64.
__attribute__((noinline)) static word realigned(callback_function callback, word count)
{
    _Alignas(64) volatile word aligned[4];
    volatile word *sized = __builtin_alloca((unsigned long long)count * sizeof(word));
    aligned[0] = sized[0] = count;
    return callback(count) + aligned[0] + sized[0];
}

// An exit in the middle, around which gcc remembers and restores its rules.
__attribute__((noinline)) static word two_exits(callback_function callback, word first, word second)
{
    word result = callback(first);
    if (__builtin_expect(first % 2 == 0, 1)) {
        return result + second;
    }
    return realigned(callback, second) * first + result * second;
}

word FRAMES(callback_function callback, word depth)
{
    word sum = 0;
    for (; depth > 0; depth--) {
        sum += two_exits(callback, depth, depth + 1);
    }
    return sum;
}
