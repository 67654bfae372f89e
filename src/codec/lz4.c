/* lz4.c: the LZ4 filter: the total size and the block size, then blocks behind their lengths. */
#include <limits.h>
#include <lz4.h>

#include "codec/stage.h"

int lz4_decode_block(struct span in, char *out, size_t size)
{
    if (in.size > INT_MAX || size > INT_MAX ||
        LZ4_decompress_safe(in.data, out, (int)in.size, (int)size) != (int)size)
        return stage_damaged();
    return 0;
}

int lz4_decode(const struct filter *, struct span in, struct room *out)
{
    uint64_t total;
    uint64_t block_size;
    TRY(stage_take_number(&in, sizeof(uint64_t), &total));
    TRY(stage_take_number(&in, sizeof(uint32_t), &block_size));
    TRY(stage_expect(out, total));
    if (!block_size)
        return stage_damaged();
    for (size_t done = 0; done < total; done += block_size) {
        size_t size = MIN(block_size, total - done);
        struct span block;
        TRY(stage_take_block(&in, &block));
        if (block.size == size) /* it did not shrink, and was stored as it is */
            memcpy(out->data + done, block.data, size);
        else
            TRY(lz4_decode_block(block, out->data + done, size));
    }
    return 0;
}
