/* narrow_integers.c: a conversion function for libhdf5. */
#include "hdf5/worker/narrow_integers.h"

#include "hdf5/worker/library.h"

struct narrowing {
    size_t size;
    unsigned above, unused; /* bits above the value, and both above and below it */
    bool is_signed, is_big_endian;
};

static bool applies(hid_t from, hid_t to)
{
    size_t size = H5Tget_size(from), precision = H5Tget_precision(from);
    H5T_order_t order = H5Tget_order(from);
    return size <= sizeof(uint64_t) && precision > 0 &&
           precision + (size_t)H5Tget_offset(from) <= 8 * size &&
           (order == H5T_ORDER_LE || order == H5T_ORDER_BE) && H5Tget_size(to) == size &&
           H5Tget_precision(to) == 8 * size && H5Tget_order(to) == H5T_ORDER_LE &&
           H5Tget_sign(to) == H5Tget_sign(from) && (size & (size - 1)) == 0;
}

static inline __attribute__((always_inline)) void widen(struct narrowing how, size_t size,
                                                        char *values, size_t count, size_t stride)
{
    for (; count > 0; count--, values += stride) {
        uint64_t bits = 0;
        memcpy(&bits, values, size);
        if (how.is_big_endian)
            bits = __builtin_bswap64(bits) >> (64 - 8 * size);
        bits <<= how.above;
        bits = how.is_signed ? (uint64_t)((int64_t)bits >> how.unused) : bits >> how.unused;
        memcpy(values, &bits, size);
    }
}

static herr_t convert(hid_t from, hid_t to, H5T_cdata_t *call, size_t count, size_t stride, size_t,
                      void *values, void *, hid_t)
{
    if (call->command == H5T_CONV_INIT)
        return applies(from, to) ? 0 : -1;
    if (call->command != H5T_CONV_CONV)
        return 0;
    unsigned unused = 64 - (unsigned)H5Tget_precision(from);
    struct narrowing how = {H5Tget_size(from), unused - (unsigned)H5Tget_offset(from), unused,
                            H5Tget_sign(from) == H5T_SGN_2, H5Tget_order(from) == H5T_ORDER_BE};
    stride = stride ? stride : how.size;
    /* A constant size turns each memcpy into a load or a store. */
    if (how.size == 2)
        widen(how, 2, values, count, stride);
    else if (how.size == 4)
        widen(how, 4, values, count, stride);
    else
        widen(how, how.size, values, count, stride);
    return 0;
}

bool narrow_integers_register(void)
{
    static bool is_registered;
    if (!is_registered)
        is_registered =
            H5Tregister(H5T_PERS_SOFT, "slabfs_narrow", H5T_STD_I16LE, H5T_STD_I32LE, convert) >= 0;
    return is_registered;
}
