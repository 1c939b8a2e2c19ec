// Choices that suit a kernel. To change one, define it for every file that includes this header.

// Several CPUs need RGC_ABI_THREAD_IN_CPU.
#ifndef RGC_ABI_THREAD
#define RGC_ABI_THREAD RGC_ABI_THREAD_IN_VARIABLE
#endif

// 256 KiB of cards, for a heap of up to 128 MiB. A larger one works, with slower minor collections.
#ifndef RGC_CARD_BITS
#define RGC_CARD_BITS 18
#endif
