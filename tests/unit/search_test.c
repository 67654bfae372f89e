/* search_test.c: every kernel's bounds hold, and are tight. AVX-512 runs on SIMDe's emulation, so
 * that its logic is tested on any x86-64 processor. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#undef fail

#ifdef __x86_64__
#pragma GCC diagnostic ignored "-Wpsabi"
#include <simde/x86/avx512.h>
/* SIMDe 0.7.4's own aliases clash with current compilers' headers. */
#define __m512i simde__m512i
#define _mm512_cmp_ps_mask simde_mm512_cmp_ps_mask
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_maddubs_epi16 simde_mm512_maddubs_epi16
#define _mm512_set1_epi16 simde_mm512_set1_epi16
#define _mm512_set1_ps simde_mm512_set1_ps
#ifndef _CMP_GE_OQ
#define _CMP_GE_OQ SIMDE_CMP_GE_OQ
#endif
#define KERNEL_TARGET
#define KERNEL_IS_SUPPORTED true
#include "table/search_kernel_avx512.c" // NOLINT(bugprone-suspicious-include): rebuilt on SIMDe
#endif

#include "table/search_kernel.h"

enum shape {
    SHAPE_UNIFORM,
    SHAPE_SIGNS,    /* the longest lanes; equal vectors give the largest int16 sums */
    SHAPE_SPIKES,   /* the largest bytes and pairs */
    SHAPE_OFFSET,   /* nearly along the axis */
    SHAPE_CONSTANT, /* exactly along the axis */
    SHAPES
};

enum {
    MOST = 1028
};

struct sample {
    enum shape shape;
    size_t dimensions, quads;
    double axis[MOST], rows[BLOCK_ROWS][MOST], queries[PROBE_GROUP][MOST];
    struct block *block;
    struct probe probes[PROBE_GROUP];
};

static void draw(double *vector, size_t dimensions, enum shape shape)
{
    for (size_t i = 0; i < dimensions; i++) {
        double value = 2 * drand48() - 1;
        const double choices[SHAPES] = {
            [SHAPE_UNIFORM] = value,
            [SHAPE_SIGNS] = copysign(1, value),
            [SHAPE_SPIKES] = i < 2 ? copysign(1, value) : value * 1e-3,
            [SHAPE_OFFSET] = 1 + value * 1e-2,
            [SHAPE_CONSTANT] = 1,
        };
        vector[i] = choices[shape];
    }
    assert_int_equal(vector_normalise(vector, dimensions), VECTOR_UNIT);
}

static void draw_sample(struct sample *sample, size_t dimensions, enum shape shape, bool has_axis)
{
    *sample = (struct sample){
        .shape = shape, .dimensions = dimensions, .quads = divide_up(dimensions, QUAD)};
    if (has_axis)
        draw(sample->axis, dimensions, SHAPE_CONSTANT);
    struct block *block = sample->block =
        aligned_alloc(64, sizeof *block + sample->quads * sizeof block->quads[0]);
    assert_non_null(block);
    for (size_t row = 0; row < BLOCK_ROWS; row++) {
        double copy[MOST];
        draw(sample->rows[row], dimensions, shape);
        memcpy(copy, sample->rows[row], sizeof copy);
        block_set_row(block, row, copy, sample->axis, sample->quads);
    }
    for (size_t p = 0; p < PROBE_GROUP; p++) {
        for (size_t i = 0; i < dimensions; i++)
            sample->queries[p][i] = p % 2 ? -sample->rows[p][i] : sample->rows[p][i];
        assert_int_equal(
            probe_prepare(&sample->probes[p], sample->queries[p], sample->axis, dimensions), 0);
        sample->probes[p].floor = 0.1F * (float)p;
    }
}

static void check_bounds(const struct sample *sample, size_t p, const float *bounds, unsigned hits)
{
    for (size_t row = 0; row < BLOCK_ROWS; row++) {
        long double cosine = 0;
        for (size_t i = 0; i < sample->dimensions; i++)
            cosine += (long double)sample->rows[row][i] * sample->queries[p][i];
        float margin = sketch_margin(&sample->probes[p].sketch, sample->block->length[row],
                                     sample->block->error[row]);
        assert_true(cosine <= bounds[row]);
        assert_true(cosine >= bounds[row] - 2 * margin);
        assert_true(margin < 0.04 || sample->shape == SHAPE_SPIKES);
        assert_int_equal(hits >> row & 1, bounds[row] >= sample->probes[p].floor);
    }
}

static void check_kernel(const struct kernel *kernel, struct sample *sample)
{
    struct probe *probes[PROBE_GROUP];
    struct screening group, one;
    for (size_t p = 0; p < PROBE_GROUP; p++)
        probes[p] = &sample->probes[p];
    kernel->screen_group(sample->block, sample->quads, probes, &group);
    for (size_t p = 0; p < PROBE_GROUP; p++) {
        bool any = kernel->screen_one(sample->block, sample->quads, probes + p, &one);
        assert_int_equal(any, one.hits[0] != 0);
        check_bounds(sample, p, one.bounds[0], one.hits[0]);
        check_bounds(sample, p, group.bounds[p], group.hits[p]);
    }
}

static void the_similarity_lies_within_the_bounds(void **state)
{
    static const size_t sizes[] = {1, 2, 3, 4, 5, 50, 63, 64, 65, 128, 300, 1025};
    static struct sample sample;
    const struct kernel *kernel = *state;
    if (!kernel->is_supported())
        skip();
    srand48(1);
    for (size_t round = 0; round < 10 * COUNT_OF(sizes); round++)
        for (enum shape shape = 0; shape < SHAPES; shape++) {
            draw_sample(&sample, sizes[round / 10], shape, round % 2);
            check_kernel(kernel, &sample);
            for (size_t p = 0; p < PROBE_GROUP; p++)
                probe_free(&sample.probes[p]);
            free(sample.block);
        }
}

#define KERNEL_TEST(label, kernel)                                                                 \
    {.name = "the similarity lies within the bounds of " label,                                    \
     .test_func = the_similarity_lies_within_the_bounds,                                           \
     .initial_state = (void *)&(kernel)}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL_TEST("the portable kernel", kernel_portable),
#ifdef __x86_64__
        KERNEL_TEST("the AVX2 kernel", kernel_avx2),
        KERNEL_TEST("the emulated AVX-512 kernel", kernel_avx512),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
