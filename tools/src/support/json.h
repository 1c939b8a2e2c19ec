// A streaming writer of JSON Lines. Keys are our own literals; a null key adds to an array.
#ifndef TOOL_JSON_H
#define TOOL_JSON_H

#include "support/escape.h"
#include "support/output.h"

#define JSON_INLINE static inline __attribute__((always_inline))

// Every value but an opening bracket is followed by a comma, if anything follows it.
extern bool json_after_value;

// Inlined, so that each key is copied as a constant.
JSON_INLINE void json_key(const char *key)
{
    if (json_after_value) {
        put_char(',');
    }
    json_after_value = true;
    if (key) {
        put_char('"');
        put(key);
        put("\":");
    }
}

JSON_INLINE void json_open(const char *key, char bracket)
{
    json_key(key);
    put_char(bracket);
    json_after_value = false;
}

JSON_INLINE void json_close(char bracket)
{
    put_char(bracket);
    json_after_value = true;
}

JSON_INLINE void json_null(const char *key)
{
    json_key(key);
    put("null");
}

JSON_INLINE void json_bool(const char *key, bool value)
{
    json_key(key);
    if (value) {
        put("true");
    } else {
        put("false");
    }
}

JSON_INLINE void json_number(const char *key, int64_t value)
{
    json_key(key);
    put_decimal(value);
}

JSON_INLINE void json_address(const char *key, uint64_t address)
{
    json_key(key);
    put_char('"');
    put_hex(address);
    put_char('"');
}

// A word of our own, which needs no escapes.
JSON_INLINE void json_word(const char *key, const char *word)
{
    json_key(key);
    put_char('"');
    put(word);
    put_char('"');
}

// Any text, or null.
void json_string(const char *key, const char *text);
void json_hex_bytes(const char *key, gcinfo_bytes bytes);

// A record is one line: an object whose first field is its kind.
void json_begin_record(const char *kind);
void json_end_record(void);

#endif
