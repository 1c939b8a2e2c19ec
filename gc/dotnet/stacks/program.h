// The tables and the walker of the ELF program that the collector is linked into, for the hosts
// that run in a process. A kernel's ELF header is not loaded, so it names its sections itself.
#ifndef RIGEL_GC_DOTNET_PROGRAM_H
#define RIGEL_GC_DOTNET_PROGRAM_H

#include <rigel/gc_abi.h>
#include <rigel/stackwalk_program.h>

extern RGC_ABI_HIDDEN stackwalk_program rgc_dotnet_program;

// Both return null, or else what failed. The first fills in all but the walker.
RGC_ABI_HIDDEN const char *rgc_dotnet_open_program(void);

// The images of `config` are ignored. This touches the pages of the frame cache.
RGC_ABI_HIDDEN const char *rgc_dotnet_start_walker(stackwalk_config config);

// The program's ReadyToRun header.
RGC_ABI_HIDDEN const void *rgc_dotnet_module(void);

#endif
