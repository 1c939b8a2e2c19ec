// Loads the consumer as a shared library, and calls it from threads that come and go.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

enum {
    ROUNDS = 3,
    THREADS = 4,
    NUMBERS = 100000
};

static int (*count_digits)(int limit);

static void *count(void *result)
{
    *(int *)result = count_digits(NUMBERS);
    return NULL;
}

static void print_counts_of_new_threads(void)
{
    pthread_t threads[THREADS];
    int counts[THREADS];
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, count, &counts[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("%d\n", counts[i]);
    }
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    if (library == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*runs_on_rigel)(void) = (int (*)(void))dlsym(library, "runs_on_rigel");
    count_digits = (int (*)(int))dlsym(library, "count_digits");
    printf("%d\n", runs_on_rigel());
    for (int round = 0; round < ROUNDS; round++) {
        print_counts_of_new_threads();
    }
    return 0;
}
