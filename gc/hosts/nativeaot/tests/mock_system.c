// Preloaded, this shows a process the files under $MOCK_ROOT in place of the system's own, and a
// cgroup file system of version 2.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): the C library's own switch
#include <dlfcn.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

typedef FILE *(*file_opener)(const char *path, const char *mode);
typedef int (*file_system_reader)(const char *path, struct statfs64 *about);

FILE *open_mock(const char *path, const char *mode) __asm__("fopen64");
int describe_mock(const char *path, struct statfs64 *about) __asm__("statfs64");

FILE *open_mock(const char *path, const char *mode)
{
    file_opener open_file = (file_opener)dlsym(RTLD_NEXT, "fopen64");
    char mock[PATH_MAX];
    snprintf(mock, sizeof mock, "%s%s", getenv("MOCK_ROOT"), path);
    FILE *file = open_file(mock, mode);
    return file != NULL ? file : open_file(path, mode);
}

int describe_mock(const char *path, struct statfs64 *about)
{
    if (strcmp(path, "/sys/fs/cgroup") == 0) {
        about->f_type = CGROUP2_SUPER_MAGIC;
        return 0;
    }
    return ((file_system_reader)dlsym(RTLD_NEXT, "statfs64"))(path, about);
}
