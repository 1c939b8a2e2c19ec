// The types that all of gcinfo shares: errors, byte ranges and targets.
#ifndef RIGEL_GCINFO_BASE_H
#define RIGEL_GCINFO_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GCINFO_STATUS_LIST(X)                                                                \
    X(GCINFO_OK, "no error")                                                                 \
    X(GCINFO_UNKNOWN_TARGET, "unsupported CPU, calling convention or GCInfo version")        \
    X(GCINFO_UNKNOWN_VERSION, "unknown ReadyToRun version")                                  \
    X(GCINFO_NO_MODULE_HEADER, "no NativeAOT module header")                                 \
    X(GCINFO_TRUNCATED, "GCInfo runs past the end of its table")                             \
    X(GCINFO_BAD_NUMBER, "a number in GCInfo is too large")                                  \
    X(GCINFO_BAD_HEADER, "damaged GCInfo header")                                            \
    X(GCINFO_BAD_SAFEPOINT, "safepoints are out of order or outside the method")             \
    X(GCINFO_BAD_RANGE, "an interruptible range lies outside the method")                    \
    X(GCINFO_BAD_SLOT, "a slot names an impossible register or base")                        \
    X(GCINFO_BAD_LIVE_SET, "a live set names more slots than there are")                     \
    X(GCINFO_OUTSIDE_METHOD, "the offset lies outside the method")                           \
    X(GCINFO_NOT_MANAGED, "the address is outside managed code")                             \
    X(GCINFO_NO_FUNCTION, "no unwind record covers the address")                             \
    X(GCINFO_BAD_METHOD_RECORD, "missing or damaged method record")                          \
    X(GCINFO_BAD_UNWIND_RECORD, "damaged unwind record")                                     \
    X(GCINFO_UNSUPPORTED_UNWIND_RECORD, "unsupported kind of unwind record")                 \
    X(GCINFO_BAD_SEARCH_TABLE, "damaged unwind search table")                                \
    X(GCINFO_NO_EH_FRAME_HDR, "the program was linked without --eh-frame-hdr")               \
    X(GCINFO_MISLINKED, "the unwind table does not match the code (lld 14 to 16 corrupt an " \
                        ".eh_frame that is placed inside another section)")                  \
    X(GCINFO_IMAGE_TOO_LARGE, "code and unwind tables lie more than 2 GiB apart")            \
    X(GCINFO_SMALL_BUFFER, "the buffer is too small or misaligned")                          \
    X(GCINFO_NO_INDEX, "the image has neither a search table nor an index")                  \
    X(GCINFO_NO_MANAGED_CODE, "the unwind table lists no managed method")                    \
    X(GCINFO_TOO_MANY_LIVE_SETS, "too many live sets for so many slots")

// Private.
#define GCINFO_STATUS_NAME(name, message) name,

typedef enum gcinfo_status {
    GCINFO_STATUS_LIST(GCINFO_STATUS_NAME) GCINFO_STATUS_COUNT
} gcinfo_status;

// What every fallible function returns. `status` is GCINFO_OK, which is zero, on success.
typedef struct gcinfo_error {
    uint32_t status;  // a gcinfo_status
    uint64_t address; // of the offending byte, or the address that was asked about
} gcinfo_error;

// A constant string that says what a status means. Never null.
const char *gcinfo_status_message(uint32_t status);

// Readable bytes, and the address that they have in the image. For the running program the
// address is `data` itself. Nothing is ever read outside them.
typedef struct gcinfo_bytes {
    const uint8_t *data;
    uint64_t size;
    uint64_t address;
} gcinfo_bytes;

typedef enum gcinfo_cpu {
    GCINFO_X64 = 1,
    GCINFO_ARM64,
} gcinfo_cpu;

typedef enum gcinfo_abi {
    GCINFO_SYSTEM_V = 1, // Linux and macOS
    GCINFO_WINDOWS,
} gcinfo_abi;

// GCInfo versions, named after the release that writes them.
enum {
    GCINFO_NET8 = 2,
    GCINFO_NET9 = 3,
    GCINFO_NET10 = 4,
    GCINFO_NET11 = 5,
};

// What a blob was compiled for. The blob itself does not say.
typedef struct gcinfo_target {
    uint8_t cpu;     // a gcinfo_cpu
    uint8_t abi;     // a gcinfo_abi
    uint8_t version; // GCINFO_NET8 to GCINFO_NET11
} gcinfo_target;

// Registers are numbered as instructions encode them. On x64 that is rax, rcx, rdx, rbx, rsp,
// rbp, rsi, rdi, r8 to r15; on arm64 x0 to x30, then sp.
enum {
    GCINFO_X64_RSP = 4,
    GCINFO_X64_RBP = 5,
    GCINFO_X64_REGISTERS = 16,
    GCINFO_ARM64_FP = 29,
    GCINFO_ARM64_LR = 30,
    GCINFO_ARM64_SP = 31,
    GCINFO_ARM64_REGISTERS = 32,
    GCINFO_NO_REGISTER = 0xff,
};

// Whether this build decodes the target. Defining GCINFO_ONLY_CPU as GCINFO_X64 or GCINFO_ARM64
// compiles the other CPU out.
bool gcinfo_target_supported(gcinfo_target target);

// A register's name in lower case, or null if the CPU has no such register.
const char *gcinfo_register_name(uint32_t cpu, uint32_t number);

#ifdef __cplusplus
}
#endif

#endif
