/* span.h: borrowed bytes, which may hold NUL and need not be UTF-8. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *data;
    size_t size;
};

/* Arguments for "%.*s". */
#define SPAN_ARGS(span) (int)((span).size < 300 ? (span).size : 300), (span).size ? (span).data : ""

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    size_t size = strlen(prefix);
    return span.size >= size && span_is((struct span){span.data, size}, prefix);
}

static inline bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span.size >= size && span_is((struct span){span.data + span.size - size, size}, suffix);
}

/* Takes the text before the next `separator` off `rest`, whose data is nullptr after the last. */
static inline bool span_next_part(struct span *rest, char separator, struct span *part)
{
    if (!rest->data)
        return false;
    const char *end = (const char *)memchr(rest->data, separator, rest->size);
    *part = (struct span){rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = end ? (struct span){end + 1, rest->size - part->size - 1} : (struct span){nullptr, 0};
    return true;
}

/* True if `text` spells a number below `limit` in the one usual way: no sign, no leading zero. */
static inline bool span_to_index(struct span text, uint64_t limit, uint64_t *index)
{
    *index = 0;
    /* Not <stdckdint.h>, since C++ includes this too. */
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9' || __builtin_mul_overflow(*index, 10, index) ||
            __builtin_add_overflow(*index, text.data[i] - '0', index))
            return false;
    return text.size && (text.data[0] != '0' || text.size == 1) && *index < limit;
}
