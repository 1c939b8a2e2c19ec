// Damage in the heap and its roots.
#include "inspect/commands.h"

#include "heap/damage.h"

#include <inttypes.h>

typedef struct damage_view {
    inspector *view;
    uint64_t findings;
} damage_view;

static const char *describe_damage(inspector *view, const heap_damage *found)
{
    if (found->root) {
        return keep_format("%s holds 0x%" PRIx64 ", which %s",
                           describe_root(view, found->root, NULL), found->value, found->reason);
    }
    if (found->object != NO_OBJECT) {
        return keep_format("the field at +0x%" PRIx64 " of this %s holds 0x%" PRIx64 ", which %s",
                           found->offset, heap_type_name(view->objects, found->object),
                           found->value, found->reason);
    }
    return found->value ? keep_format("this handle holds 0x%" PRIx64 ", which %s", found->value,
                                      found->reason)
                        : found->reason;
}

static void show_finding(void *context, const heap_damage *found)
{
    damage_view *state = context;
    inspector *view = state->view;
    if (state->findings++ >= view->chosen->limit) {
        return;
    }
    if (view->chosen->json) {
        json_begin_record("finding");
        json_word("check", found->check);
        json_address("address", found->address);
        json_address("value", found->value);
        json_string("message", describe_damage(view, found));
        json_end_record();
        return;
    }
    put_address(found->address);
    put("  ");
    put_colored(COLOR_ALERT, keep_format("bad %s", found->check));
    put(": ");
    put_escaped(describe_damage(view, found));
    put_char('\n');
}

uint64_t show_damage_in_heap(inspector *view, uint64_t *checked)
{
    damage_view state = {.view = view};
    *checked = find_damage(view->shot, show_finding, &state);
    put_left_out(view, state.findings);
    return state.findings;
}

void verify_heap(inspector *view)
{
    uint64_t references;
    uint64_t findings = show_damage_in_heap(view, &references);
    if (view->chosen->json) {
        json_begin_record("verified");
        json_number("objects", (int64_t)view->objects->count);
        json_number("references", (int64_t)references);
        json_number("roots", (int64_t)view->shot->roots.count);
        json_number("findings", (int64_t)findings);
        json_end_record();
    } else {
        put_counted(view->objects->count, "object");
        put(", ");
        put_counted(references, "reference");
        put(" and ");
        put_counted(view->shot->roots.count, "root");
        put(findings ? " checked\n" : " checked: no findings\n");
    }
    if (findings > 0) {
        report_error("%" PRIu64 " finding%s", findings, findings > 1 ? "s" : "");
    }
}
