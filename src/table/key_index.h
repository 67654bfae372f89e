/* key_index.h: the hash index from key to row. Packed files store it as it is, so its layout and
 * its hash can never change: see docs/packed-format.md. */
#pragma once

#include "table/keys.h"

#define KEY_INDEX_HASH "XXH3-64"

enum {
    KEY_INDEX_BLOCK = 64 /* bytes; a cache line, if the index is aligned to it */
};

/* Borrows its parts, which may be damaged and may change at any moment. */
struct key_index {
    struct key_parts parts;
    struct key_loader loader; /* optional */
    uint64_t rows, seed, buckets;
};

/* The bytes that the index of so many rows takes. */
size_t key_index_size(uint64_t rows);

/* Indexes the bytes and offsets of `parts` into `memory`. There is at least one offset. */
int key_index_build(struct key_parts parts, void *memory, struct key_index *out);

/* Takes constant time. */
int key_index_open(struct key_parts parts, struct key_loader loader, struct key_index *out);

/* Has the loader, if there is one, fill in this range of a part. */
int key_index_need(const struct key_index *index, const char *data, size_t size);

/* The key of a row that exists. EIO if its offsets make no sense. */
int key_index_key(const struct key_index *index, uint64_t row, struct span *key);

/* As keys_find. Damage is EIO: it passes neither for an unknown key nor for another row. */
int key_index_find(const struct key_index *index, const struct span *wanted, size_t count,
                   uint64_t *rows);
