// The kernel host's side of a stopped world, with this file as its CPU. The other CPU, which
// collects, acts whenever this one spins.
#include "../hosts/kernel/kernel.h"

#include <testing.h>

rgc_kernel_state rgc_kernel;
const char rgc_kernel_trampoline[1];

static rgc_kernel_thread stopped;
static stackwalk_registers saved;
static int spins_left;
static bool is_running;

void rgc_kernel_relax(void)
{
    // The collector finds the thread's roots through this.
    ck_assert_ptr_eq(stopped.interrupted, &saved);
    RhpTrapThreads = --spins_left > 0 ? RGC_WORLD_STOPPED : 0;
}

void rgc_kernel_set_current(rgc_kernel_thread *thread)
{
    ck_assert_uint_eq(RhpTrapThreads, 0);
    is_running = thread == &stopped;
}

START_TEST(an_interrupted_thread_resumes_only_after_the_collection)
{
    stopped.interrupted = &saved;
    spins_left = _i;
    RhpTrapThreads = spins_left > 0 ? RGC_WORLD_STOPPED : 0;
    rgc_kernel_resume(&stopped);
    ck_assert(is_running && spins_left == 0);
    ck_assert_ptr_null(stopped.interrupted);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("kernel host");
    tcase_add_loop_test(test_case(suite, "rendezvous"),
                        an_interrupted_thread_resumes_only_after_the_collection, 0, 3);
    return suite;
}
