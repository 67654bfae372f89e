/* numeral.h: elements that are plain numbers as text, a run at a time. */
#pragma once

#include "array/dtype.h"
#include "base/buffer.h"
#include "base/number.h"
#include "view/digit_batch.h"

/* How one type of number is written. */
struct numeral {
    size_t size;  /* of an element */
    size_t width; /* of its longest text */
    /* Writes within NUMBER_ROOM and returns the end. */
    char *(*print)(char *out, const void *element);
    /* Optional, where it is quicker than printing. */
    size_t (*measure)(const void *element);
    /* Optional: loads elements that are `stride` bytes apart, for a digit batch. */
    void (*gather)(const char *elements, size_t stride, size_t count, int32_t *out);
};

/* Of an INT, UINT, FLOAT, BFLOAT or BOOL; nullptr for any other type. */
const struct numeral *numeral_of(const struct dtype *type);

/* How the numbers of a run are set out. Each is followed by `separator`, except that one which
 * ends a line is followed by a newline, or in JSON by "],[". */
struct numeral_run {
    char separator;
    bool is_json;      /* NaN and the infinities are null */
    size_t width;      /* right-aligned in this many bytes, unless 0 */
    uint64_t per_line; /* 0 if no line ends */
    uint64_t column;   /* of the first number */
};

void numeral_append(struct buffer *out, const struct numeral *numeral, const void *elements,
                    size_t count, const struct numeral_run *run);

/* What numeral_append would add with no `width`, for elements that are `stride` bytes apart. */
uint64_t numeral_measure(const struct numeral *numeral, const void *elements, size_t stride,
                         size_t count, bool is_json);

/* For numbers that stand among other text, as a record's do. */

/* Spells what it quickly can of at most DIGIT_BATCH elements. */
void numeral_fill(struct digit_batch *batch, const struct numeral *numeral, const char *elements,
                  size_t stride, size_t count);

/* Writes one element as `run` would, with nothing after it and within NUMBER_ROOM. */
char *numeral_print(char *out, const struct numeral *numeral, const char *element,
                    const struct numeral_run *run);

/* The same for an element whose size in `batch` is not 0. */
static inline char *numeral_copy(char *out, const struct digit_batch *batch, size_t index,
                                 size_t width)
{
    size_t size = (size_t)batch->sizes[index];
    if (width) {
        memset(out, ' ', (size_t)2 * DIGIT_BATCH_ROOM);
        out += width - size;
    }
    memcpy(out, batch->texts[index], DIGIT_BATCH_ROOM);
    return out + size;
}
