/* deflate.c: HDF5's gzip filter, which is a zlib stream. */
#include <libdeflate.h>

#include "codec/stage.h"

int deflate_decode(const struct filter *, struct span in, struct room *out)
{
    struct libdeflate_decompressor *context = contexts_deflate();
    if (!context)
        return -ENOMEM;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(context, in.data, in.size, out->data, out->capacity, &out->size);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return stage_overflows();
    return result == LIBDEFLATE_SUCCESS ? 0 : stage_damaged();
}
