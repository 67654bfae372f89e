/* libarchive.c: libarchive, loaded on first use. */
#include "open/libarchive.h"

#include "base/lazy_library.h"
#include "base/memory.h"

#ifndef SLABFS_LIBARCHIVE
#define SLABFS_LIBARCHIVE "libarchive.so.13"
#endif

#define FUNCTION(name) {"archive_" #name, &libarchive.name},

struct libarchive libarchive;

static const struct lazy_function functions[] = {{"archive_errno", &libarchive.error_number},
                                                 LIBARCHIVE_FUNCTIONS(FUNCTION)};

int libarchive_load(void)
{
    static struct lazy_library library = {SLABFS_LIBARCHIVE, functions, COUNT_OF(functions), {}};
    return lazy_library_load(&library);
}
