// The collector from C++, with a MethodTable made by hand.
#include <rigel/gc_lifetime.h>
#include <rigel/gc_posix.h>

#include <cstdio>

namespace
{

struct number {
    rgc_type type;
    long value;
};

const rgc_method_table number_type = {0, RGC_HEADER_SIZE + sizeof(number)};

rgc_handle *hold(rgc_thread *thread, rgc_handle_kind kind, long value)
{
    auto *made = static_cast<number *>(rgc_new(thread, &number_type));
    made->value = value;
    return rgc_handle_new(thread->heap, kind, made, nullptr);
}

} // namespace

int main()
{
    rgc_config config = {};
    config.poison = true;
    rgc_posix_create(&config);

    rgc_posix_options no_stack_roots = {};
    no_stack_roots.scan = [](void *, const rgc_posix_stack *, stackwalk_visitor, void *) {};
    no_stack_roots.cooperative = true;
    rgc_thread *thread = rgc_posix_attach(&no_stack_roots);

    const rgc_handle *strong = hold(thread, RGC_HANDLE_STRONG, 1000);
    const rgc_handle *weak = hold(thread, RGC_HANDLE_SHORT_WEAK, 1);
    rgc_collect(thread, RGC_FULL);
    std::printf("kept %ld, %s the unreachable one\n",
                static_cast<number *>(rgc_handle_get(strong))->value,
                rgc_handle_get(weak) == nullptr ? "lost" : "and");
}
