// Runs Program.cs on the collector and the walker, in a process with no .NET runtime.
#include <rigel/gc_managed.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int64_t sum_of_kept_list(void);

int main(void)
{
    const char *failure = rgc_managed_start(&(rgc_config){.limit = 16 << 20, .poison = true});
    if (failure != NULL) {
        fprintf(stderr, "%s\n", failure);
        return EXIT_FAILURE;
    }
    int64_t sum = sum_of_kept_list();
    stackwalk_result walks = rgc_managed_walks();
    printf("sum %" PRId64 ", with %" PRIu64 " conservative words in %" PRIu64 " frames\n", sum,
           walks.conservative_words, walks.precise_frames + walks.conservative_frames);
    return EXIT_SUCCESS;
}
