// Usage: print_rules FILE call|interrupted|functions < ADDRESSES
// Prints the rule at each address as "BASE OFFSET REGISTER=OFFSET...", or "! " and the error.
// With "functions" it prints each function's start and end, and whether it is managed.
#include <fixture.h>
#include <inttypes.h>
#include <rigel/stackwalk_rule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_rule(uint8_t cpu, const stackwalk_rule *rule)
{
    printf("%s%s %d", rule->flags & STACKWALK_RULE_CFA_IN_MEMORY ? "*" : "",
           gcinfo_register_name(cpu, rule->cfa_register), rule->cfa_offset);
    for (uint32_t number = 0; number < STACKWALK_REGISTERS; number++) {
        const char *name = gcinfo_register_name(cpu, number);
        if (rule->saved >> number & 1) {
            printf(" %s=%s%d", name ? name : "ra", rule->from_base >> number & 1 ? "*" : "",
                   rule->offsets[number]);
        }
    }
    putchar('\n');
}

static void print_functions(const gcinfo_image *image)
{
    for (uint32_t position = 0; position < gcinfo_function_count(image); position++) {
        gcinfo_function function;
        if (!gcinfo_function_at(image, position, &function).status) {
            printf("%" PRIx64 " %" PRIx64 " %d\n", function.start, function.start + function.size,
                   function.is_managed);
        }
    }
}

int main(int count, char **words)
{
    if (count != 3) {
        return EXIT_FAILURE;
    }
    fixture file;
    if (fixture_open(&file, words[1]).status == GCINFO_NO_MODULE_HEADER) {
        gcinfo_elf_tables tables = {.eh_frame = fixture_elf_section(&file.elf, ".eh_frame")};
        gcinfo_open_elf(&file.image, (gcinfo_target){file.elf.cpu, GCINFO_SYSTEM_V, GCINFO_NET10},
                        &tables);
    }
    fixture_build_index(&file);
    stackwalk_image image = {&file.image, file.memory};
    if (strcmp(words[2], "functions") == 0) {
        print_functions(&file.image);
    }
    bool is_interrupted = strcmp(words[2], "interrupted") == 0;

    for (uint64_t address; scanf("%" SCNx64, &address) == 1;) {
        gcinfo_function function;
        stackwalk_rule rule;
        gcinfo_error error = gcinfo_find_function(&file.image, address, &function);
        if (!error.status) {
            // A native frame's row is that of the byte before its return address.
            uint64_t pc = address + (!is_interrupted && !function.is_managed);
            error = stackwalk_find_rule(&image, &function, pc, is_interrupted, &rule);
        }
        if (error.status) {
            printf("! %s\n", stackwalk_status_message(error.status));
        } else {
            print_rule(file.image.target.cpu, &rule);
        }
    }
    fixture_close(&file);
    return EXIT_SUCCESS;
}
