// Choices that suit WebAssembly. To change one, define it for every file that includes this header.

#ifndef RGC_OBJECTS
#define RGC_OBJECTS RGC_OBJECTS_TYPE_ID
#endif
#ifndef RGC_THREADS
#define RGC_THREADS 0
#endif

// 512 KiB of cards, for a heap of up to 256 MiB. A larger one works, with slower minor collections.
#ifndef RGC_CARD_BITS
#define RGC_CARD_BITS 19
#endif

// A directory for 4 GiB.
#ifndef RGC_DIRECTORY_BITS
#define RGC_DIRECTORY_BITS 11
#endif
