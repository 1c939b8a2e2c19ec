// Slots and live sets, as text and as JSON.
#ifndef TOOL_SLOTS_H
#define TOOL_SLOTS_H

#include "program/method.h"

// rbx, or [rbp-0x40]
const char *slot_place_text(gcinfo_cpu cpu, gcinfo_slot slot);

// The same with its flags: [rbp-0x40](interior,pinned)
void put_slot(gcinfo_cpu cpu, gcinfo_slot slot);

// The slots on one line, with the untracked ones set apart.
void put_slots(gcinfo_cpu cpu, const slot_list *slots);

void json_slot_fields(gcinfo_cpu cpu, gcinfo_slot slot);
void json_slots(const char *key, gcinfo_cpu cpu, const slot_list *slots);

// safepoint, range or unrecorded
const char *state_name(uint32_t state);

// caller, interrupted or faulted
const char *frame_kind_name(gcinfo_frame_kind kind);

// main, handler or filter
const char *body_name(uint32_t body);

#endif
