#include "array/value.h"

#include "base/vector.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are used as they are served");

uint64_t value_integer(const struct dtype *type, const void *element)
{
    if (type->kind == DTYPE_ENUM)
        type = type->base;
    uint64_t value = 0;
    memcpy(&value, element, type->size);
    uint64_t sign = type->kind == DTYPE_INT ? UINT64_C(1) << (8 * type->size - 1) : 0;
    return (value ^ sign) - sign;
}

static inline float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float float_of_bfloat(uint16_t bits)
{
    return float_of_bits((uint32_t)bits << 16);
}

/* Without branches, so that it vectorises. */
static inline float float_of_half(uint16_t bits)
{
    uint32_t magnitude = bits & 0x7FFFU;
    float small = (float)(int32_t)magnitude * 0x1p-24F;
    uint32_t subnormal;
    memcpy(&subnormal, &small, sizeof subnormal);
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 0x70000000U : 0x38000000U);
    uint32_t is_subnormal = -(uint32_t)(magnitude < 0x400);
    return float_of_bits((bits & 0x8000U) << 16 | (subnormal & is_subnormal) |
                         (normal & ~is_subnormal));
}

#define KEY(kind, size) ((size_t)(kind) * 32 + (size))

#define CAST_CASE(kind, stored, widen)                                                             \
    case KEY(kind, sizeof(stored)):                                                                \
        for (size_t i = 0; i < count; i++) {                                                       \
            stored value;                                                                          \
            memcpy(&value, (const char *)elements + i * sizeof value, sizeof value);               \
            out[i] = (typeof(*out))widen(value);                                                   \
        }                                                                                          \
        break

#define CAST_ALL                                                                                   \
    switch (KEY(type->kind == DTYPE_ENUM ? type->base->kind : type->kind, type->size)) {           \
        CAST_CASE(DTYPE_INT, int8_t, );                                                            \
        CAST_CASE(DTYPE_INT, int16_t, );                                                           \
        CAST_CASE(DTYPE_INT, int32_t, );                                                           \
        CAST_CASE(DTYPE_INT, int64_t, );                                                           \
        CAST_CASE(DTYPE_UINT, uint16_t, );                                                         \
        CAST_CASE(DTYPE_UINT, uint32_t, );                                                         \
        CAST_CASE(DTYPE_UINT, uint64_t, );                                                         \
        CAST_CASE(DTYPE_BFLOAT, uint16_t, float_of_bfloat);                                        \
        CAST_CASE(DTYPE_FLOAT, uint16_t, float_of_half);                                           \
        CAST_CASE(DTYPE_FLOAT, float, );                                                           \
        CAST_CASE(DTYPE_FLOAT, double, );                                                          \
        CAST_CASE(DTYPE_FLOAT, long double, );                                                     \
    default: /* also booleans */                                                                   \
        CAST_CASE(DTYPE_UINT, uint8_t, );                                                          \
    }

VECTORISED void values_to_double(const struct dtype *type, const void *elements, size_t count,
                                 double *out)
{
    CAST_ALL;
}

VECTORISED void values_to_float(const struct dtype *type, const void *elements, size_t count,
                                float *out)
{
    CAST_ALL;
}

VECTORISED void values_to_integer(const struct dtype *type, const void *elements, size_t count,
                                  uint64_t *out)
{
    CAST_ALL;
}

#define SWAP_CASE(bits)                                                                            \
    case (bits) / 8:                                                                               \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint##bits##_t value;                                                                  \
            memcpy(&value, bytes + i * sizeof value, sizeof value);                                \
            value = __builtin_bswap##bits(value);                                                  \
            memcpy(bytes + i * sizeof value, &value, sizeof value);                                \
        }                                                                                          \
        break

VECTORISED void values_swap_bytes(void *items, size_t count, size_t size)
{
    char *bytes = items;
    switch (size) {
        SWAP_CASE(16);
        SWAP_CASE(32);
        SWAP_CASE(64);
    default:
        for (; count > 0; count--, bytes += size) {
            for (size_t i = 0; i < size / 2; i++) {
                char byte = bytes[i];
                bytes[i] = bytes[size - 1 - i];
                bytes[size - 1 - i] = byte;
            }
        }
    }
}
