// Files in memory. One that cannot be read ends the program with a message.
#ifndef TOOL_MAPPING_H
#define TOOL_MAPPING_H

#include <rigel/gcinfo_base.h>

// Maps a file privately, so that it can be relocated in place. A zero byte follows its end.
gcinfo_bytes map_file(const char *path);

// Gives back the memory that reading a mapped file has taken. It must not have been written to.
void release_file(gcinfo_bytes contents);

#endif
