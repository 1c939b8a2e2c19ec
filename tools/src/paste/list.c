#include "paste/list.h"

#include "support/text.h"
#include "support/words.h"

static void read_entry(char *text, uint32_t line, pasted_list *list)
{
    pasted item = {.line = line};
    char *plus = strrchr(text, '+');
    const char *original = plus ? keep_string(text, strlen(text)) : text;
    uint64_t offset = 0;
    bool is_valid = true;
    if (plus) {
        text += *text == '<' && strchr(plus, '>');
        *plus++ = '\0';
        plus[strcspn(plus, "/>")] = '\0'; // Linux adds a slash and the function's size
        is_valid = parse_offset(trim(plus), &offset);
        text = trim(text);
    }
    if (is_valid && parse_address(text, &item.number)) {
        item.number += offset;
    } else if (is_valid && *text && (!strchr(DIGITS, *text) || strcasestr(text, ".cs:"))) {
        item.name = keep_string(text, strlen(text));
        item.number = offset;
    } else {
        report_usage("%s'%.200s' is neither a hexadecimal address nor NAME+OFFSET",
                     pasted_origin(line), original);
    }
    VECTOR_PUSH(list, item);
}

// Cuts off the next word, or returns null. Type arguments and parameters keep their commas.
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, SEPARATORS);
    char *end = word;
    for (int depth = 0;
         *end && (!strchr(SEPARATORS, *end) || (depth > 0 && (*end == ',' || end[-1] == ',')));
         end++) {
        depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
    }
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

void read_list_line(char *text, uint32_t line, pasted_list *list)
{
    if (*text != '#' && strstr(text, " + ")) {
        read_entry(text, line, list);
        return;
    }
    skip_prefix(&text, "=>");
    for (char *word; (word = take_word(&text)) && *word != '#';) {
        read_entry(word, line, list);
        // gdb follows an address with its name, and then an instruction.
        if (!list->items[list->count - 1].name && text[strspn(text, SPACES)] == '<') {
            return;
        }
    }
}
