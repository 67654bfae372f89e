/* window.c: refills the buffer when a reader moves past it. */
#include "formats/window.h"

#include <sys/mman.h>

#include "base/work.h"

#define USUAL_READ (256 * KIB)
#define READ_PAST_HORIZON (8 * KIB)
#define MAPPED_STEP (8 * MIB) /* a multiple of any size of page */

static uint64_t left_in_file(const struct window *window, uint64_t offset)
{
    uint64_t size = (uint64_t)window->file->stat.st_size;
    return size - MIN(offset, size);
}

static struct span held_from(const struct window *window, uint64_t offset)
{
    if (offset < window->offset || offset - window->offset >= window->held.size)
        return (struct span){"", 0};
    size_t skipped = offset - window->offset;
    return (struct span){window->held.data + skipped, window->held.size - skipped};
}

static void let_go(struct window *window)
{
    if (window->mapping && window->held.size)
        (void)madvise((void *)window->held.data, window->held.size, MADV_DONTNEED);
    window->held.size = 0;
}

void window_prefer_mapping(struct window *window)
{
    /* A file that cannot be mapped is copied. */
    (void)file_map(window->file, &window->mapping);
}

static void move_in_mapping(struct window *window, uint64_t offset, size_t least)
{
    window->offset = offset - offset % MAPPED_STEP;
    size_t size = divide_up(offset - window->offset + least, MAPPED_STEP) * MAPPED_STEP;
    window->held = (struct span){window->mapping + window->offset,
                                 MIN(size, left_in_file(window, window->offset))};
}

static int refill(struct window *window, uint64_t offset, size_t least)
{
    TRY(work_check());
    let_go(window);
    if (window->mapping) {
        move_in_mapping(window, offset, least);
        return 0;
    }
    uint64_t size = USUAL_READ;
    if (window->horizon)
        size = offset + least > window->horizon ? READ_PAST_HORIZON
                                                : MIN(size, window->horizon - offset);
    size = MIN(MAX(size, least), left_in_file(window, offset));
    if (size > window->capacity) {
        window_free(window);
        window->copy = allocate_uninitialised(size, 1);
        if (!window->copy)
            return -ENOMEM;
        window->capacity = size;
    }
    TRY(file_read(window->file, offset, size, window->copy));
    window->offset = offset;
    window->held = (struct span){window->copy, size};
    return 0;
}

int window_at(struct window *window, uint64_t offset, size_t size, struct span *out)
{
    size = MIN(size, left_in_file(window, offset));
    if (held_from(window, offset).size < size)
        TRY(refill(window, offset, size));
    *out = (struct span){held_from(window, offset).data, size};
    return 0;
}

int window_until(struct window *window, uint64_t offset, char delimiter, size_t limit,
                 struct span *out)
{
    for (;;) {
        struct span held = held_from(window, offset);
        const char *found = memchr(held.data, delimiter, held.size);
        *out = (struct span){held.data, found ? (size_t)(found - held.data) : held.size};
        if (out->size > limit)
            return -E2BIG;
        if (found || held.size == left_in_file(window, offset))
            return 0;
        TRY(refill(window, offset, MIN(2 * held.size, limit) + 1));
    }
}

void window_free(struct window *window)
{
    let_go(window);
    free(window->copy);
    window->copy = nullptr;
    window->capacity = 0;
}
