/* stage.h: what the pipeline asks of one filter's adapter, and what the adapters share. */
#pragma once

#include "codec/codec.h"

/* Memory that a stage fills. */
struct room {
    char *data;
    size_t capacity;
    size_t size; /* what was written */
};

/* Fails with ENOBUFS if `out` is too small, and with EIO if `in` is damaged. `in` is not empty, and
 * neither it nor `out` is above STAGE_LIMIT. */
typedef int stage_function(const struct filter *filter, struct span in, struct room *out);

#define STAGE_LIMIT ((size_t)UINT32_MAX)

stage_function bitshuffle_decode, blosc_decode, bzip2_decode, deflate_decode, lz4_decode,
    lzf_decode, shuffle_decode, szip_decode, zstd_decode;

bool bitshuffle_supports(const struct filter *filter);
bool shuffle_supports(const struct filter *filter);
bool szip_supports(const struct filter *filter);

/* Checks the sum at the end of `data`, and cuts it off. */
int fletcher32_verify(struct span *data);

/* One bare LZ4 block that must give exactly `size` bytes. */
int lz4_decode_block(struct span in, char *out, size_t size);

/* Joins `item_size` planes of `count` bytes each into `count` items. */
void shuffle_join_planes(const char *planes, size_t count, size_t item_size, char *items);

/* This thread's decoders, freed when it ends; nullptr with the cause recorded. */
struct libdeflate_decompressor *contexts_deflate(void);
struct ZSTD_DCtx_s *contexts_zstd(void);

#define stage_damaged() fail(EIO, "the data is damaged")
#define stage_overflows() fail(ENOBUFS, "the data is longer than it should be")

static inline unsigned stage_parameter(const struct filter *filter, size_t index)
{
    return index < filter->parameter_count ? filter->parameters[index] : 0;
}

/* Moves the first `size` bytes of `in` to `front`. */
static inline int stage_take(struct span *in, uint64_t size, struct span *front)
{
    if (size > in->size)
        return fail(EIO, "the data is cut short");
    *front = (struct span){in->data, size};
    *in = (struct span){in->data + size, in->size - size};
    return 0;
}

/* Takes a big-endian number of `size` bytes. */
static inline int stage_take_number(struct span *in, size_t size, uint64_t *number)
{
    struct span bytes;
    TRY(stage_take(in, size, &bytes));
    *number = 0;
    for (size_t i = 0; i < size; i++)
        *number = *number << 8 | (unsigned char)bytes.data[i];
    return 0;
}

/* Takes a block that its length precedes. */
static inline int stage_take_block(struct span *in, struct span *block)
{
    uint64_t size;
    TRY(stage_take_number(in, sizeof(uint32_t), &size));
    return stage_take(in, size, block);
}

/* Accepts the output size that the input declares. */
static inline int stage_expect(struct room *out, uint64_t size)
{
    if (size > out->capacity)
        return stage_overflows();
    out->size = size;
    return 0;
}
