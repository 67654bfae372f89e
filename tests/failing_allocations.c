/* failing_allocations.c: preloaded into slabfs, makes chosen allocations fail.
 *
 * With FAIL_NTH=N the Nth fails, and the file "allocation-failed" is made to say that it came to
 * that. With FAIL_WHILE=PATH one in twenty fails while that path exists. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static bool should_fail(void)
{
    static atomic_ulong allocations;
    if (strcmp(program_invocation_short_name, "slabfs") != 0)
        return false;
    int saved_errno = errno;
    unsigned long number = ++allocations;
    const char *nth = getenv("FAIL_NTH");
    const char *path = getenv("FAIL_WHILE");
    bool fails = nth ? number == strtoul(nth, nullptr, 10)
                     : path && (number * 2654435761U >> 16) % 20 == 0 && access(path, F_OK) == 0;
    if (fails && nth)
        close(creat("allocation-failed", 0600));
    errno = fails ? ENOMEM : saved_errno;
    return fails;
}

void *malloc(size_t size)
{
    return should_fail() ? nullptr : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return should_fail() ? nullptr : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return should_fail() ? nullptr : __libc_realloc(ptr, size);
}
