/* map.h: a hash table of links that are embedded in their owners. Start from {}; not locked. */
#pragma once

#include "base/memory.h"

struct map_link {
    struct map_link *next;
    uint64_t hash;
};

struct map {
    struct map_link **buckets;
    struct map_link *only_bucket; /* serves until `buckets` can be allocated */
    size_t mask;
    size_t count;
};

uint64_t map_hash(const void *data, size_t size, uint64_t seed);

/* Cannot fail: without memory to grow, the chains get longer. */
void map_insert(struct map *map, struct map_link *link, uint64_t hash);
void map_remove(struct map *map, struct map_link *link);

/* The links with this hash, one after another; the caller compares the keys. */
struct map_link *map_first(const struct map *map, uint64_t hash);
struct map_link *map_next(const struct map_link *link);

/* Empties the map, handing each link to `release` unless that is nullptr. */
void map_clear(struct map *map, void (*release)(struct map_link *link));
