#include "state.h"

rgc_kernel_state rgc_kernel;
uint32_t RhpTrapThreads;
