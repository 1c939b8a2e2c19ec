// For a module that has the host's pages and no collector.
#include <rigel/gc_config.h>

const char RGC_CHOICES = 0;
