/* search_kernel.c: picks a kernel, and puts rows and queries in the form that kernels take. */
#include "table/search_kernel.h"

#include <string.h>

static const struct {
    const char *name;
    const struct kernel *kernel;
} kernels[] = {
#ifdef __x86_64__
    {"avx512", &kernel_avx512},
    {"avx2", &kernel_avx2},
#endif
    {"portable", &kernel_portable},
};

int kernel_choose(const struct kernel **out)
{
    const char *wanted = getenv("SLABFS_SEARCH_KERNEL");
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        *out = kernels[i].kernel;
        if ((!wanted || strcmp(wanted, kernels[i].name) == 0) && (*out)->is_supported())
            return 0;
    }
    return fail(EIO, "this processor has no search kernel '%s'; unset SLABFS_SEARCH_KERNEL",
                wanted);
}

void block_set_row(struct block *block, size_t row, double *values, const double *axis,
                   size_t quads)
{
    struct sketch sketch = vector_sketch(values, axis, quads, (uint8_t *)block->quads + row * QUAD,
                                         sizeof block->quads[0]);
    block->along[row] = sketch.along;
    block->step[row] = sketch.step;
    block->length[row] = sketch.length;
    block->error[row] = sketch.error;
}

/* The sums wrap around, so the bias may overflow an int16 as long as it is cancelled there. */
static void remove_bias(struct probe *probe, size_t quads)
{
    uint8_t *bytes = (uint8_t *)probe->quads;
    for (size_t first = 0; first < quads; first += SEGMENT_QUADS) {
        uint16_t starts[2] = {};
        for (size_t i = first * QUAD; i < MIN(first + SEGMENT_QUADS, quads) * QUAD; i++) {
            int value = bytes[i] - SKETCH_BIAS;
            bytes[i] = (uint8_t)value;
            starts[i / 2 % 2] -= (uint16_t)(value * SKETCH_BIAS);
        }
        memcpy(&probe->starts[first / SEGMENT_QUADS], starts, sizeof starts);
    }
}

int probe_prepare(struct probe *probe, const double *values, const double *axis, size_t dimensions)
{
    size_t quads = divide_up(dimensions, QUAD);
    probe->quads = allocate(quads + divide_up(quads, SEGMENT_QUADS), sizeof(int32_t));
    double *padded = probe->quads ? allocate(quads * QUAD, sizeof(double)) : nullptr;
    if (!padded)
        return -ENOMEM;
    memcpy(padded, values, dimensions * sizeof(double));
    probe->sketch = vector_sketch(padded, axis, quads, (uint8_t *)probe->quads, QUAD);
    free(padded);
    probe->starts = probe->quads + quads;
    remove_bias(probe, quads);
    return 0;
}

void probe_free(struct probe *probe)
{
    free(probe->quads);
}
