#include "paste/tokens.h"

#include "support/text.h"

typedef struct splitter {
    token_list *list;
    const char *next;
    const char *end;
    char bracket;
} splitter;

// A '+' that a whole number follows, unlike those of libstdc++. Returns the number's start or null.
static const char *offset_digits(const char *text)
{
    if (*text != '+') {
        return NULL;
    }
    const char *digits = text + 1 + strspn(text + 1, " ");
    size_t length =
        has_hex_prefix(digits) ? 2 + strspn(digits + 2, HEX_DIGITS) : strspn(digits, DIGITS);
    bool has_ended = !digits[length] || strchr(SPACES "/)],;\"", digits[length]);
    // Linux logs a mapping's size with no 0x.
    size_t hex_length = strspn(digits, HEX_DIGITS);
    return (length > 0 && has_ended) || (hex_length > 0 && digits[hex_length] == ']') ? digits
                                                                                      : NULL;
}

static void take_offset(splitter *split, const char *digits)
{
    token *last = &split->list->words.items[split->list->words.count - 1];
    last->has_offset = true;
    last->has_hex_offset = has_hex_prefix(digits);
    last->offset = strtoull(digits, NULL, last->has_hex_offset ? 16 : 10);
    split->next = digits + strcspn(digits, SPACES ")],;\""); // past Linux's "/SIZE" too
}

// Brackets in a name, as in operator[] or app[4100], belong to the name. Those with an address in
// them do not.
static bool opens_address(const char *text)
{
    size_t digits = *text == '[' ? strspn(text + 1, HEX_DIGITS ",") : 0;
    return *text == '[' && (has_hex_prefix(text + 1) || (digits > 0 && text[1 + digits] == '+'));
}

static bool ends_word(const splitter *split, const char *text)
{
    return text >= split->end || strchr(SPACES "()\"", *text) || opens_address(text) ||
           (split->bracket == '[' && strchr(",]", *text)) || offset_digits(text);
}

static void take_word(splitter *split, bool is_attached)
{
    token_list *list = split->list;
    char *word = list->text.items + list->text.count;
    size_t length = 0;
    while (!ends_word(split, split->next)) {
        word[length++] = *split->next++;
    }
    while (length > 0 && strchr(",;", word[length - 1])) {
        length--;
    }
    word[length] = '\0';
    list->text.count += length + 1;
    VECTOR_PUSH(&list->words,
                (token){.text = word, .bracket = split->bracket, .is_attached = is_attached});
}

// Parentheses tell of the frame if they hold a path, an offset or a build id, and no '='. Others
// hold arguments, which gdb may continue on the next line.
static void enter_parentheses(splitter *split, bool is_attached)
{
    const char *start = ++split->next;
    const char *close = start;
    bool is_path = *start == '/' || *start == '['; // Android's have '=' in them
    bool is_clue = is_path || has_prefix(start, "BuildId");
    bool has_values = false;
    for (int depth = 1;
         !is_path && close < split->end && (depth += (*close == '(') - (*close == ')')); close++) {
        is_clue |= offset_digits(close) != NULL;
        has_values |= *close == '=' || *close == '(';
    }
    if (!is_clue || has_values) {
        split->next = close;
        return;
    }
    split->bracket = '(';
    take_word(split, is_attached);
}

void split_tokens(const char *text, size_t length, token_list *list)
{
    // At worst each character starts a token, and a zero ends that.
    while (list->text.capacity < 2 * length + 1) {
        list->text.items = grow_array(list->text.items, &list->text.capacity, 1);
    }
    list->words.count = list->text.count = 0;
    splitter split = {list, text, text + length, 0};
    while (split.next < split.end) {
        const char *next = split.next;
        bool is_attached = next > text && !strchr(SPACES, next[-1]);
        const char *digits = offset_digits(next);
        if (digits && list->words.count > 0) {
            take_offset(&split, digits);
        } else if (*next == '(') {
            enter_parentheses(&split, is_attached);
        } else if (opens_address(next)) {
            split.bracket = *split.next++;
        } else if (*next == '<' && !is_attached) {
            split.next += strcspn(next, SPACES);
        } else if (ends_word(&split, next)) {
            split.bracket = (char)(strchr(")]", *split.next++) ? 0 : split.bracket);
        } else {
            take_word(&split, is_attached);
        }
    }
}

void tokens_free(token_list *list)
{
    free(list->words.items);
    free(list->text.items);
}
