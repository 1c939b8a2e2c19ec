// What the runtime, a trace and the log are told of each collection.
#ifndef RIGEL_GC_NATIVEAOT_EVENTS_H
#define RIGEL_GC_NATIVEAOT_EVENTS_H

#include <rigel/gc.h>

// For rgc_config.on_event.
void aot_on_event(void *host, const rgc_event *event);

// Whenever the world is about to run again. The runtime expects to hear that a collection has
// ended while its threads are still stopped, which is before RGC_EVENT_END.
void aot_before_restart(void);

#endif
