// The least that stands in for an exception dispatcher: a failed allocation calls a method that
// allocates, and that method then jumps back to catch_failure.
#include <rigel/gc_abi.h>

#include <setjmp.h>

void make_exception(rgc_abi_failure failure);
int catch_failure(void (*method)(void));
void jump_to_catch(void);

static __thread jmp_buf catcher;

#ifdef REPLACES_HOOK
void rgc_host_allocation_failed(rgc_abi_failure failure, void *caller)
{
    rgc_abi_throw_from(caller, make_exception, failure);
}
#endif

int catch_failure(void (*method)(void))
{
    if (setjmp(catcher) != 0) {
        return 1;
    }
    method();
    return 0;
}

void jump_to_catch(void)
{
    longjmp(catcher, 1);
}
