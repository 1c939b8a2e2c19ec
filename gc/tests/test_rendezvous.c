// A kernel thread's side of a collection, with this file as its CPU. The other CPU, which collects,
// acts whenever this one spins.
#include "../hosts/kernel/cpu.h"
#include "../hosts/kernel/state.h"

#include <testing.h>

extern RGC_ABI_HIDDEN const char rgc_kernel_trampoline[];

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

rgc_thread *rgc_abi_thread(void)
{
    return &stopped.allocator;
}

uintptr_t rgc_host_enter_critical(void *host)
{
    (void)host;
    return 0;
}

void rgc_host_leave_critical(void *host, uintptr_t entered)
{
    (void)host, (void)entered;
}

bool rgc_host_mask_interrupts(void *host)
{
    (void)host;
    return false;
}

void rgc_host_unmask_interrupts(void *host)
{
    (void)host;
    ck_abort_msg("interrupts were masked to begin with");
}

void rgc_host_yield(void *host)
{
    (void)host;
    ck_abort_msg("a thread yielded with interrupts masked");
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

// The hijacked return is that of an older frame, or that of the entry point itself.
START_TEST(a_throw_sees_no_trampoline)
{
    const uint64_t trampoline = (uintptr_t)rgc_kernel_trampoline;
    const uint64_t true_return = 0x1000;
    const uint64_t thrower = 0x2000;
    bool is_tail_call = _i != 0;
    uint64_t place = trampoline;
    stopped.hijack = (stackwalk_hijack_state){
        .place = &place, .return_address = true_return, .trampoline = trampoline};
    saved.pc = is_tail_call ? trampoline : thrower;
    rgc_kernel_unhijack_caller(&saved);
    ck_assert_uint_eq(place, true_return);
    ck_assert_uint_eq(saved.pc, is_tail_call ? true_return : thrower);
}
END_TEST

START_TEST(a_backtrace_sees_no_trampoline)
{
    const uint64_t true_return = 0x1000;
    uint64_t place = (uintptr_t)rgc_kernel_trampoline;
    stopped.hijack = (stackwalk_hijack_state){
        .place = &place, .return_address = true_return, .trampoline = place};
    rgc_kernel_unhijack();
    ck_assert_uint_eq(place, true_return);
}
END_TEST

const char RGC_CHOICES = 0; // the collector is not linked

Suite *test_suite(void)
{
    Suite *suite = suite_create("kernel host");
    TCase *tests = test_case(suite, "rendezvous");
    tcase_add_loop_test(tests, an_interrupted_thread_resumes_only_after_the_collection, 0, 3);
    tcase_add_loop_test(tests, a_throw_sees_no_trampoline, 0, 2);
    tcase_add_test(tests, a_backtrace_sees_no_trampoline);
    return suite;
}
