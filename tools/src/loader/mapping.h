// Files in memory. One that cannot be read ends the program with a message.
#ifndef TOOL_MAPPING_H
#define TOOL_MAPPING_H

#include <rigel/gcinfo_base.h>

// Maps a file privately, so that it can be relocated in place. A zero byte follows its end.
gcinfo_bytes map_file(const char *path, uint64_t largest_size);

// Returns the number of bytes read, which is zero for anything but a file that can be read.
size_t read_file_start(const char *path, void *buffer, size_t size);

// Whether two paths name one file that exists.
bool is_same_file(const char *first, const char *second);

// Gives back the memory that reading a mapped file has taken. It must not have been written to.
void release_file(gcinfo_bytes contents);

#endif
