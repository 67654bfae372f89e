/* blosc.c: the Blosc filter, whose frames name their own codec and shuffle. */
#include <blosc.h>

#include "base/lazy_library.h"
#include "codec/stage.h"

static typeof(blosc_cbuffer_sizes) *read_sizes;
static typeof(blosc_cbuffer_validate) *validate;
static typeof(blosc_decompress_ctx) *decompress;

static const struct lazy_function functions[] = {{"blosc_cbuffer_sizes", &read_sizes},
                                                 {"blosc_cbuffer_validate", &validate},
                                                 {"blosc_decompress_ctx", &decompress}};
/* It brings the C++ runtime with it, through Snappy. */
static struct lazy_library library = {"libblosc.so.1", functions, COUNT_OF(functions), {}};

int blosc_decode(const struct filter *, struct span in, struct room *out)
{
    TRY(lazy_library_load(&library));
    if (in.size < BLOSC_MIN_HEADER_LENGTH)
        return stage_damaged();
    size_t size;
    size_t frame_size;
    size_t block_size;
    read_sizes(in.data, &size, &frame_size, &block_size);
    /* The decoder is not told the input's length: it trusts the frame's. */
    if (frame_size > in.size || validate(in.data, frame_size, &size) < 0)
        return stage_damaged();
    TRY(stage_expect(out, size));
    return decompress(in.data, out->data, size, 1) == (int)size ? 0 : stage_damaged();
}
