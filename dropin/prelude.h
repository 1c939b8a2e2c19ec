// The standard types, without the compiler's headers: under -nostdinc even those may warn. A kernel
// that has its own definitions includes them first, and defines RIGEL_HAVE_STANDARD_TYPES.
#ifndef RIGEL_PRELUDE_H
#define RIGEL_PRELUDE_H

#ifndef RIGEL_HAVE_STANDARD_TYPES
typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __SIZE_TYPE__ size_t;

// From C23 these are keywords, as in C++.
#if !defined(__cplusplus) && __STDC_VERSION__ < 202311L && !defined(bool)
#define bool _Bool
#define true 1
#define false 0
#endif
#endif

#ifndef NULL
#ifdef __cplusplus
#define NULL nullptr
#else
#define NULL ((void *)0)
#endif
#endif

#endif
