#include "program/slots.h"

#include "support/json.h"

static const char *base_name(gcinfo_cpu cpu, gcinfo_slot slot)
{
    return slot.kind == GCINFO_SLOT_CALLER_SP ? "caller-sp" : gcinfo_register_name(cpu, slot.reg);
}

// Register names are so short that a call to strlen and memcpy would cost more than this.
static void put_short(const char *word)
{
    while (*word) {
        put_char(*word++);
    }
}

const char *slot_place_text(gcinfo_cpu cpu, gcinfo_slot slot)
{
    if (slot.kind == GCINFO_SLOT_REGISTER) {
        return base_name(cpu, slot);
    }
    return keep_format("[%s%c0x%llx]", base_name(cpu, slot), slot.offset < 0 ? '-' : '+',
                       llabs(slot.offset));
}

static void put_slot_place(gcinfo_cpu cpu, gcinfo_slot slot)
{
    if (slot.kind == GCINFO_SLOT_REGISTER) {
        put_short(base_name(cpu, slot));
        return;
    }
    put_char('[');
    put_short(base_name(cpu, slot));
    put_signed_hex(slot.offset);
    put_char(']');
}

void put_slot(gcinfo_cpu cpu, gcinfo_slot slot)
{
    static const char *const suffixes[] = {"", "(interior)", "(pinned)", "(interior,pinned)"};
    put_slot_place(cpu, slot);
    put_short(suffixes[slot.flags & (GCINFO_SLOT_INTERIOR | GCINFO_SLOT_PINNED)]);
}

void put_slots(gcinfo_cpu cpu, const slot_list *slots)
{
    if (slots->count == 0) {
        put_colored(COLOR_NOTE, "-");
        return;
    }
    bool is_untracked = false;
    put_color(COLOR_SLOT);
    for (size_t i = 0; i < slots->count; i++) {
        if (i > 0) {
            put_char(' ');
        }
        if (!is_untracked && (slots->items[i].flags & GCINFO_SLOT_UNTRACKED)) {
            is_untracked = true;
            put_color(COLOR_NONE);
            put(i > 0 ? " untracked: " : "untracked: ");
            put_color(COLOR_SLOT);
        }
        put_slot(cpu, slots->items[i]);
    }
    put_color(COLOR_NONE);
}

void json_slot_fields(gcinfo_cpu cpu, gcinfo_slot slot)
{
    if (slot.kind == GCINFO_SLOT_REGISTER) {
        json_word("register", base_name(cpu, slot));
    } else {
        json_word("base", base_name(cpu, slot));
        json_number("offset", slot.offset);
    }
    json_bool("interior", slot.flags & GCINFO_SLOT_INTERIOR);
    json_bool("pinned", slot.flags & GCINFO_SLOT_PINNED);
    json_bool("untracked", slot.flags & GCINFO_SLOT_UNTRACKED);
}

void json_slots(const char *key, gcinfo_cpu cpu, const slot_list *slots)
{
    json_open(key, '[');
    for (size_t i = 0; i < slots->count; i++) {
        json_open(NULL, '{');
        json_slot_fields(cpu, slots->items[i]);
        json_close('}');
    }
    json_close(']');
}

const char *state_name(uint32_t state)
{
    if (!is_recorded(state)) {
        return "unrecorded";
    }
    return state == GCINFO_AT_SAFEPOINT ? "safepoint" : "range";
}

const char *frame_kind_name(gcinfo_frame_kind kind)
{
    static const char *const names[] = {"caller", "interrupted", "faulted"};
    return names[kind];
}

const char *body_name(uint32_t body)
{
    static const char *const names[] = {"main", "handler", "filter"};
    return names[body];
}
