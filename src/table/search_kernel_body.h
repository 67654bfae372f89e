/* search_kernel_body.h: the kernel, written once for vectors of any width.
 *
 * The file that includes it defines KERNEL_BYTES, the width, and KERNEL_TARGET, the attribute that
 * allows its instructions. It then implements the three operations declared here. */
#pragma once

#include "table/search_kernel.h"

#define KERNEL_INLINE static inline __attribute__((always_inline)) KERNEL_TARGET

typedef uint16_t shorts __attribute__((vector_size(KERNEL_BYTES), may_alias));
typedef int32_t integers __attribute__((vector_size(KERNEL_BYTES)));
typedef float floats __attribute__((vector_size(KERNEL_BYTES), may_alias, aligned(4)));

enum {
    PART_ROWS = KERNEL_BYTES / QUAD,
    PARTS = BLOCK_ROWS / PART_ROWS,
    PREFETCH_DISTANCE = 4096
};

/* Multiplies unsigned by signed bytes, and adds each pair of products. */
KERNEL_INLINE shorts multiply_pairs(shorts unsigned_bytes, shorts signed_bytes);
/* Adds each pair of signed int16. */
KERNEL_INLINE integers add_pairs(shorts values);
/* A bit for each value that is at least `floor`, and so not NaN. */
KERNEL_INLINE unsigned reaching(floats values, float floor);

KERNEL_INLINE shorts repeat_quad(int32_t quad)
{
    return (shorts)((integers){} + quad);
}

/* Adds the products of the quads [first, end), which are one segment, to `totals`. */
KERNEL_INLINE void add_segment(const struct block *block, size_t first, size_t end,
                               struct probe *const *probes, size_t count, integers totals[][PARTS])
{
    shorts sums[PROBE_GROUP][PARTS];
#pragma GCC unroll 8
    for (size_t p = 0; p < count; p++)
#pragma GCC unroll 8
        for (size_t part = 0; part < PARTS; part++)
            sums[p][part] = repeat_quad(probes[p]->starts[first / SEGMENT_QUADS]);

    for (size_t i = first; i < end; i++) {
        const shorts *rows = (const shorts *)block->quads[i];
        /* A lone query waits for memory, and the processor does not look past a page. */
        if (count == 1)
            __builtin_prefetch((const char *)rows + PREFETCH_DISTANCE);
#pragma GCC unroll 8
        for (size_t p = 0; p < count; p++) {
            shorts query = repeat_quad(probes[p]->quads[i]);
#pragma GCC unroll 8
            for (size_t part = 0; part < PARTS; part++)
                sums[p][part] += multiply_pairs(rows[part], query);
        }
    }

#pragma GCC unroll 8
    for (size_t p = 0; p < count; p++)
#pragma GCC unroll 8
        for (size_t part = 0; part < PARTS; part++)
            totals[p][part] += add_pairs(sums[p][part]);
}

/* The estimate plus sketch_margin, for the rows from `row` on. */
KERNEL_INLINE floats upper_bounds(const struct block *block, size_t row, const struct sketch *query,
                                  integers products)
{
    floats steps = *(const floats *)&block->step[row] * query->step;
    floats estimate = *(const floats *)&block->along[row] * query->along +
                      __builtin_convertvector(products, floats) * steps;
    return estimate + (*(const floats *)&block->error[row] * (query->length + query->error) +
                       *(const floats *)&block->length[row] * query->error + SKETCH_SLACK);
}

/* `count` is a constant, so that the loops unroll and the sums stay in registers. */
KERNEL_INLINE bool screen(const struct block *block, size_t quads, struct probe *const *probes,
                          size_t count, struct screening *out)
{
    integers totals[PROBE_GROUP][PARTS];
#pragma GCC unroll 8
    for (size_t p = 0; p < count; p++)
#pragma GCC unroll 8
        for (size_t part = 0; part < PARTS; part++)
            totals[p][part] = (integers){};
    for (size_t first = 0; first < quads; first += SEGMENT_QUADS)
        add_segment(block, first, MIN(first + SEGMENT_QUADS, quads), probes, count, totals);

    unsigned any = 0;
    for (size_t p = 0; p < count; p++) {
        struct sketch query = probes[p]->sketch;
        float floor = atomic_load_explicit(&probes[p]->floor, memory_order_relaxed);
        unsigned hits = 0;
#pragma GCC unroll 8
        for (size_t part = 0; part < PARTS; part++) {
            size_t row = part * PART_ROWS;
            floats bounds = upper_bounds(block, row, &query, totals[p][part]);
            *(floats *)&out->bounds[p][row] = bounds;
            hits |= reaching(bounds, floor) << row;
        }
        out->hits[p] = hits;
        any |= hits;
    }
    return any != 0;
}

static KERNEL_TARGET bool screen_one(const struct block *block, size_t quads,
                                     struct probe *const *probes, struct screening *out)
{
    return screen(block, quads, probes, 1, out);
}

static KERNEL_TARGET bool screen_group(const struct block *block, size_t quads,
                                       struct probe *const *probes, struct screening *out)
{
    return screen(block, quads, probes, PROBE_GROUP, out);
}
