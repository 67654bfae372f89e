/* settings.h: what the user asked for. Made once, never changed, and shared by reference. */
#pragma once

#include <stddef.h>

struct settings {
    const char *source;     /* as the user wrote it */
    const char *mountpoint; /* canonical; nullptr for a command that mounts nothing */

    /* Canonical directories that links may lead into: SOURCE's, and each --allow-outside. */
    const char **allowed_roots;
    size_t allowed_root_count;

    const char *view; /* a suffix without its dot, or nullptr */
    bool raw;

    /* For tables. nullptr where the command line is silent. */
    const char *format;
    const char *keys; /* a dataset's path, or a file's, relative to `working_directory` */
    const char *vectors;
    const char *unknown;
    const char *working_directory; /* at start; the daemon itself moves to / */

    size_t cache_size;
    unsigned max_open_files;
    double idle_close; /* seconds */
    unsigned threads;  /* 0: the CPUs that the process may use */

    bool force_library_route; /* from SLABFS_ROUTE=library, for tests to compare routes */
};
