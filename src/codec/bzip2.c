/* bzip2.c: the bzip2 filter, which is a plain stream. */
#include <bzlib.h>

#include "codec/stage.h"

int bzip2_decode(const struct filter *, struct span in, struct room *out)
{
    unsigned size = (unsigned)out->capacity;
    switch (
        BZ2_bzBuffToBuffDecompress(out->data, &size, (char *)in.data, (unsigned)in.size, 0, 0)) {
    case BZ_OK:
        return stage_expect(out, size);
    case BZ_OUTBUFF_FULL:
        return stage_overflows();
    case BZ_MEM_ERROR:
        return fail(ENOMEM, "out of memory for a decoder");
    default:
        return stage_damaged();
    }
}
