#include "loader/mapping.h"

#include "support/input_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

gcinfo_bytes map_file(const char *path, uint64_t largest_size)
{
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        report_fatal("%s", strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        report_fatal("%s", S_ISDIR(status.st_mode) ? strerror(EISDIR) : "not a regular file");
    }
    if (status.st_size == 0) {
        report_fatal("the file is empty");
    }
    require_at_most((uint64_t)status.st_size, largest_size, "bytes");
    size_t size = (size_t)status.st_size;
    int access = PROT_READ | PROT_WRITE;
    int flags = MAP_PRIVATE | MAP_NORESERVE;
    void *room = mmap(NULL, size + 1, access, flags | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED || mmap(room, size, access, flags | MAP_FIXED, descriptor, 0) != room) {
        report_fatal("%s", strerror(errno));
    }
    close(descriptor);
    return (gcinfo_bytes){room, size, 0};
}

size_t read_file_start(const char *path, void *buffer, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return 0;
    }
    ssize_t count = pread(descriptor, buffer, size, 0);
    close(descriptor);
    return count > 0 ? (size_t)count : 0;
}

bool is_same_file(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

void release_file(gcinfo_bytes contents)
{
    madvise((void *)contents.data, contents.size, MADV_DONTNEED);
}
