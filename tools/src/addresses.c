#include "addresses.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS " \t\r\n\v\f,;\"'"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// Takes 0x1F, 1f, 1Fh, a disassembler's "1f:" and WinDbg's 00007ff6`12345678.
static bool parse_address(const char *text, uint64_t *address)
{
    text += strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    bool has_digits = isxdigit((unsigned char)*text);
    for (*address = 0; isxdigit((unsigned char)*text) || *text == '`'; text++) {
        if (*text == '`') {
            continue;
        }
        int digit = isdigit((unsigned char)*text) ? *text - '0' : tolower(*text) - 'a' + 10;
        if (__builtin_mul_overflow(*address, 16, address)) {
            return false;
        }
        *address += (uint64_t)digit;
    }
    return has_digits && (!*text || strcasecmp(text, "h") == 0 || strcmp(text, ":") == 0);
}

static void read_line(char *line, size_t number, gcinfo_frame_kind frame, request_list *requests)
{
    char *rest = NULL;
    for (char *word = strtok_r(line, SEPARATORS, &rest); word && *word != '#';
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        request asked = {.frame = frame};
        if (!parse_address(word, &asked.address)) {
            const char *place = number ? keep_format("standard input, line %zu: ", number) : "";
            report_usage("%s'%.80s' is not a hexadecimal address", place, word);
        }
        VECTOR_PUSH(requests, asked);
    }
}

static void read_standard_input(gcinfo_frame_kind frame, request_list *requests)
{
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (size_t number = 1; (length = getline(&line, &capacity, stdin)) >= 0; number++) {
        if (strlen(line) != (size_t)length) {
            report_usage("standard input, line %zu: not UTF-8 text", number);
        }
        bool has_mark = strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
        read_line(line + (has_mark ? strlen(BYTE_ORDER_MARK) : 0), number, frame, requests);
    }
    if (ferror(stdin)) {
        report_usage("standard input: %s", strerror(errno));
    }
    free(line);
}

void read_requests(const options *chosen, request_list *requests)
{
    for (size_t i = 0; i < chosen->address_count; i++) {
        if (strcmp(chosen->addresses[i], "-") == 0) {
            read_standard_input(chosen->frame, requests);
        } else {
            read_line(chosen->addresses[i], 0, chosen->frame, requests);
        }
    }
}
