// A line holds .NET frames, native frames, labelled values or none of these. In a report most lines
// hold none and are passed over, but never one that looks like a frame: that gives a complaint.
#include "paste/backtrace.h"

#include "paste/dotnet_frame.h"
#include "paste/list.h"
#include "support/text.h"
#include "support/words.h"

#include <ctype.h>

#define BLANK_FRAME ((pasted_frame){.number = NO_NUMBER, .thread = NO_NUMBER})
#define LABEL_END SPACES ":\""

static void complain(backtrace_reader *reader, const char *message)
{
    VECTOR_PUSH(&reader->complaints, (pasted){.name = message, .line = reader->line});
}

// --- Stacks and threads

// Numbered frames are of one stack while their numbers rise, and others while they are adjacent.
static bool starts_stack(const backtrace_reader *reader, const pasted_frame *frame)
{
    const pasted_frame *previous = reader->previous;
    if (!previous || (frame->number == NO_NUMBER) != (previous->number == NO_NUMBER)) {
        return true;
    }
    return frame->number == NO_NUMBER ? !reader->is_in_stack : frame->number <= previous->number;
}

// The frame that the kernel makes for a signal handler to return to.
static bool is_signal_frame(const char *text)
{
    return strstr(text, "<signal handler called>") || strstr(text, "__restore_rt") ||
           strstr(text, "_sigtramp") || strstr(text, "__kernel_rt_sigreturn");
}

static frame_stop stop_of(const backtrace_reader *reader, const pasted_frame *frame, bool is_first)
{
    if (frame->is_dotnet) {
        return is_first ? STOP_AT_CALL_OR_FAULTED : STOP_AT_CALL;
    }
    if (frame->number == 0 || (reader->follows_signal && !is_first)) {
        return STOP_INTERRUPTED;
    }
    return frame->stop == STOP_INTERRUPTED && !is_first ? STOP_AT_CALL : frame->stop;
}

static void add_frame(backtrace_reader *reader, const pasted_frame *found)
{
    pasted_frame *frame = memcpy(keep_zeroed(sizeof *frame), found, sizeof *frame);
    bool is_first = starts_stack(reader, frame);
    frame->stop = stop_of(reader, frame, is_first);
    frame->stack = reader->stack += is_first;
    if (!is_first) {
        frame->thread = reader->previous->thread;
    } else if (reader->has_thread) {
        frame->thread = reader->thread;
    }
    reader->previous = frame;
    reader->is_in_stack = true;
    reader->has_thread = reader->follows_signal = false;
    if (frame_has_place(frame) || (frame->name && !frame->is_dotnet)) {
        VECTOR_PUSH(reader->list, (pasted){.frame = frame, .line = reader->line});
    }
}

// "Thread 2", "thread #1" or "tid: 4100", anywhere in a line that is no frame.
static void read_thread_heading(backtrace_reader *reader, const char *text)
{
    static const char *const labels[] = {"thread ", "tid: "};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const char *label = strcasestr(text, labels[i]);
        const char *digits = label ? label + strlen(labels[i]) : "";
        digits += *digits == '#';
        if (isdigit((unsigned char)*digits) && !has_hex_prefix(digits)) {
            reader->thread = strtol(digits, NULL, 10);
            reader->has_thread = true;
        }
    }
}

// --- The kinds of line

static bool read_dotnet_frames(backtrace_reader *reader, const char *text)
{
    bool has_frames = false;
    for (pasted_frame frame = BLANK_FRAME; (text = read_dotnet_frame(text, &frame));
         frame = BLANK_FRAME) {
        if (!frame_has_place(&frame)) {
            complain(reader, keep_format("the frame in %.200s has no offset",
                                         frame.name ? frame.name : frame.module));
        }
        add_frame(reader, &frame);
        reader->has_certain_frame = has_frames = true;
    }
    return has_frames;
}

// What follows the next such label, or null.
static const char *labelled_value(const char *text, const char *label)
{
    const char *found = strcasestr(text, label);
    return found ? found + strlen(label) + strspn(found + strlen(label), LABEL_END) : NULL;
}

