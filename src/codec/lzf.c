/* lzf.c: h5py's LZF filter. */
#include <lzf.h>

#include "codec/stage.h"

int lzf_decode(const struct filter *, struct span in, struct room *out)
{
    errno = 0;
    out->size = lzf_decompress(in.data, (unsigned)in.size, out->data, (unsigned)out->capacity);
    if (out->size)
        return 0;
    return errno == E2BIG ? stage_overflows() : stage_damaged();
}
