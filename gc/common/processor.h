// What the collector supposes of the processor's cache. A wrong guess costs only time.
#ifndef RIGEL_GC_PROCESSOR_H
#define RIGEL_GC_PROCESSOR_H

// Without this, x64 compilers fetch only to read. Processors that lack the instruction ignore it.
#ifdef __x86_64__
#define RGC_PREFETCHES_TO_WRITE __attribute__((target("prfchw")))
#else
#define RGC_PREFETCHES_TO_WRITE
#endif

enum {
    RGC_CACHE_LINE_SIZE = 64
};

#endif
