#include "base/map.h"

#include <xxhash.h>

uint64_t map_hash(const void *data, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, size, seed);
}

static struct map_link **bucket_of(struct map *map, uint64_t hash)
{
    return map->buckets ? &map->buckets[hash & map->mask] : &map->only_bucket;
}

static void push(struct map *map, struct map_link *link)
{
    struct map_link **bucket = bucket_of(map, link->hash);
    link->next = *bucket;
    *bucket = link;
}

static void resize(struct map *map, size_t bucket_count)
{
    struct map resized = {calloc(bucket_count, sizeof(void *)), nullptr, bucket_count - 1,
                          map->count};
    if (!resized.buckets)
        return;
    for (size_t i = 0; i <= map->mask; i++) {
        for (struct map_link *link = *bucket_of(map, i), *next; link; link = next) {
            next = link->next;
            push(&resized, link);
        }
    }
    free(map->buckets);
    *map = resized;
}

void map_insert(struct map *map, struct map_link *link, uint64_t hash)
{
    if (map->count > map->mask + 3)
        resize(map, 4 * (map->mask + 1));
    link->hash = hash;
    push(map, link);
    map->count++;
}

void map_remove(struct map *map, struct map_link *link)
{
    struct map_link **place = bucket_of(map, link->hash);
    while (*place != link)
        place = &(*place)->next;
    *place = link->next;
    if (--map->count < map->mask / 32)
        resize(map, (map->mask + 1) / 4);
}

static struct map_link *skip_to(struct map_link *link, uint64_t hash)
{
    while (link && link->hash != hash)
        link = link->next;
    return link;
}

struct map_link *map_first(const struct map *map, uint64_t hash)
{
    return skip_to(map->buckets ? map->buckets[hash & map->mask] : map->only_bucket, hash);
}

struct map_link *map_next(const struct map_link *link)
{
    return skip_to(link->next, link->hash);
}

void map_clear(struct map *map, void (*release)(struct map_link *link))
{
    for (size_t i = 0; release && i <= map->mask; i++) {
        for (struct map_link *link = *bucket_of(map, i), *next; link; link = next) {
            next = link->next;
            release(link);
        }
    }
    free(map->buckets);
    *map = (struct map){};
}
