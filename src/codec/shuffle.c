/* shuffle.c: the shuffle filter, which stores the first byte of every item, then the second... */
#include "codec/lanes.h"
#include "codec/stage.h"

enum {
    MOST_PLANES = 16,
    STRETCH = 256 /* items, which stay in the processor's cache while every plane is added */
};

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2")))

/* Interleaving the first half of the planes with the second, log2(item_size) times over, leaves
 * whole items in each half of the registers. `count` is a multiple of VECTOR_SIZE. */
VECTOR_INLINE WITH_AVX2 void shuffle_join_vectors(const char *planes, size_t plane_size,
                                                  size_t count, size_t item_size, char *items)
{
    size_t half = item_size / 2;
    for (size_t done = 0; done < count; done += VECTOR_SIZE) {
        __m256i rows[2][MOST_PLANES];
        int side = 0;
#pragma GCC unroll 16
        for (size_t i = 0; i < item_size; i++)
            rows[0][i] = _mm256_loadu_si256((const void *)(planes + i * plane_size + done));
#pragma GCC unroll 4
        for (int round = 0; round < __builtin_ctzl(item_size); round++, side = !side) {
#pragma GCC unroll 8
            for (size_t i = 0; i < half; i++) {
                rows[!side][2 * i] = _mm256_unpacklo_epi8(rows[side][i], rows[side][i + half]);
                rows[!side][2 * i + 1] = _mm256_unpackhi_epi8(rows[side][i], rows[side][i + half]);
            }
        }
        char *to = items + done * item_size;
#pragma GCC unroll 8
        for (size_t i = 0; i < half; i++)
            _mm256_storeu_si256(
                (void *)(to + i * VECTOR_SIZE),
                _mm256_permute2x128_si256(rows[side][2 * i], rows[side][2 * i + 1], 0x20));
#pragma GCC unroll 8
        for (size_t i = 0; i < half; i++)
            _mm256_storeu_si256(
                (void *)(to + (half + i) * VECTOR_SIZE),
                _mm256_permute2x128_si256(rows[side][2 * i], rows[side][2 * i + 1], 0x31));
    }
}

/* Joins as many groups of `width` planes as are left from `byte` on, each into its place in the
 * items. Returns the first plane that is left. */
VECTOR_INLINE WITH_AVX2 size_t shuffle_join_groups(const char *planes, size_t plane_size,
                                                   size_t count, size_t item_size, char *items,
                                                   size_t byte, size_t width)
{
    char joined[STRETCH * MOST_PLANES];
    for (; byte + width <= item_size; byte += width) {
        char *to = width == item_size ? items : joined;
        shuffle_join_vectors(planes + byte * plane_size, plane_size, count, width, to);
        for (size_t i = 0; to == joined && i < count; i++)
            memcpy(items + i * item_size + byte, joined + i * width, width);
    }
    return byte;
}

/* Returns how many planes were done: all but an odd last one. */
static WITH_AVX2 size_t shuffle_join_avx2(const char *planes, size_t plane_size, size_t count,
                                          size_t item_size, char *items)
{
    size_t byte = shuffle_join_groups(planes, plane_size, count, item_size, items, 0, 16);
    byte = shuffle_join_groups(planes, plane_size, count, item_size, items, byte, 8);
    byte = shuffle_join_groups(planes, plane_size, count, item_size, items, byte, 4);
    return shuffle_join_groups(planes, plane_size, count, item_size, items, byte, 2);
}
#endif

void shuffle_join_planes(const char *planes, size_t count, size_t item_size, char *items)
{
    if (item_size == 1) {
        memcpy(items, planes, count);
        return;
    }
    for (size_t first = 0, taken; first < count; first += taken) {
        taken = MIN(count - first, STRETCH);
        size_t byte = 0;
#ifdef __x86_64__
        if (taken >= VECTOR_SIZE && __builtin_cpu_supports("avx2")) {
            taken -= taken % VECTOR_SIZE;
            byte = shuffle_join_avx2(planes + first, count, taken, item_size,
                                     items + first * item_size);
        }
#endif
        for (; byte < item_size; byte++)
            for (size_t i = first; i < first + taken; i++)
                items[i * item_size + byte] = planes[byte * count + i];
    }
}

bool shuffle_supports(const struct filter *filter)
{
    return filter->parameter_count == 1 && filter->parameters[0] > 0;
}

int shuffle_decode(const struct filter *filter, struct span in, struct room *out)
{
    TRY(stage_expect(out, in.size));
    size_t item_size = filter->parameters[0];
    size_t count = in.size / item_size;
    shuffle_join_planes(in.data, count, item_size, out->data);
    memcpy(out->data + count * item_size, in.data + count * item_size, in.size % item_size);
    return 0;
}
