#include "base/arena.h"

#include <string.h>

struct arena_block {
    struct arena_block *older;
    size_t used, capacity;
    alignas(16) char data[];
};

static struct arena_block *block_with_room(struct arena *arena, size_t size)
{
    struct arena_block *newest = arena->newest;
    if (newest && size <= newest->capacity - newest->used)
        return newest;

    size_t usual = MIN(arena->size, 64 * KIB);
    size_t capacity = MAX(size, usual);
    struct arena_block *block = allocate_uninitialised(1, sizeof *block + capacity);
    if (!block)
        return nullptr;
    /* A block that is full at once goes behind the newest, which may still have room. */
    struct arena_block **place = newest && size > usual ? &newest->older : &arena->newest;
    *block = (struct arena_block){.older = *place, .capacity = capacity};
    *place = block;
    return block;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    void *memory = nullptr;
    pthread_mutex_lock(&arena->lock);
    if (size > ARENA_LIMIT - arena->size) {
        error_set("one read needs more than %zu GiB for its values", ARENA_LIMIT / GIB);
    } else {
        size = roundup(size, 8);
        struct arena_block *block = block_with_room(arena, size);
        if (block) {
            memory = block->data + block->used;
            block->used += size;
            arena->size += size;
        }
    }
    pthread_mutex_unlock(&arena->lock);
    return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    if (!copy)
        return nullptr;
    if (size)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    arena->size = 0;
}
