/* text_decimals.c: a fast path for [-]D.DDDDDDDD with up to eight decimals.
 *
 * The digits make an integer, which is multiplied by 1e-8 in double. That rounds correctly: such a
 * number is at least 2^-44 of its size away from any tie between two floats, and the product is
 * off by at most 2^-52. */
#include "formats/text_decimals.h"

#include "base/number.h"
#include "formats/format.h"
#include "formats/text_fields.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

enum {
    /* A sign, a digit, the point, eight decimals and the byte after them. */
    SHORT_DECIMAL_ROOM = 12
};

/* Has no branch on the sign or the length. Returns where it stopped, or nullptr. */
static inline const char *parse_short_decimal(const char *text, float *value)
{
    uint32_t is_negative = text[0] == '-';
    text += is_negative;
    uint64_t units = (unsigned char)text[0] - (uint64_t)'0';
    if (units > 9 || text[1] != '.')
        return nullptr;
    uint64_t digits = load_uint64(text + 2) ^ EACH_BYTE('0');
    uint64_t others = ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
    size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    digits &= ((others & -others) >> 7) - 1;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    digits = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
    float magnitude = (float)((double)(int64_t)(units * 100000000 + digits) * 1e-8);
    uint32_t bits = load_uint32((const char *)&magnitude) | is_negative << 31;
    memcpy(value, &bits, sizeof bits);
    return text + 2 + count;
}

size_t text_take_decimals_singly(struct span *rest, char separator, size_t most, void *out)
{
    const char *text = rest->data, *end = text + rest->size;
    size_t count = 0;
    for (float value; count < most && text < end; count++) {
        const char *stop =
            end - text < SHORT_DECIMAL_ROOM ? nullptr : parse_short_decimal(text, &value);
        if (!stop || *stop != separator)
            stop = number_parse_float(text, end, &value);
        if (!stop || (stop < end && *stop != separator))
            break;
        if (out)
            memcpy((char *)out + count * sizeof value, &value, sizeof value);
        text = stop + (stop < end);
    }
    *rest = (struct span){text, (size_t)(end - text)};
    return count;
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

enum {
    BLOCK = 4096, /* bytes */
    STRIDE = 64,  /* bytes that are searched at once */
    LANES = 4,
    MARGIN = sizeof(uint64_t)
};

/* A copy of some text, with room for the loads that reach over its ends. */
struct block {
    char text[MARGIN + BLOCK + 2 * STRIDE];
    uint16_t starts[BLOCK + STRIDE]; /* of the fields, and of the one after the last */
    float values[BLOCK + STRIDE];
};

static inline AVX2 uint64_t find_separators(const char *text, char separator)
{
    __m256i wanted = _mm256_set1_epi8(separator);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)text), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)text + 1), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

/* Copies the start of `text`, and returns how many whole fields that is. */
static AVX2 size_t split_block(struct block *block, struct span text, char separator)
{
    size_t size = MIN(text.size, BLOCK), count = 0;
    memset(block->text, 0, MARGIN);
    memcpy(block->text + MARGIN, text.data, size);
    memset(block->text + MARGIN + size, 0, STRIDE + 1);
    if (size == text.size)
        block->text[MARGIN + size++] = separator;
    block->starts[0] = MARGIN;
    for (size_t at = MARGIN; at < MARGIN + size; at += STRIDE) {
        uint64_t found = find_separators(block->text + at, separator);
        uint16_t *next = block->starts + 1 + count;
        count += (size_t)__builtin_popcountll(found);
        /* Writing a few too many is quicker than a branch on their number. */
        do {
#pragma GCC unroll 10
            for (int i = 0; i < 10; i++, found &= found - 1)
                *next++ = (uint16_t)(at + 1 + _tzcnt_u64(found));
        } while (found);
    }
    for (size_t i = 1; i < LANES; i++)
        block->starts[count + i] = block->starts[count];
    return count;
}

