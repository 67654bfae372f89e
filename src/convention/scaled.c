/* scaled.c: packed numbers as floats: missing values become NaN, and the rest is scaled. */
#include <math.h>

#include "array/value.h"
#include "base/vector.h"
#include "convention/decoders.h"

/* Each pass has this fixed length, over memory of its own, so that the compiler vectorises it. */
enum {
    BATCH = 512
};

struct scaled {
    struct packing packing;
    const struct dtype *stored; /* the base array's, which outlives us */
};

VECTORISED static void scaled_unpack_floats(const struct packing *packing,
                                            float values[restrict BATCH])
{
    for (size_t which = 0; which < packing->missing_count; which++) {
        float missing = (float)packing->missing[which];
        if (missing == packing->missing[which])
            for (size_t i = 0; i < BATCH; i++)
                values[i] = values[i] == missing ? NAN : values[i];
    }
    /* Of operands that are floats, a double result rounds to just what float arithmetic gives. */
    double scale = packing->scale;
    if (packing->has_scale && (float)scale == scale)
        for (size_t i = 0; i < BATCH; i++)
            values[i] *= (float)scale;
    else if (packing->has_scale)
        for (size_t i = 0; i < BATCH; i++)
            values[i] = (float)(values[i] * scale);
    double offset = packing->offset;
    if (packing->has_offset && (float)offset == offset)
        for (size_t i = 0; i < BATCH; i++)
            values[i] += (float)offset;
    else if (packing->has_offset)
        for (size_t i = 0; i < BATCH; i++)
            values[i] = (float)(values[i] + offset);
}

VECTORISED static void scaled_unpack_doubles(const struct packing *packing,
                                             double values[restrict BATCH])
{
    for (size_t which = 0; which < packing->missing_count; which++) {
        double missing = packing->missing[which];
        for (size_t i = 0; i < BATCH; i++)
            values[i] = values[i] == missing ? NAN : values[i];
    }
    if (packing->has_scale)
        for (size_t i = 0; i < BATCH; i++)
            values[i] *= packing->scale;
    if (packing->has_offset)
        for (size_t i = 0; i < BATCH; i++)
            values[i] += packing->offset;
}

static int scaled_convert(void *context, const void *from, size_t count, void *to, struct arena *)
{
    const struct scaled *scaled = context;
    size_t size = scaled->packing.type->size;
    union {
        float floats[BATCH];
        double doubles[BATCH];
    } batch = {.doubles = {}};
    for (size_t done = 0; done < count; done += BATCH) {
        size_t part = MIN(BATCH, count - done);
        const char *stored = (const char *)from + done * scaled->stored->size;
        if (size == sizeof(float)) {
            values_to_float(scaled->stored, stored, part, batch.floats);
            scaled_unpack_floats(&scaled->packing, batch.floats);
        } else {
            values_to_double(scaled->stored, stored, part, batch.doubles);
            scaled_unpack_doubles(&scaled->packing, batch.doubles);
        }
        memcpy((char *)to + done * size, &batch, part * size);
    }
    return 0;
}

int scaled_array(struct array *base, const struct packing *packing, struct array **out)
{
    struct scaled *scaled = allocate(1, sizeof *scaled);
    if (!scaled)
        return -ENOMEM;
    *scaled = (struct scaled){*packing, base->type};
    return array_convert(base, packing->type, (struct conversion){scaled_convert, free, scaled},
                         out);
}
