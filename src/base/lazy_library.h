/* lazy_library.h: a shared library that is loaded on first use, because it and what it links take
 * longer to load than a small command takes to run. */
#pragma once

#include <stddef.h>

#include "base/work.h"

struct lazy_function {
    const char *name;
    void *pointer; /* the address of the function pointer to set */
};

struct lazy_library {
    const char *soname;
    const struct lazy_function *functions;
    size_t function_count;
    struct once loaded;
};

/* Sets every function pointer, or fails with a cause that names the library. */
int lazy_library_load(struct lazy_library *library);
