/* value.h: loads elements from memory as C values. */
#pragma once

#include "array/dtype.h"

/* Of an INT, UINT, BOOL or ENUM: sign-extended if signed, so cast to int64_t for those. */
uint64_t value_integer(const struct dtype *type, const void *element);

/* Of a CHARS without its padding, or the span of a STRING or SEQUENCE. */
static inline struct span value_span(const struct dtype *type, const void *element)
{
    struct span span = {element, type->size};
    if (type->kind != DTYPE_CHARS) {
        memcpy(&span, element, sizeof span);
        return span;
    }
    for (uint64_t last; span.size >= sizeof last; span.size -= sizeof last) {
        memcpy(&last, span.data + span.size - sizeof last, sizeof last);
        if (last)
            return (struct span){span.data, span.size - (size_t)__builtin_clzll(last) / 8};
    }
    while (span.size > 0 && span.data[span.size - 1] == '\0')
        span.size--;
    return span;
}

/* Convert `count` elements of any real, BOOL or ENUM type, as a C cast would. */
void values_to_double(const struct dtype *type, const void *elements, size_t count, double *out);
void values_to_float(const struct dtype *type, const void *elements, size_t count, float *out);
/* The same for integers alone, as value_integer gives them. */
void values_to_integer(const struct dtype *type, const void *elements, size_t count, uint64_t *out);

/* Reverses the bytes of each of `count` items of `size` bytes, in place. */
void values_swap_bytes(void *items, size_t count, size_t size);
