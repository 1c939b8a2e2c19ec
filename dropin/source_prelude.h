// The rest of the standard headers, which only the C file needs.
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif

#ifndef SIZE_MAX
#define INT8_MAX __INT8_MAX__
#define INT16_MAX __INT16_MAX__
#define INT32_MAX __INT32_MAX__
#define INT64_MAX __INT64_MAX__
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX __UINT8_MAX__
#define UINT16_MAX __UINT16_MAX__
#define UINT32_MAX __UINT32_MAX__
#define UINT64_MAX __UINT64_MAX__
#define UINTPTR_MAX __UINTPTR_MAX__
#define SIZE_MAX __SIZE_MAX__
#define INT64_C(value) ((int64_t)value##LL)
#define UINT32_C(value) value##U
#define UINT64_C(value) ((uint64_t)value##ULL)
#endif

// A kernel walks only its own code.
#ifndef STACKWALK_ONLY_DWARF
#define STACKWALK_ONLY_DWARF
#endif
#ifndef GCINFO_ONLY_CPU
#if defined(__x86_64__)
#define GCINFO_ONLY_CPU GCINFO_X64
#elif defined(__aarch64__)
#define GCINFO_ONLY_CPU GCINFO_ARM64
#endif
#endif

// The headers' inline functions are now in a C file, which does not use them all.
#pragma GCC diagnostic ignored "-Wunused-function"