// The Windows event log, and Sentry's JSON, which does not say which frame is the innermost.
static bool read_labelled_frames(backtrace_reader *reader, const char *text)
{
    const pasted_frame *previous = reader->previous;
    const char *value = labelled_value(text, "Faulting module name:");
    if (value) {
        reader->faulting_module = keep_string(value, strcspn(value, ","));
    }
    pasted_frame frame = BLANK_FRAME;
    if ((value = labelled_value(text, "Fault offset:"))) {
        frame.module = reader->faulting_module;
        frame.module_offset = strtoull(value, NULL, 16);
        frame.has_module_offset = true;
        frame.stop = STOP_FAULTED;
        add_frame(reader, &frame);
    }
    for (value = text; (value = labelled_value(value, "\"instruction_addr\""));) {
        frame = BLANK_FRAME;
        frame.address = strtoull(value, NULL, 16);
        frame.has_address = true;
        frame.stop = STOP_AT_CALL_OR_FAULTED;
        reader->is_in_stack = true; // other fields lie between them
        add_frame(reader, &frame);
    }
    reader->has_certain_frame |= reader->previous != previous;
    return reader->previous != previous;
}

static bool read_native_text(backtrace_reader *reader, const char *text, size_t length)
{
    pasted_frame frame = BLANK_FRAME;
    split_tokens(text, length, &reader->tokens);
    frame_reading reading = read_native_frame(&reader->tokens, reader->path, &frame);
    bool is_signal = is_signal_frame(text);
    // gdb leaves out the address of a frame that is at the start of a line of source.
    bool lacks_address = reading == NO_FRAME && frame.number != NO_NUMBER &&
                         (is_signal || memchr(text, '(', length));
    if (reading == UNCLEAR_FRAME) {
        complain(reader, keep_format("'%.200s' looks like a frame, but is not understood", text));
        return false;
    }
    if (reading == NO_FRAME && !lacks_address) {
        return false;
    }
    // So does a function that was inlined, which matters only if it is managed.
    bool is_native = lacks_address && frame.name && strstr(text, " at ") && !strstr(text, ".cs:");
    if (lacks_address && !is_signal && !is_native) {
        frame.name = NULL;
        complain(reader, keep_format("frame %d has no address; in gdb, 'set print frame-info "
                                     "location-and-address' shows it",
                                     (int)frame.number));
    }
    add_frame(reader, &frame);
    reader->has_certain_frame |= reading == CERTAIN_FRAME;
    reader->follows_signal = is_signal;
    return true;
}

// Each "#N" starts a frame, so what comes before the first is a prefix, or else the only frame.
static bool read_native_frames(backtrace_reader *reader, char *line)
{
    bool has_frames = false;
    for (char *text = line; text;) {
        char *next = (char *)find_frame_number(line, text + (*text != '\0'));
        if (next) {
            next[-1] = '\0';
        }
        has_frames |= read_native_text(reader, text, strlen(text));
        if (next) {
            next[-1] = ' ';
        }
        text = next;
    }
    return has_frames;
}

// Addresses that someone has typed beside a backtrace: a line of words with 0x, or one word alone.
static bool is_only_addresses(const token_list *tokens, const char *text)
{
    for (size_t i = 0; i < tokens->words.count; i++) {
        const char *word = tokens->words.items[i].text;
        uint64_t address;
        bool is_number =
            has_hex_prefix(word) || (tokens->words.count == 1 && strpbrk(word, DIGITS));
        if (!is_number || !parse_address(word, &address)) {
            return false;
        }
    }
    return tokens->words.count > 0 && !text[strspn(text, HEX_DIGITS SPACES ",xX")];
}

void read_backtrace_line(backtrace_reader *reader, char *text, uint32_t line)
{
    reader->line = line;
    if (!*text || read_dotnet_frames(reader, text) || read_labelled_frames(reader, text) ||
        read_native_frames(reader, text)) {
        return;
    }
    reader->is_in_stack = false;
    if (is_only_addresses(&reader->tokens, text)) {
        read_list_line(text, line, reader->list);
    } else {
        read_thread_heading(reader, text);
    }
}

void backtrace_reader_free(backtrace_reader *reader)
{
    tokens_free(&reader->tokens);
    free(reader->complaints.items);
}
