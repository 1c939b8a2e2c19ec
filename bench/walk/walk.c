// Times one scan by each walker whenever the stock collector marks the benchmark's thread. No stack
// is timed twice, since a second walk would find the branch predictor trained.
#include "root_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_SCANS = 8192,
    BUFFER_CAPACITY = 256,
    // One scan in this many comes first and is not counted.
    WARM_UP_SHARE = 4,
    // A longer walk may be preempted, and a shorter one is too short for the clock of CPU time.
    LONGEST_WALL_CLOCK_WALK = 1000,
    NANOSECONDS = 1000000000,
};

typedef enum walk_form {
    FORM_CALLBACK,
    FORM_BUFFER,
    FORM_EMPTY_CACHE,
    FORM_NO_CACHE,
} walk_form;

// For Program.cs.
void bench_open(void);
void bench_start_case(walk_form form, int scans);
int bench_wants_more(void);
void bench_report(const char *name);

static struct {
    void *thread;
    walk_form form;
    int scans;
    int done; // negative while warming up
    clockid_t clock;
    uint64_t frames;
    uint64_t roots;
    stackwalk_walker walker;
    uint8_t cache[STACKWALK_CACHE_SIZE];
    // For each frame, in nanoseconds.
    double our_times[MOST_SCANS];
    double stock_times[MOST_SCANS];
} bench;

static void reset_walker(void)
{
    stackwalk_config config = {
        .images = &process.image, .image_count = 1, .has_transition_frames = true};
    void *cache = bench.form == FORM_NO_CACHE ? NULL : bench.cache;
    if (stackwalk_init(&bench.walker, &config, cache, sizeof bench.cache).status) {
        process_fail("the walker was refused");
    }
}

void bench_open(void)
{
    process_open();
}

void bench_start_case(walk_form form, int scans)
{
    bench.thread = process_current_thread();
    bench.form = form;
    bench.scans = scans < MOST_SCANS ? scans : MOST_SCANS;
    bench.done = -scans / WARM_UP_SHARE;
    bench.clock = CLOCK_MONOTONIC;
    bench.frames = bench.roots = 0;
    reset_walker();
}

int bench_wants_more(void)
{
    return bench.done < bench.scans;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(bench.clock, &time);
    return (double)time.tv_sec * NANOSECONDS + (double)time.tv_nsec;
}

// Less the time that reading the clock takes.
static double time_since(double start)
{
    double end = now();
    return end - start - (now() - end);
}

static void count_our_root(void *count, void **slot, uint32_t flags)
{
    (void)slot;
    (void)flags;
    ++*(uint64_t *)count;
}

static void count_stock_root(void **slot, scan_context *context, uint32_t flags)
{
    count_our_root(&context->rest[0], slot, flags);
}

static double time_stock_walk(void)
{
    scan_context context = {.thread = bench.thread, .is_marking = true};
    now();
    double start = now();
    stock_scan_thread(bench.thread, count_stock_root, &context);
    return time_since(start);
}

static double time_our_walk(stackwalk_result *result, uint64_t *root_count)
{
    static stackwalk_root buffer[BUFFER_CAPACITY];
    if (bench.form == FORM_EMPTY_CACHE) {
        reset_walker();
    }
    stackwalk_walk walk;
    now();
    double start = now();
    process_begin_walk(&walk, &bench.walker, bench.thread);
    if (bench.form == FORM_BUFFER) {
        for (size_t count; (count = stackwalk_fill(&walk, buffer, BUFFER_CAPACITY)) > 0;) {
            *root_count += count;
        }
    } else {
        stackwalk_scan(&walk, count_our_root, root_count);
    }
    double time = time_since(start);
    *result = walk.result;
    return time;
}

static void check_roots(uint64_t timed_count)
{
    static root_list ours;
    static root_list normalised;
    static root_list stock;
    stackwalk_walk walk;
    gather_stock_roots(&stock, bench.thread);
    process_begin_walk(&walk, &bench.walker, bench.thread);
    gather_our_roots(&ours, &walk, bench.form == FORM_BUFFER ? BUFFER_CAPACITY : 0);
    normalise_roots(&normalised, &ours, bench.thread);
    if (ours.count != timed_count || !root_lists_equal(&normalised, &stock)) {
        process_fail("our roots and the stock walk's differ");
    }
}

// The walkers take turns to go first.
static void measure_scan(void)
{
    stackwalk_result result;
    uint64_t root_count = 0;
    bool is_stock_first = bench.done % 2 != 0;
    double stock_time = is_stock_first ? time_stock_walk() : 0;
    double our_time = time_our_walk(&result, &root_count);
    stock_time = is_stock_first ? stock_time : time_stock_walk();
    check_roots(root_count);

    uint64_t frames = result.precise_frames;
    bench.clock = frames > LONGEST_WALL_CLOCK_WALK ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    if (bench.done >= 0) {
        bench.our_times[bench.done] = our_time / (double)frames;
        bench.stock_times[bench.done] = stock_time / (double)frames;
        bench.frames += frames;
        bench.roots += root_count;
    }
    bench.done++;
}

void scan_thread(void *thread, stock_visitor visit, scan_context *context)
{
    if (thread == bench.thread && context->is_marking && bench_wants_more()) {
        measure_scan();
    }
    stock_scan_thread(thread, visit, context);
}

static int order_times(const void *first, const void *second)
{
    double left = *(const double *)first;
    double right = *(const double *)second;
    return (left > right) - (left < right);
}

static double median(double *times)
{
    qsort(times, (size_t)bench.scans, sizeof *times, order_times);
    return times[bench.scans / 2];
}

void bench_report(const char *name)
{
    double ours = median(bench.our_times);
    double stock = median(bench.stock_times);
    printf("{\"case\":\"%s\",\"peer\":\"stock\",\"frames\":%lu,\"roots_per_frame\":%.2f,"
           "\"peer_ns\":%.2f,\"ns\":%.2f,\"speedup\":%.2f}\n",
           name, bench.frames / (uint64_t)bench.scans, (double)bench.roots / (double)bench.frames,
           stock, ours, stock / ours);
    fflush(stdout);
}