static inline AVX2 __m256i load_words(const char *text, const uint16_t *offsets)
{
    __m256i words[LANES];
#pragma GCC unroll 4
    for (int i = 0; i < LANES; i++)
        words[i] = _mm256_set1_epi64x((long long)load_uint64(text + offsets[i]));
    return _mm256_blend_epi32(_mm256_blend_epi32(words[0], words[1], 0x0C),
                              _mm256_blend_epi32(words[2], words[3], 0xC0), 0xF0);
}

static inline AVX2 __m256i widen(const uint16_t *offsets)
{
    return _mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)offsets));
}

/* Parses four fields from their first and last eight bytes. Returns a bit for each that is not a
 * short decimal. */
static inline AVX2 unsigned parse_lanes(const char *text, const uint16_t *starts, float *out)
{
    __m256i heads = load_words(text, starts), tails = load_words(text - 1 - MARGIN, starts + 1);
    __m256i is_negative = (heads & 0xFF) == '-';
    __m256i units = (_mm256_srlv_epi64(heads, is_negative & 8) & 0xFFFF) ^ ('0' | '.' << 8);
    __m256i missing = 8 + (long long)sizeof "0." - is_negative - widen(starts + 1) + widen(starts);
    __m256i digits =
        _mm256_srlv_epi64(tails ^ _mm256_set1_epi8('0'), _mm256_slli_epi64(missing, 3));
    __m256i excess = _mm256_subs_epu8(digits, _mm256_set1_epi8(9)) |
                     _mm256_subs_epu8(units, _mm256_set1_epi64x(9)) |
                     _mm256_subs_epu8(missing, _mm256_set1_epi64x(8));

    __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 | 1 << 8));
    __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(100 | 1 << 16));
    __m256i whole = _mm256_mul_epu32(units, _mm256_set1_epi64x(100000000)) +
                    _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) +
                    _mm256_srli_epi64(fours, 32);
    /* An integer in the low bits of 2^52 is added to it. */
    __m256d magnitudes = ((__m256d)(whole | (__m256i)_mm256_set1_pd(0x1p52)) - 0x1p52) * 1e-8;
    __m256i signs = _mm256_slli_epi64(is_negative, 63);
    _mm_storeu_ps(out, _mm256_cvtpd_ps((__m256d)((__m256i)magnitudes | signs)));
    return (unsigned)_mm256_movemask_pd((__m256d)(excess == 0)) ^ ((1U << LANES) - 1);
}

/* Returns how many of the first `count` fields come before one that is no number. */
static AVX2 size_t parse_block(struct block *block, size_t count)
{
    for (size_t first = 0; first < count; first += LANES) {
        unsigned others = parse_lanes(block->text, block->starts + first, block->values + first);
        for (; __builtin_expect(others, 0); others &= others - 1) {
            size_t i = first + (size_t)__builtin_ctz(others);
            if (i >= count)
                break;
            const char *end = block->text + block->starts[i + 1] - 1;
            if (number_parse_float(block->text + block->starts[i], end, &block->values[i]) != end)
                return i;
        }
    }
    return count;
}

/* Finding all the fields first means that none has to wait for the end of the one before. */
static size_t take_block(struct span *rest, char separator, size_t most, char *out)
{
    struct block block;
    size_t found = split_block(&block, *rest, separator);
    size_t count = parse_block(&block, MIN(found, most));
    if (out)
        memcpy(out, block.values, count * sizeof(float));
    *rest = span_after(*rest, MIN((size_t)block.starts[count] - MARGIN, rest->size));
    return count;
}

static size_t take_in_blocks(struct span *rest, char separator, size_t most, char *out)
{
    size_t count = 0;
    for (size_t taken = 1; taken && count < most && rest->size; count += taken)
        taken =
            take_block(rest, separator, most - count, out ? out + count * sizeof(float) : nullptr);
    return count;
}
#endif

size_t text_take_decimals(struct span *rest, char separator, size_t most, void *out)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return take_in_blocks(rest, separator, most, out);
#endif
    return text_take_decimals_singly(rest, separator, most, out);
}
