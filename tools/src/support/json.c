#include "support/json.h"

bool json_after_value;

void json_string(const char *key, const char *text)
{
    if (!text) {
        json_null(key);
        return;
    }
    json_key(key);
    put_char('"');
    escape_for_json(text, put_bytes);
    put_char('"');
}

void json_hex_bytes(const char *key, gcinfo_bytes bytes)
{
    json_key(key);
    put_char('"');
    put_hex_bytes(bytes, "");
    put_char('"');
}

void json_begin_record(const char *kind)
{
    json_after_value = false;
    json_open(NULL, '{');
    json_word("kind", kind);
}

void json_end_record(void)
{
    put("}\n");
}
