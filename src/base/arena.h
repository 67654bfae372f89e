/* arena.h: many allocations with one lifetime. Start from {}; safe to share between threads. */
#pragma once

#include <pthread.h>

#include "base/memory.h"
#include "base/span.h"

/* No honest read needs more for its variable-length values; a crafted file could ask for it. */
#define ARENA_LIMIT (4 * GIB)

struct arena {
    pthread_mutex_t lock;
    struct arena_block *newest;
    size_t size; /* bytes handed out */
};

/* Uninitialised and aligned to 8 bytes, or nullptr with the cause recorded. It takes a lock, so
 * allocate once for a batch of values. */
void *arena_allocate(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size); /* adds a NUL */

/* Points `text` at a copy of its bytes, with a NUL after them. */
static inline int arena_keep(struct arena *arena, struct span *text)
{
    text->data = arena_copy(arena, text->data, text->size);
    return text->data ? 0 : -ENOMEM;
}

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);
