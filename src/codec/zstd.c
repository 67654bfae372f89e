/* zstd.c: the Zstandard filter, which is a plain frame. */
#include <zstd.h>
#include <zstd_errors.h>

#include "codec/stage.h"

int zstd_decode(const struct filter *, struct span in, struct room *out)
{
    ZSTD_DCtx *context = contexts_zstd();
    if (!context)
        return -ENOMEM;
    size_t result = ZSTD_decompressDCtx(context, out->data, out->capacity, in.data, in.size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall)
        return stage_overflows();
    return ZSTD_isError(result) ? stage_damaged() : stage_expect(out, result);
}
