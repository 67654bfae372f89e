/* key_index_layout.h: what the reader and the builder of the hash index agree on.
 *
 * It is a header block and then buckets. Every block is seven words and their checksum. A bucket's
 * words are slots, filled from the first; a key that finds its bucket full moves to the next. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "table/key_index.h"

enum {
    SLOTS = 7,
    ROWS_PER_BUCKET = 4,
    ROW_BITS = 40,    /* of a slot, holding row + 1; the rest are the hash's lowest bits */
    MOST_PROBES = 256 /* buckets; chance alone never fills a tenth as many in a row */
};

enum header_word {
    HEADER_SEED,
    HEADER_ROWS,
    HEADER_BUCKETS,
    HEADER_DUPLICATES,
    HEADER_KEY_BYTES
};

struct block {
    uint64_t words[SLOTS];
    uint64_t checksum;
};

/* The block's number is the seed, so that a block in the wrong place is noticed too. */
static inline uint64_t block_checksum(const void *block, uint64_t number)
{
    return XXH3_64bits_withSeed(block, SLOTS * sizeof(uint64_t), number);
}

static inline uint64_t hash_key(const struct key_index *index, struct span key)
{
    return XXH3_64bits_withSeed(key.data, key.size, index->seed);
}

static inline uint64_t home_block(const struct key_index *index, uint64_t hash)
{
    return 1 + (uint64_t)((unsigned __int128)hash * index->buckets >> 64);
}

static inline uint64_t next_block(const struct key_index *index, uint64_t number)
{
    return number == index->buckets ? 1 : number + 1;
}

static inline bool slot_has_tag(uint64_t slot, uint64_t hash)
{
    return (slot ^ hash << ROW_BITS) >> ROW_BITS == 0;
}

static inline uint64_t slot_row(uint64_t slot)
{
    return (slot & ((UINT64_C(1) << ROW_BITS) - 1)) - 1;
}

/* For a slot with the tag of `wanted`: 1 if it has that key, 0 if another, or a failure. */
int key_index_slot_holds(const struct key_index *index, uint64_t slot, struct span wanted);
