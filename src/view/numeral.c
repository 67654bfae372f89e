/* numeral.c: elements that are plain numbers as text, a run at a time. */
#include "view/numeral.h"

#include <float.h>
#include <stdckdint.h>

enum {
    WIDEST = 48,    /* no numeral's width is more */
    LEAST_BATCH = 8 /* fewer elements are printed sooner one by one */
};

#define DEFINE_PRINTER(name, type, printer)                                                        \
    static char *name(char *out, const void *element)                                              \
    {                                                                                              \
        type value;                                                                                \
        memcpy(&value, element, sizeof value);                                                     \
        return printer(out, value);                                                                \
    }

/* One that does not fit is gathered as a value that no batch covers. */
#define DEFINE_INTEGER(name, printer)                                                              \
    DEFINE_PRINTER(print_##name, name##_t, printer)                                                \
    static void gather_##name(const char *elements, size_t stride, size_t count, int32_t *out)     \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            name##_t value;                                                                        \
            memcpy(&value, elements + i * stride, sizeof value);                                   \
            if (ckd_add(&out[i], value, 0))                                                        \
                out[i] = INT32_MAX;                                                                \
        }                                                                                          \
    }

DEFINE_INTEGER(int8, number_print_signed)
DEFINE_INTEGER(int16, number_print_signed)
DEFINE_INTEGER(int32, number_print_signed)
DEFINE_INTEGER(int64, number_print_signed)
DEFINE_INTEGER(uint8, number_print_unsigned)
DEFINE_INTEGER(uint16, number_print_unsigned)
DEFINE_INTEGER(uint32, number_print_unsigned)
DEFINE_INTEGER(uint64, number_print_unsigned)
DEFINE_PRINTER(print_half, uint16_t, number_print_half)
DEFINE_PRINTER(print_bfloat, uint16_t, number_print_bfloat)
DEFINE_PRINTER(print_float, float, number_print_float)
DEFINE_PRINTER(print_double, double, number_print_double)
DEFINE_PRINTER(print_long_double, long double, number_print_long_double)

static char *print_bool(char *out, const void *element)
{
    *out = *(const char *)element ? '1' : '0';
    return out + 1;
}

static size_t measure_float(const void *element)
{
    float value;
    memcpy(&value, element, sizeof value);
    return number_measure_float(value);
}

static size_t measure_double(const void *element)
{
    double value;
    memcpy(&value, element, sizeof value);
    return number_measure_double(value);
}

static const struct {
    enum dtype_kind kind;
    struct numeral numeral;
} numerals[] = {
    {DTYPE_FLOAT, {4, 19, print_float, measure_float, gather_int32}}, /* -1000000000000000.0 */
    {DTYPE_FLOAT, {8, 24, print_double, measure_double, nullptr}},    /* -2.2250738585072014e-308 */
    {DTYPE_FLOAT, {2, 11, print_half, nullptr, nullptr}},             /* -0.00010014 */
    {DTYPE_FLOAT, {sizeof(long double), LDBL_DECIMAL_DIG + 8, print_long_double, nullptr, nullptr}},
    {DTYPE_BFLOAT, {2, 19, print_bfloat, nullptr, nullptr}},
    {DTYPE_INT, {1, 4, print_int8, nullptr, gather_int8}},
    {DTYPE_INT, {2, 6, print_int16, nullptr, gather_int16}},
    {DTYPE_INT, {4, 11, print_int32, nullptr, gather_int32}},
    {DTYPE_INT, {8, 20, print_int64, nullptr, gather_int64}},
    {DTYPE_UINT, {1, 3, print_uint8, nullptr, gather_uint8}},
    {DTYPE_UINT, {2, 5, print_uint16, nullptr, gather_uint16}},
    {DTYPE_UINT, {4, 10, print_uint32, nullptr, gather_uint32}},
    {DTYPE_UINT, {8, 20, print_uint64, nullptr, gather_uint64}},
    {DTYPE_BOOL, {1, 1, print_bool, nullptr, nullptr}},
};

const struct numeral *numeral_of(const struct dtype *type)
{
    for (size_t i = 0; i < COUNT_OF(numerals); i++)
        if (numerals[i].kind == type->kind && numerals[i].numeral.size == type->size)
            return &numerals[i].numeral;
    return nullptr;
}

