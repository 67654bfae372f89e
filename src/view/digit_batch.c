/* digit_batch.c: the text of eight numbers at a time, with AVX2.
 *
 * A float is scaled by the power of ten that puts its neighbours from 1 up to 10 apart. In the
 * range covered, that product is exact in a double. If a multiple of 10 is nearer to it than to a
 * neighbour, that multiple is the shortest decimal; if not, the nearest integer is. */
#include "view/digit_batch.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))
#define AVX2_INLINE AVX2 __attribute__((always_inline)) static inline

/* A comparison of these gives -1 where it holds. */
typedef int32_t ints __attribute__((vector_size(32)));
typedef uint32_t words __attribute__((vector_size(32)));
typedef uint16_t shorts __attribute__((vector_size(32)));
typedef int8_t bytes __attribute__((vector_size(32)));

enum {
    LANES = 8,
    VECTORS = DIGIT_BATCH / LANES,
    LEAST_COVERED = 0x38d1b717, /* the bits of 1e-4 */
    PAST_COVERED = 0x4b800000,  /* and of 2^24 */
    UNIT_SPACING = 150          /* the biased exponent at which neighbours are 1 apart */
};

struct scaled {
    words nine; /* the digits, filled up with zeros to nine */
    ints point; /* how many of them stand before the point; -1 for 0.025 */
};

/* Nine digits, one to a byte. */
struct decimals {
    ints head, middle, last; /* four, four and one */
};

