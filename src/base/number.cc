/* number.cc: numbers to and from text, on Dragonbox and fast_float.
 *
 * It uses headers only, so that the programs link without the C++ runtime. */
#include "base/number.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <type_traits>

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

#include "base/number_layout.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

namespace
{

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are stored a word at a time");

constexpr uint64_t ZEROS = 0x3030303030303030; /* "00000000" */
constexpr uint32_t EIGHT_DIGITS = 100000000;

/* A value's `point` is how many digits stand before its decimal point: 1 for 2.5 and -1 for 0.025.
 * Outside this range, Python's repr writes an exponent. */
constexpr int LOWEST_POINT = -3;
constexpr int HIGHEST_POINT = 16;

constexpr auto POWERS_OF_TEN = [] {
    std::array<uint64_t, 20> powers{1};
    for (size_t i = 1; i < powers.size(); i++)
        powers[i] = powers[i - 1] * 10;
    return powers;
}();

template <class Word> ALWAYS_INLINE void store(char *out, Word word)
{
    memcpy(out, &word, sizeof word);
}

ALWAYS_INLINE int count_digits(uint64_t value)
{
    int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* 1233 / 4096 is log10(2) */
    return estimate + ((value | 1) >= POWERS_OF_TEN[estimate]);
}

/* The digits of a value below 10^8, one to a byte and the first in the lowest. Each step halves
 * every lane at once, dividing by multiplication. */
ALWAYS_INLINE uint64_t spread_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | uint64_t(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

/* How many of the spread digits are left without their trailing zeros. */
ALWAYS_INLINE int count_spread(uint64_t digits)
{
    return (70 - __builtin_clzll(digits << 1 | 1)) >> 3;
}

ALWAYS_INLINE char *print_below_eight_digits(char *out, uint32_t value)
{
    uint64_t digits = spread_digits(value);
    int skipped = __builtin_ctzll(digits | uint64_t(1) << 56) >> 3;
    store(out, digits >> 8 * skipped | ZEROS);
    return out + 8 - skipped;
}

/* The length of a positive value of `count` significant digits. */
ALWAYS_INLINE int text_size(int count, int point)
{
    if (__builtin_expect(point < LOWEST_POINT || point > HIGHEST_POINT, 0))
        return count + (count > 1) + 2 + std::max(2, count_digits(std::abs(point - 1)));
    return std::max(point, 1) + 1 + std::max(count - point, 1);
}

char *print_exponent(char *out, int exponent)
{
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    *out = '0';
    return print_below_eight_digits(out + (std::abs(exponent) < 10), std::abs(exponent));
}

/* A positive value's digits, held in registers: up to 9 for a float, and 17 for a double. */
template <int REST> struct decimal {
    char first;
    uint64_t rest[REST / 8]; /* spread, and filled up with zeros */
    int count, point;
};

/* Of a significand with all 9 or 17 digits. */
template <class Word> ALWAYS_INLINE auto spread_full(Word significand, int point)
{
    constexpr int REST = 2 * sizeof(Word);
    constexpr auto unit = Word(POWERS_OF_TEN[REST]);
    decimal<REST> value{char('0' + significand / unit), {}, 1, point};
    significand %= unit;
    if constexpr (REST == 8) {
        value.rest[0] = spread_digits(significand);
        value.count += count_spread(value.rest[0]);
    } else {
        value.rest[0] = spread_digits(uint32_t(significand / EIGHT_DIGITS));
        value.rest[1] = spread_digits(uint32_t(significand % EIGHT_DIGITS));
        value.count +=
            value.rest[1] ? 8 + count_spread(value.rest[1]) : count_spread(value.rest[0]);
    }
    return value;
}

/* Of significand * 10^exponent. */
template <class Word> ALWAYS_INLINE auto spread_decimal(Word significand, int exponent)
{
    int size = count_digits(significand);
    return spread_full(Word(significand * POWERS_OF_TEN[2 * sizeof(Word) + 1 - size]),
                       size + exponent);
}

/* Stores the digits after the first, without `skipped` of them. */
ALWAYS_INLINE void store_rest(char *out, const decimal<8> &value, int skipped)
{
    store(out, value.rest[0] >> 8 * skipped | ZEROS);
}

ALWAYS_INLINE void store_rest(char *out, const decimal<16> &value, int skipped)
{
    auto both = ((unsigned __int128)value.rest[1] << 64 | value.rest[0]) >> 8 * skipped;
    store(out, uint64_t(both) | ZEROS);
    store(out + 8, uint64_t(both >> 64) | ZEROS);
}

template <int REST> ALWAYS_INLINE char *print_decimal(char *out, const decimal<REST> &value)
{
    int point = value.point;
    if (__builtin_expect(point < LOWEST_POINT || point > REST, 0)) {
        char digits[1 + REST] = {value.first};
        store_rest(digits + 1, value, 0);
        return number_print_digits(out, digits, value.count, point);
    }
    /* Real data falls on both sides of 1 at random, so 0.0123 and 12.3 share one path with no
     * branch: write all the digits, then the fraction again, one place further on. */
    int whole = std::max(point, 1);
    int start = whole - point + (point < 1);
    store(out, ZEROS);
    out[start] = value.first;
    store_rest(out + start + 1, value, 0);
    store_rest(out + start + whole + (point >= 1), value, whole - 1);
    out[whole] = '.';
    return out + text_size(value.count, point);
}

ALWAYS_INLINE char *print_sign(char *out, bool is_negative)
{
    *out = '-';
    return out + is_negative;
}

/* Floats of everyday size, about 1e-7 to 1e8 for float and 1e-10 to 1e17 for double. Scaled by a
 * power of ten, these are exact in fixed point, so their digits take one multiplication and none
 * of the unpredictable branches that cost Dragonbox most of its time. */
template <class Float> class everyday
{
    static constexpr bool IS_SINGLE = sizeof(Float) == 4;
    using word = std::conditional_t<IS_SINGLE, uint32_t, uint64_t>;
    using fixed = std::conditional_t<IS_SINGLE, uint64_t, unsigned __int128>;
    static constexpr int POINT = IS_SINGLE ? 36 : 60; /* bits after the binary point */
    static constexpr int FRACTION_BITS = std::numeric_limits<Float>::digits - 1;
    static constexpr word HIDDEN_BIT = word(1) << FRACTION_BITS;
    /* The biased exponent at which neighbouring floats are 8 apart. */
    static constexpr unsigned TOP = std::numeric_limits<Float>::max_exponent + FRACTION_BITS + 2;

    /* Neighbours are step * 10^exponent apart. The step is from 1 up to 10, and even. */
    struct spacing {
        uint64_t step;
        int exponent;
    };
    static constexpr auto SPACINGS = [] {
        std::array<spacing, IS_SINGLE ? 54 : 88> spacings{{{uint64_t(8) << POINT, 0}}};
        for (size_t i = 1; i < spacings.size(); i++) {
            auto [step, exponent] = spacings[i - 1];
            spacings[i] =
                step >> POINT >= 2 ? spacing{step / 2, exponent} : spacing{step * 5, exponent - 1};
        }
        return spacings;
    }();
    static_assert(SPACINGS.back().step % 2 == 0, "half a step must be exact");

    /* All bits or none. From a comparison, compilers make a branch that is wrong half the time. */
    static ALWAYS_INLINE word is_below(word a, word b)
    {
        return word(std::make_signed_t<word>(a - b) >> (8 * sizeof(word) - 1));
    }

    word significand;
    unsigned index;

  public:
    ALWAYS_INLINE explicit everyday(Float value)
    {
        word bits;
        memcpy(&bits, &value, sizeof bits);
        significand = bits % HIDDEN_BIT + HIDDEN_BIT;
        index = TOP - unsigned(bits << 1 >> (FRACTION_BITS + 1));
    }

    /* A power of two is not, as its neighbours are at different distances. */
    ALWAYS_INLINE bool is_covered() const
    {
        return __builtin_expect(index < SPACINGS.size() && significand != HIDDEN_BIT, 1);
    }

    /* What rounds to this float spans less than 10, so it holds one multiple of 10 at most. If it
     * does, that is the shortest decimal; if not, the nearest integer is. */
    ALWAYS_INLINE auto digits() const
    {
        auto [step, exponent] = SPACINGS[index];
        fixed value = fixed(significand) * step;
        uint64_t reach = step / 2 - significand % 2; /* a tie goes to the even float */
        word ten = word((value + reach) >> POINT) / 10 * 10;
        word below = word((value - reach - 1) >> POINT);
        uint64_t half = (uint64_t(1) << (POINT - 1)) - 1 + word(value >> POINT) % 2;
        word nearest = word((value + half) >> POINT);
        word found = nearest + ((ten - nearest) & is_below(below, ten));
        /* It lacks one digit at most, or two for a float, which is quicker to find than a count. */
        constexpr int FULL = 2 * sizeof(word) + 1;
        word lacks_one = is_below(found, POWERS_OF_TEN[FULL - 1]);
        word lacks_two = IS_SINGLE ? is_below(found, POWERS_OF_TEN[FULL - 2]) : 0;
        return spread_full(word(found + (found * 9 & lacks_one) + (found * 90 & lacks_two)),
                           FULL + exponent + int(lacks_one) + int(lacks_two));
    }
};

/* Out of line, to keep the everyday path short. */
template <class Float> __attribute__((noinline)) char *print_any_float(char *out, Float value)
{
    namespace policy = jkj::dragonbox::policy;
    if (value == 0 || !std::isfinite(value))
        return number_print_special(out, value);
    auto found =
        jkj::dragonbox::to_decimal(value, policy::sign::ignore, policy::trailing_zero::ignore);
    return print_decimal(print_sign(out, std::signbit(value)),
                         spread_decimal(found.significand, found.exponent));
}

template <class Float> ALWAYS_INLINE char *print_float(char *out, Float value)
{
    everyday<Float> number(value);
    if (!number.is_covered())
        return print_any_float(out, value);
    return print_decimal(print_sign(out, std::signbit(value)), number.digits());
}

template <class Float> ALWAYS_INLINE size_t measure_float(Float value)
{
    everyday<Float> number(value);
    if (!number.is_covered()) {
        char text[NUMBER_ROOM];
        return size_t(print_any_float(text, value) - text);
    }
    auto digits = number.digits();
    return std::signbit(value) + text_size(digits.count, digits.point);
}

template <class Float>
ALWAYS_INLINE const char *parse(const char *text, const char *end, Float *value)
{
    if (end - text > 1 && text[0] == '+' && text[1] != '-')
        text++;
    auto result = fast_float::from_chars(text, end, *value);
    /* Out of range, the value is already rounded to zero or an infinity. */
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

} // namespace

char *number_print_digits(char *out, const char *digits, int count, int point)
{
    if (point < LOWEST_POINT || point > HIGHEST_POINT) {
        out[0] = digits[0];
        out[1] = '.';
        memcpy(out + 2, digits + 1, count - 1);
        return print_exponent(out + count + (count > 1), point - 1);
    }
    for (int place = std::min(point - 1, 0); place < std::max(count, point + 1); place++) {
        if (place == point)
            *out++ = '.';
        *out++ = place >= 0 && place < count ? digits[place] : '0';
    }
    return out;
}

char *number_print_special(char *out, double value)
{
    if (std::signbit(value) && !std::isnan(value))
        *out++ = '-';
    return std::copy_n(std::isnan(value) ? "nan" : value == 0 ? "0.0" : "inf", 3, out);
}

char *number_print_decimal(char *out, uint32_t significand, int exponent)
{
    return print_decimal(out, spread_decimal(significand, exponent));
}

char *number_print_unsigned(char *out, uint64_t value)
{
    if (value < EIGHT_DIGITS)
        return print_below_eight_digits(out, uint32_t(value));
    out = number_print_unsigned(out, value / EIGHT_DIGITS);
    store(out, spread_digits(uint32_t(value % EIGHT_DIGITS)) | ZEROS);
    return out + 8;
}

char *number_print_signed(char *out, int64_t value)
{
    uint64_t mask = value < 0 ? UINT64_MAX : 0;
    return number_print_unsigned(print_sign(out, value < 0), (uint64_t(value) ^ mask) - mask);
}

char *number_print_float(char *out, float value)
{
    return print_float(out, value);
}

char *number_print_double(char *out, double value)
{
    return print_float(out, value);
}

size_t number_measure_float(float value)
{
    return measure_float(value);
}

size_t number_measure_double(double value)
{
    return measure_float(value);
}

const char *number_parse_float(const char *text, const char *end, float *value)
{
    return parse(text, end, value);
}

const char *number_parse_double(const char *text, const char *end, double *value)
{
    return parse(text, end, value);
}
