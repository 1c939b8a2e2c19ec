#include "support/target.h"

#include "support/memory.h"

#include <string.h>
#include <strings.h>

static const struct target_word {
    const char *word;
    gcinfo_target meaning;
} target_words[] = {
    {"x64", {.cpu = GCINFO_X64}},         {"x86_64", {.cpu = GCINFO_X64}},
    {"amd64", {.cpu = GCINFO_X64}},       {"arm64", {.cpu = GCINFO_ARM64}},
    {"aarch64", {.cpu = GCINFO_ARM64}},   {"linux", {.abi = GCINFO_SYSTEM_V}},
    {"osx", {.abi = GCINFO_SYSTEM_V}},    {"macos", {.abi = GCINFO_SYSTEM_V}},
    {"sysv", {.abi = GCINFO_SYSTEM_V}},   {"win", {.abi = GCINFO_WINDOWS}},
    {"windows", {.abi = GCINFO_WINDOWS}}, {"net8", {.version = GCINFO_NET8}},
    {"net9", {.version = GCINFO_NET9}},   {"net10", {.version = GCINFO_NET10}},
    {"net11", {.version = GCINFO_NET11}},
};

const char *cpu_name(uint32_t cpu)
{
    return cpu == GCINFO_X64 ? "x64" : "arm64";
}

const char *abi_name(uint32_t abi)
{
    return abi == GCINFO_WINDOWS ? "windows" : "sysv";
}

static bool apply_word(const char *word, size_t length, gcinfo_target *target)
{
    const size_t suffix = strlen(".0");
    if (length > suffix && strncmp(word + length - suffix, ".0", suffix) == 0) {
        length -= suffix;
    }
    for (size_t i = 0; i < COUNT_OF(target_words); i++) {
        const struct target_word *known = &target_words[i];
        if (strlen(known->word) == length && strncasecmp(known->word, word, length) == 0) {
            target->cpu = known->meaning.cpu ? known->meaning.cpu : target->cpu;
            target->abi = known->meaning.abi ? known->meaning.abi : target->abi;
            target->version = known->meaning.version ? known->meaning.version : target->version;
            return true;
        }
    }
    return false;
}

bool parse_target(const char *text, gcinfo_target *target)
{
    for (;; text++) {
        size_t length = strcspn(text, "-,");
        if (!apply_word(text, length, target)) {
            return false;
        }
        text += length;
        if (!*text) {
            return true;
        }
    }
}
