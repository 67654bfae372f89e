/* window.h: reads through a file with one buffer that stays in the processor's cache.
 *
 * Copying is as fast as faulting a mapping in, and leaves nothing resident. Start from
 * {.file = FILE}. A span is valid until the next call. */
#pragma once

#include "base/span.h"
#include "source/file.h"

struct window {
    struct file *file; /* borrowed */
    uint64_t horizon;  /* unless 0, the reader expects to want nothing past this offset */
    struct span held;
    uint64_t offset; /* of `held` */
    char *copy;
    size_t capacity;
    const char *mapping; /* of the whole file, if that stands in for the copy */
};

/* For a reader that skips most of the bytes, and calls file_verify when it is done. */
void window_prefer_mapping(struct window *window);

/* The `size` bytes at `offset`, or fewer at the end of the file. */
int window_at(struct window *window, uint64_t offset, size_t size, struct span *out);

/* The bytes from `offset` up to the next `delimiter` or the end of the file. If there are more than
 * `limit`, it returns -E2BIG, and the caller says what was too long. */
int window_until(struct window *window, uint64_t offset, char delimiter, size_t limit,
                 struct span *out);

/* Hints that the reader will soon want the byte at `offset`. */
static inline void window_prefetch(const struct window *window, uint64_t offset)
{
    if (offset - window->offset < window->held.size)
        __builtin_prefetch(window->held.data + (offset - window->offset));
}

void window_free(struct window *window);
