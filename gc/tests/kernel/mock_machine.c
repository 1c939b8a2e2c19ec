#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): the C library's own switch
#include "mock_machine.h"

#include <asm/prctl.h>
#include <check.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): ILC and the linker name these
extern const char __ReadyToRunHeader[], __start___managedcode[], __stop___managedcode[];
extern const char __ehdr_start[], etext[], eh_frame_start[], eh_frame_end[];
uintptr_t __security_cookie = 1;
// NOLINTEND(bugprone-reserved-identifier)

void RhpFallbackFailFast(void);

mock_machine machine;
rgc_kernel_thread boot_thread;

void set_up_machine(void)
{
    machine = (mock_machine){.has_interrupts = true};
    ck_assert_int_eq(syscall(SYS_arch_prctl, ARCH_SET_GS, machine.per_cpu), 0);
}

rgc_kernel_config plain_config(void)
{
    return (rgc_kernel_config){
        .sections = {.module_header = __ReadyToRunHeader,
                     .managed_code = {__start___managedcode, __stop___managedcode},
                     .text = {__ehdr_start, etext},
                     .eh_frame = {eh_frame_start, eh_frame_end},
                     .eh_table = {__ehdr_start, etext}}};
}

const char *try_to_start(const rgc_kernel_config *config)
{
    pthread_attr_t attributes;
    void *stack = NULL;
    size_t size = 0;
    ck_assert_int_eq(pthread_getattr_np(pthread_self(), &attributes), 0);
    pthread_attr_getstack(&attributes, &stack, &size);
    pthread_attr_destroy(&attributes);
    return rgc_kernel_start(config, &boot_thread, stack, size);
}

void start_kernel(const rgc_kernel_config *config)
{
    ck_assert_pstr_eq(try_to_start(config), NULL);
}

const char *panic_of(void (*function)(void))
{
    jmp_buf landing;
    machine.on_panic = &landing;
    if (setjmp(landing) == 0) {
        function();
        ck_abort_msg("there was no panic");
    }
    machine.on_panic = NULL;
    return machine.panic_message;
}

rgc_statistics statistics_now(void)
{
    rgc_statistics statistics;
    rgc_get_statistics(rgc_abi_thread(), &statistics);
    return statistics;
}

rgc_kernel_scans scans_now(void)
{
    rgc_kernel_scans scans;
    rgc_kernel_get_scans(&scans);
    return scans;
}

// --- Hooks

void *rgc_host_acquire_pages(void *host, size_t size, size_t alignment)
{
    (void)host;
    if (machine.on_acquire != NULL) {
        machine.on_acquire();
    }
    if (machine.refuses_pages) {
        return NULL;
    }
    machine.held_bytes += size;
    return memset(aligned_alloc(alignment, size), 0, size);
}

void rgc_host_release_pages(void *host, void *pages, size_t size)
{
    (void)host;
    machine.held_bytes -= size;
    free(pages);
}

bool rgc_host_mask_interrupts(void *host)
{
    (void)host;
    bool had_interrupts = machine.has_interrupts;
    machine.has_interrupts = false;
    return had_interrupts;
}

void rgc_host_unmask_interrupts(void *host)
{
    (void)host;
    machine.has_interrupts = true;
}

void rgc_host_interrupt_cpus(void *host)
{
    (void)host;
}

void rgc_host_yield(void *host)
{
    (void)host;
    ck_assert(machine.has_interrupts);
    machine.yields++;
    if (machine.on_yield != NULL) {
        machine.on_yield();
    }
}

uint64_t rgc_host_nanoseconds(void *host)
{
    (void)host;
    machine.now += MOCK_CLOCK_STEP;
    return machine.has_no_clock ? 0 : machine.now;
}

void rgc_host_panic(void *host, const char *message, const void *address)
{
    (void)host, (void)address;
    ck_assert_msg(machine.on_panic != NULL, "panic: %s", message);
    machine.panic_message = message;
    longjmp(*machine.on_panic, 1);
}

void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller)
{
    if (machine.on_failure != NULL) {
        machine.on_failure(failure, caller);
    }
    rgc_kernel_throw_from(caller, throw_greedily, failure);
}

void RhpFallbackFailFast(void)
{
    rgc_host_panic(NULL, "managed code failed fast", NULL);
}