AVX2_INLINE ints greater(ints a, ints b)
{
    return (ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

AVX2_INLINE __m256d round_nearest(__m256d values)
{
    return _mm256_round_pd(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* The floats have been scaled by the power of two; this adds the power of five. */
AVX2_INLINE __m128i shortest_of_four(__m128i values, __m128i half_spacings, __m128i fives)
{
    __m256d scale = _mm256_cvtepi32_pd(fives);
    __m256d value = _mm256_cvtps_pd((__m128)values) * scale;
    __m256d reach = _mm256_cvtps_pd((__m128)half_spacings) * scale;
    __m256d ten = round_nearest(value * 0.1) * 10;
    __m256d distance = _mm256_andnot_pd(_mm256_set1_pd(-0.0), ten - value);
    /* Below 2^24, no halfway point between floats scales to an integer, so there is no tie. */
    __m256d has_ten = _mm256_cmp_pd(distance, reach, _CMP_LT_OQ);
    return _mm256_cvttpd_epi32(_mm256_blendv_pd(round_nearest(value), ten, has_ten));
}

AVX2_INLINE __m128i half_of(ints lanes, bool upper)
{
    return upper ? _mm256_extracti128_si256((__m256i)lanes, 1)
                 : _mm256_castsi256_si128((__m256i)lanes);
}

AVX2_INLINE ints multiply_high(ints pairs, int16_t factor)
{
    return (ints)_mm256_mulhi_epu16((__m256i)pairs, _mm256_set1_epi16(factor));
}

/* Of values below 10,000. It divides by 100, then both parts by 10, by multiplication. */
AVX2_INLINE ints spread_digits(ints values)
{
    ints hundreds = multiply_high(values, 5243) >> 3;
    ints pairs = hundreds | (values - (ints)((shorts)hundreds * 100)) << 16;
    ints tens = multiply_high(pairs, 6554);
    return tens | (pairs - (ints)((shorts)tens * 10)) << 8;
}

/* Of the bits of magnitudes that are covered and not zero. */
AVX2_INLINE struct scaled shortest(ints bits)
{
    static const ints powers_of_five = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    ints exponent = bits >> 23;
    ints places = ((UNIT_SPACING - exponent) * 1233 + 4095) >> 12; /* 1233 / 4096 is log10(2) */
    ints fives = (ints)_mm256_permutevar8x32_epi32((__m256i)powers_of_five, (__m256i)places) *
                 (1 + ((places > 7) & (390625 - 1)));
    ints values = bits + (places << 23), reaches = (exponent + places - 24) << 23;
    ints found = (ints)_mm256_set_m128i(
        shortest_of_four(half_of(values, true), half_of(reaches, true), half_of(fives, true)),
        shortest_of_four(half_of(values, false), half_of(reaches, false), half_of(fives, false)));

    ints below_nine = found < 100000000, below_eight = found < 10000000;
    return (struct scaled){(words)(found * (1 + (below_nine & 9) + (below_eight & 90))),
                           9 + below_nine + below_eight - places};
}

AVX2_INLINE struct decimals spread(words nine)
{
    words head = nine / 100000, eight = nine / 10;
    return (struct decimals){.head = spread_digits((ints)head),
                             .middle = spread_digits((ints)(eight - head * 10000)),
                             .last = (ints)(nine - eight * 10)};
}

/* How many of four digits are left without their trailing zeros. */
AVX2_INLINE ints count_digits(ints digits)
{
    return -((digits > 0) + (digits > 0xff) + (digits > 0xffff) + (digits > 0xffffff));
}

/* Each half of `pair` is a value's nine digits, then from byte 12 on: 1 if it has a sign, the
 * length of its whole part, and the zeros before its first digit. */
AVX2_INLINE void store_pair(struct digit_batch *batch, size_t index, __m256i pair)
{
    static const bytes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                                    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    bytes position = positions - (bytes)_mm256_shuffle_epi8(pair, _mm256_set1_epi8(12));
    bytes whole = (bytes)_mm256_shuffle_epi8(pair, _mm256_set1_epi8(13));
    bytes zeros = (bytes)_mm256_shuffle_epi8(pair, _mm256_set1_epi8(14));
    bytes is_point = position == whole, is_sign = position < 0;
    bytes source = (position + (position > whole) - zeros) | is_point; /* negative gives 0 */
    bytes text = (bytes)_mm256_shuffle_epi8(pair, (__m256i)source) + '0' +
                 (is_point & ('.' - '0')) + (is_sign & ('-' - '0'));
    _mm_storeu_si128((void *)batch->texts[index], half_of((ints)text, false));
    _mm_storeu_si128((void *)batch->texts[index + LANES / 2], half_of((ints)text, true));
}

AVX2_INLINE void store_texts(struct digit_batch *batch, size_t index, struct decimals digits,
                             ints layout)
{
    __m256i low = _mm256_unpacklo_epi32((__m256i)digits.head, (__m256i)digits.middle);
    __m256i high = _mm256_unpackhi_epi32((__m256i)digits.head, (__m256i)digits.middle);
    __m256i low_rest = _mm256_unpacklo_epi32((__m256i)digits.last, (__m256i)layout);
    __m256i high_rest = _mm256_unpackhi_epi32((__m256i)digits.last, (__m256i)layout);
    store_pair(batch, index, _mm256_unpacklo_epi64(low, low_rest));
    store_pair(batch, index + 1, _mm256_unpackhi_epi64(low, low_rest));
    store_pair(batch, index + 2, _mm256_unpacklo_epi64(high, high_rest));
    store_pair(batch, index + 3, _mm256_unpackhi_epi64(high, high_rest));
}

AVX2_INLINE ints count_significant(struct decimals digits)
{
    ints count = greater(count_digits(digits.head), (digits.last > 0) & 9);
    return greater(count, (digits.middle > 0) & (4 + count_digits(digits.middle)));
}

/* A loop for each stage: a short chain of steps lets the processor overlap several vectors. */
AVX2 static void fill_floats(struct digit_batch *batch, const int32_t *values, bool sizes_only)
{
    const ints one = (ints)_mm256_set1_epi32(1);
    ints signs[VECTORS], is_covered[VECTORS];
    struct scaled scaled[VECTORS];
    struct decimals digits[VECTORS];
    for (size_t i = 0; i < VECTORS; i++) {
        ints bits = (ints)_mm256_loadu_si256((const void *)(values + i * LANES));
        ints magnitude = bits & INT32_MAX;
        ints in_range = (magnitude >= LEAST_COVERED) & (magnitude < PAST_COVERED);
        signs[i] = -(bits < 0);
        is_covered[i] = in_range | (magnitude == 0);
        /* The others take the path of 1.0, and zero then loses its digit. */
        scaled[i] = shortest((magnitude & in_range) | (0x3f800000 & ~in_range));
        scaled[i].nine &= (words)in_range;
    }
    for (size_t i = 0; i < VECTORS; i++)
        digits[i] = spread(scaled[i].nine);
    for (size_t i = 0; i < VECTORS; i++) {
        ints point = scaled[i].point, whole = greater(point, one);
        ints size = signs[i] + whole + 1 + greater(count_significant(digits[i]) - point, one);
        _mm256_storeu_si256((void *)&batch->sizes[i * LANES], (__m256i)(size & is_covered[i]));
        if (!sizes_only)
            store_texts(batch, i * LANES, digits[i], signs[i] | whole << 8 | (whole - point) << 16);
    }
}

AVX2 static void fill_integers(struct digit_batch *batch, const int32_t *values, bool sizes_only)
{
    for (size_t i = 0; i < DIGIT_BATCH; i += LANES) {
        ints value = (ints)_mm256_loadu_si256((const void *)(values + i));
        words magnitude = (words)_mm256_abs_epi32((__m256i)value);
        ints is_covered = magnitude < 1000000000, sign = -(value < 0);
        ints nine = (ints)magnitude & is_covered;
        ints unused =
            -((nine < 10) + (nine < 100) + (nine < 1000) + (nine < 10000) + (nine < 100000) +
              (nine < 1000000) + (nine < 10000000) + (nine < 100000000));
        _mm256_storeu_si256((void *)&batch->sizes[i], (__m256i)((sign + 9 - unused) & is_covered));
        /* The point falls past the end, and a negative count of zeros skips the leading ones. */
        if (!sizes_only)
            store_texts(batch, i, spread((words)nine), sign | 9 << 8 | (-unused & 0xff) << 16);
    }
}

#define FILL(name, ...) (__builtin_cpu_supports("avx2") && (name(__VA_ARGS__), true))

#else

#define FILL(name, batch, values, sizes_only)                                                      \
    ((void)(batch), (void)(values), (void)(sizes_only), false)

#endif

bool digit_batch_of_floats(struct digit_batch *batch, const int32_t *values, bool sizes_only)
{
    return FILL(fill_floats, batch, values, sizes_only);
}

bool digit_batch_of_integers(struct digit_batch *batch, const int32_t *values, bool sizes_only)
{
    return FILL(fill_integers, batch, values, sizes_only);
}
