/* search_vector.c: unit vectors, and their int8 sketches with a bound on the error. */
#include "table/search_vector.h"

#include <math.h>

#include "base/vector.h"

/* What rounding adds must fit too: up to sqrt(32) / 2 to a lane's length, and 1 to a pair. */
#define LONGEST_LANE 178.0
#define LARGEST_PAIR 127.0
/* Keeps the product of two steps a normal float32. */
#define SMALLEST_STEP 1e-12

VECTORISED double vector_dot(const double *a, const double *b, size_t count)
{
    enum {
        SUMS = 8 /* independent, so that the additions overlap */
    };
    double sums[SUMS] = {}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
#pragma GCC unroll 8
        for (size_t k = 0; k < SUMS; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        total += a[i] * b[i];
    for (size_t k = 0; k < SUMS; k++)
        total += sums[k];
    return total;
}

/* Scales by a power of two, so that the squares neither overflow nor vanish. */
static enum vector_kind bring_into_range(double *values, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return VECTOR_NOT_FINITE;
        largest = MAX(largest, fabs(values[i]));
    }
    if (largest == 0)
        return VECTOR_ZERO;
    int exponent = ilogb(largest);
    for (size_t i = 0; i < count; i++)
        values[i] = scalbn(values[i], -exponent);
    return VECTOR_UNIT;
}

VECTORISED enum vector_kind vector_normalise(double *values, size_t count)
{
    double squares = vector_dot(values, values, count);
    if (!(squares > 1e-200 && squares < 1e200)) {
        enum vector_kind kind = bring_into_range(values, count);
        if (kind != VECTOR_UNIT)
            return kind;
        squares = vector_dot(values, values, count);
    }
    double factor = 1 / sqrt(squares);
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
    return VECTOR_UNIT;
}

/* Sets the length of `sketch`, and the finest step that the kernels' int16 sums allow. */
static void choose_step(const double *values, size_t quads, struct sketch *sketch)
{
    double squares = 0, longest_lane = 0, largest_pair = 0;
    for (size_t first = 0; first < quads; first += SEGMENT_QUADS) {
        double low = 0, high = 0;
        for (size_t i = first; i < MIN(first + SEGMENT_QUADS, quads); i++) {
            const double *quad = values + i * QUAD;
            low += quad[0] * quad[0] + quad[1] * quad[1];
            high += quad[2] * quad[2] + quad[3] * quad[3];
            double pair = MAX(fabs(quad[0]) + fabs(quad[1]), fabs(quad[2]) + fabs(quad[3]));
            largest_pair = MAX(largest_pair, pair);
        }
        squares += low + high;
        longest_lane = MAX(longest_lane, MAX(low, high));
    }
    double step = MAX(sqrt(longest_lane) / LONGEST_LANE, largest_pair / LARGEST_PAIR);
    sketch->step = (float)MAX(step * (1 + 1e-6), SMALLEST_STEP); /* never rounded down */
    sketch->length = (float)sqrt(squares);
}

VECTORISED struct sketch vector_sketch(double *restrict values, const double *restrict axis,
                                       size_t quads, uint8_t *restrict out, size_t stride)
{
    typedef double doubles __attribute__((vector_size(QUAD * sizeof(double)), aligned(8)));
    typedef int32_t integers __attribute__((vector_size(QUAD * sizeof(int32_t))));

    double along = vector_dot(values, axis, quads * QUAD);
    for (size_t i = 0; i < quads * QUAD; i++)
        values[i] -= along * axis[i];
    struct sketch sketch = {.along = (float)along};
    choose_step(values, quads, &sketch);

    double per_step = 1.0 / sketch.step;
    for (size_t i = 0; i < quads; i++) {
        doubles *quad = (doubles *)(values + i * QUAD);
        doubles exact = *quad * per_step + SKETCH_BIAS;
        integers rounded = __builtin_convertvector(exact + 0.5, integers);
        *quad = exact - __builtin_convertvector(rounded, doubles);
#pragma GCC unroll 4
        for (size_t k = 0; k < QUAD; k++)
            out[i * stride + k] = (uint8_t)rounded[k];
    }
    sketch.error = (float)(sqrt(vector_dot(values, values, quads * QUAD)) * sketch.step);
    return sketch;
}
