/* buffer.h: growing bytes, which also serve as a growing list of structs.
 *
 * Start from {}. A failed allocation sticks, so append freely and ask buffer_status once. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
};

char *buffer_grow(struct buffer *buffer, size_t extra);

/* Room for `extra` bytes at the end, or nullptr. The caller adds what it wrote to `size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (extra < buffer->capacity - buffer->size)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): with a capacity there is data */
        return buffer->data + buffer->size;
    return buffer_grow(buffer, extra);
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    char *end = buffer_reserve(buffer, size);
    if (end && size) {
        memcpy(end, data, size);
        buffer->size += size;
    }
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count);
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* The contents with a NUL after them, or nullptr after a failure. The buffer still owns them. */
char *buffer_text(struct buffer *buffer);

/* -ENOMEM if anything was lost. */
int buffer_status(const struct buffer *buffer);

/* Leaves the buffer empty and usable. */
void buffer_free(struct buffer *buffer);
