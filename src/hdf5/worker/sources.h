/* sources.h: the files that the daemon has handed over, and the objects kept open in them. */
#pragma once

#include <sys/queue.h>

#include "base/arena.h"
#include "base/map.h"
#include "hdf5/worker/library.h"

struct source {
    TAILQ_ENTRY(source) by_age;
    uint64_t serial;
    int descriptor;
    uint64_t size;
    hid_t file;            /* invalid until needed, and again once it has not been for a while */
    uint64_t root_address; /* 0 until known */
    uint64_t base;
    bool knows_base, has_usual_sizes;

    /* For references.c. */
    struct map paths;
    struct arena path_memory;
    bool has_paths, has_all_paths;
};

/* An object that stays open between requests. */
struct kept {
    TAILQ_ENTRY(kept) by_age;
    struct source *source;
    uint64_t address;
    hid_t object;
    struct type *type; /* of a dataset that is ready for reading, else nullptr */
    uint64_t chunk_size, cache_size;
};

/* Takes over `descriptor`. */
int sources_add(uint64_t serial, int descriptor);
/* Borrows a source whose file is open, until the request ends. */
int sources_use(uint64_t serial, struct source **out);
void sources_remove(uint64_t serial);
void sources_remove_all(void);
/* Closes the least recently used files and objects past the limits. Only between requests. */
void sources_trim(void);
/* The descriptor stays, so the next use opens the file again. */
void source_close_file(struct source *source);

/* 0 if the root is damaged. */
uint64_t source_root_address(struct source *source);

/* The offset in the file from which its addresses count. False if it cannot be had, or if addresses
 * and lengths do not take 8 bytes, as they must where we read the format ourselves. */
bool source_base(struct source *source, uint64_t *base);

/* `access` is a dataset access list, or H5P_DEFAULT for any object. */
int source_open_object(struct source *source, uint64_t address, hid_t access, hid_t *object);
void source_close_object(hid_t object); /* accepts an invalid one */

/* Borrows an object until the request ends. */
int source_keep(struct source *source, uint64_t address, struct kept **out);
void source_drop(struct kept *kept);