static char *print_json(char *out, const struct numeral *numeral, const char *element)
{
    char *end = numeral->print(out, element);
    return end[-1] <= '9' ? end : mempcpy(out, "null", 4); /* only nan and inf end in a letter */
}

char *numeral_print(char *out, const struct numeral *numeral, const char *element,
                    const struct numeral_run *run)
{
    if (!run->width)
        return run->is_json ? print_json(out, numeral, element) : numeral->print(out, element);
    /* Prints after a row of spaces and copies a fixed amount, which beats an exact one. */
    char row[WIDEST + NUMBER_ROOM + WIDEST];
    memset(row, ' ', WIDEST);
    memcpy(out, numeral->print(row + WIDEST, element) - run->width, WIDEST);
    return out + run->width;
}

static bool fill_batch(struct digit_batch *batch, const struct numeral *numeral,
                       const char *elements, size_t stride, size_t count, bool sizes_only)
{
    if (!numeral->gather || count < LEAST_BATCH)
        return false;
    int32_t values[DIGIT_BATCH];
    if (count < DIGIT_BATCH)
        memset(values, 0, sizeof values);
    if (numeral->gather == gather_int32 && stride == sizeof *values)
        memcpy(values, elements, count * stride);
    else
        numeral->gather(elements, stride, count, values);
    return numeral->print == print_float ? digit_batch_of_floats(batch, values, sizes_only)
                                         : digit_batch_of_integers(batch, values, sizes_only);
}

void numeral_fill(struct digit_batch *batch, const struct numeral *numeral, const char *elements,
                  size_t stride, size_t count)
{
    if (!fill_batch(batch, numeral, elements, stride, count, false))
        memset(batch->sizes, 0, sizeof batch->sizes);
}

void numeral_append(struct buffer *out, const struct numeral *numeral, const void *elements,
                    size_t count, const struct numeral_run *run)
{
    /* Copies, since the compiler must assume that writing text changes anything else. */
    const struct numeral number = *numeral;
    const struct numeral_run layout = *run;
    const char *element = elements;
    uint64_t left_in_line = layout.per_line ? layout.per_line - layout.column : UINT64_MAX;
    for (size_t taken; count > 0; count -= taken) {
        taken = MIN(count, DIGIT_BATCH);
        char *end = buffer_reserve(out, taken * (number.width + strlen("],[")) + NUMBER_ROOM);
        if (!end)
            return;
        struct digit_batch batch;
        bool has_batch = fill_batch(&batch, &number, element, number.size, taken, false);
        for (size_t i = 0; i < taken; i++, element += number.size) {
            end = has_batch && batch.sizes[i] ? numeral_copy(end, &batch, i, layout.width)
                                              : numeral_print(end, &number, element, &layout);
            *end++ = layout.separator;
            if (--left_in_line == 0) {
                if (layout.is_json)
                    end = mempcpy(end - 1, "],[", 3);
                else
                    end[-1] = '\n';
                left_in_line = layout.per_line;
            }
        }
        out->size = (size_t)(end - out->data);
    }
}

static size_t measure_one(const struct numeral *numeral, const char *element, bool is_json)
{
    size_t size = numeral->measure ? numeral->measure(element) : 0;
    /* A text of 3 bytes may be nan or inf, which JSON spells with 4. */
    if (size && !(is_json && size == 3))
        return size;
    char text[NUMBER_ROOM];
    char *end = is_json ? print_json(text, numeral, element) : numeral->print(text, element);
    return (size_t)(end - text);
}

uint64_t numeral_measure(const struct numeral *numeral, const void *elements, size_t stride,
                         size_t count, bool is_json)
{
    const char *element = elements;
    uint64_t total = count;
    for (size_t taken; count > 0; count -= taken) {
        taken = MIN(count, DIGIT_BATCH);
        struct digit_batch batch;
        bool has_batch = fill_batch(&batch, numeral, element, stride, taken, true);
        for (size_t i = 0; i < taken; i++, element += stride)
            total += has_batch && batch.sizes[i] ? (size_t)batch.sizes[i]
                                                 : measure_one(numeral, element, is_json);
    }
    return total;
}
