// Hints to the compiler. None of them changes what the code computes.
#ifndef RIGEL_BASE_COMPILER_H
#define RIGEL_BASE_COMPILER_H

// A reader is fast only while its state stays in registers, which takes inlining. A build for size
// leaves that choice to the compiler.
#ifdef __OPTIMIZE_SIZE__
#define UNROLLED
#define HOT_INLINE static __attribute__((unused))
#else
#define UNROLLED _Pragma("GCC unroll 16")
#define HOT_INLINE static inline __attribute__((always_inline))
#endif

#define NOT_INLINE static __attribute__((noinline, unused))
#define RARELY_CALLED static __attribute__((noinline, cold, unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#endif
