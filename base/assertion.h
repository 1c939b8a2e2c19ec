// Assertions, for all three libraries. They are on where RIGEL_ASSERTIONS is 1, as in the tests.
// Otherwise the compiler checks each condition's types and leaves no code for it.
#ifndef RIGEL_BASE_ASSERTION_H
#define RIGEL_BASE_ASSERTION_H

#ifndef RIGEL_ASSERTIONS
#define RIGEL_ASSERTIONS 0
#endif

#if RIGEL_ASSERTIONS

// The libraries cannot print, so a program that wants the message defines this. The trap follows.
__attribute__((weak, visibility("default"))) void rigel_assertion_failed(const char *file, int line,
                                                                         const char *condition);

__attribute__((noreturn, cold)) static inline void rigel_fail_assertion(const char *file, int line,
                                                                        const char *condition)
{
    if (rigel_assertion_failed) {
        rigel_assertion_failed(file, line, condition);
    }
    __builtin_trap();
}

// For what our own code guarantees. Input is never asserted: it is checked, and gives an error.
#define RIGEL_ASSERT(condition) \
    ((condition) ? (void)0 : rigel_fail_assertion(__FILE__, __LINE__, #condition))

#else

#define RIGEL_ASSERT(condition) ((void)sizeof(!(condition)))

#endif

// A function that says whether a structure's invariants hold. Only assertions call it.
#define RIGEL_CHECK_FUNCTION static inline __attribute__((unused))

#endif
