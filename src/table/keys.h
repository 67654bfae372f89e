/* keys.h: a table's keys and their hash index, as three flat parts that can be stored. */
#pragma once

#include "array/array.h"
#include "source/file.h"
#include "table/key_list.h"

/* The most keys that can be indexed. Row numbers need no index, and have no limit. */
#define KEYS_LIMIT (UINT64_C(1) << 28)

/* All little-endian. They may lie anywhere, but `slots` is quickest at a multiple of 64 bytes. */
struct key_parts {
    struct span bytes;   /* the keys back to back, in row order */
    struct span offsets; /* rows + 1 uint64: where each key starts in `bytes` */
    struct span slots;   /* the hash index */
    uint64_t duplicates; /* rows whose key an earlier row has */
};

/* Changes whenever stored parts would be read or built differently. */
enum {
    KEYS_LAYOUT_VERSION = 2
};

/* Fills in parts on demand. Their memory never moves, and a range stays once it is there. */
struct key_loader {
    /* Called from any thread before a range of a part is read. */
    int (*need)(void *context, const void *data, size_t size);
    void (*destroy)(void *context);
    void *context;
};

struct keys;

/* Takes over the contents of `list`, also on failure. The same keys always give the same slots. */
int keys_build(struct key_list *list, struct keys **out);
/* Indexes a 1-D array of strings or integers. */
int keys_from_array(struct array *array, struct keys **out);
/* The row numbers, in decimal. Takes constant time and memory. */
int keys_numbered(uint64_t rows, struct keys **out);
/* Uses parts that lie in the mapping of `file`, in constant time. They are not trusted: every
 * access is bounded, and every hit is compared with the key. */
int keys_mapped(struct file *file, struct key_parts parts, struct keys **out);
/* The same for parts that `loader` fills in. Takes over `loader`, also on failure. */
int keys_on_demand(struct key_parts parts, struct key_loader loader, struct keys **out);

struct keys *keys_ref(struct keys *keys);
void keys_unref(struct keys *keys);

uint64_t keys_count(const struct keys *keys);
/* For storing. All empty for row numbers. Parts on demand are whole only after keys_need_all. */
struct key_parts keys_parts(const struct keys *keys);
int keys_need_all(struct keys *keys);

#define KEY_UNKNOWN UINT64_MAX

/* Sets each of `rows` to the first row with that key, or to KEY_UNKNOWN. */
int keys_find(struct keys *keys, const struct span *wanted, size_t count, uint64_t *rows);

/* The keys as a 1-D array of strings. */
int keys_array(struct keys *keys, struct array **out);
