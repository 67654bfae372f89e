#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

char *buffer_grow(struct buffer *buffer, size_t extra)
{
    if (!buffer->failed && extra < SIZE_MAX / 4) {
        size_t capacity = MAX(buffer->size + extra + 1, MAX(2 * buffer->capacity, 64));
        char *data = realloc(buffer->data, capacity);
        if (data) {
            buffer->data = data;
            buffer->capacity = capacity;
            return data + buffer->size;
        }
    }
    buffer->failed = true;
    error_set("out of memory");
    return nullptr;
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
    char *end = buffer_reserve(buffer, count);
    if (end) {
        memset(end, byte, count);
        buffer->size += count;
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    size_t room = 128;
    for (char *end; (end = buffer_reserve(buffer, room));) {
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(end, room + 1, format, arguments);
        va_end(arguments);
        if (size <= room) {
            buffer->size += size;
            return;
        }
        room = size;
    }
}

char *buffer_text(struct buffer *buffer)
{
    char *end = buffer_reserve(buffer, 0);
    if (!end || buffer_status(buffer) < 0)
        return nullptr;
    *end = '\0';
    return buffer->data;
}

int buffer_status(const struct buffer *buffer)
{
    return buffer->failed ? fail(ENOMEM, "out of memory") : 0;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){};
}
