// C frames of the shapes that compilers describe in different ways. Built once with each compiler,
// which gives FRAMES its name.
#ifndef FRAMES
#define FRAMES frames
#endif

typedef long (*callback_function)(long);

long FRAMES(callback_function callback, long depth);

// A realigned frame of no fixed size, which gcc describes with expressions on x64.
__attribute__((noinline)) static long realigned(callback_function callback, long count)
{
    _Alignas(64) volatile long aligned[4];
    volatile long *sized = __builtin_alloca((unsigned long)count * sizeof(long));
    aligned[0] = sized[0] = count;
    return callback(count) + aligned[0] + sized[0];
}

// An exit in the middle, around which gcc remembers and restores its rules.
__attribute__((noinline)) static long two_exits(callback_function callback, long first, long second)
{
    long result = callback(first);
    if (__builtin_expect(first % 2 == 0, 1)) {
        return result + second;
    }
    return realigned(callback, second) * first + result * second;
}

long FRAMES(callback_function callback, long depth)
{
    long sum = 0;
    for (; depth > 0; depth--) {
        sum += two_exits(callback, depth, depth + 1);
    }
    return sum;
}
