/* bitshuffle.c: the bitshuffle filter: blocks of items, stored as a row for each of their bits.
 *
 * A block holds a multiple of 8 items, and the up to 7 left over follow as they are. Compressed
 * data starts with the total size and the block size, and has each block behind its length. */
#include "codec/lanes.h"
#include "codec/stage.h"

enum {
    ITEM_SIZE = 2,
    BLOCK_ITEMS,
    COMPRESSION
};

enum {
    PLAIN = 0,
    WITH_LZ4 = 2,
    WITH_ZSTD = 3
};

/* The writer's choice where the file names no block size; it is part of the format. */
enum {
    DEFAULT_BLOCK_BYTES = 8192,
    DEFAULT_LEAST_ITEMS = 128
};

/* Transposes the 8 x 8 bits that each column of bytes holds, by swapping ever smaller squares. */
VECTOR_INLINE void bitshuffle_transpose_columns(const char *rows, size_t stride, size_t width,
                                                char *out)
{
    static const uint32_t masks[] = {0x55555555, 0x33333333, 0x0f0f0f0f};
    lanes row[8] = {};
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        memcpy(&row[i], rows + i * stride, width);
#pragma GCC unroll 3
    for (int level = 0; level < 3; level++) {
        int side = 1 << level;
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            if (i & side)
                continue;
            lanes differing = ((row[i] >> side) ^ row[i + side]) & masks[level];
            row[i + side] ^= differing;
            row[i] ^= differing << side;
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++)
        memcpy(out + i * stride, &row[i], width);
}

/* Turns 8 rows of bits into 8 rows of bytes, of which row i has the items 8n + i. */
VECTORISED static void bitshuffle_transpose_rows(const char *rows, size_t width, char *out)
{
    size_t done = 0;
    for (; done + VECTOR_SIZE <= width; done += VECTOR_SIZE)
        bitshuffle_transpose_columns(rows + done, width, VECTOR_SIZE, out + done);
    if (done < width)
        bitshuffle_transpose_columns(rows + done, width, width - done, out + done);
}

/* `planes` is as large as the block, and may be where `rows` lie. */
static void bitshuffle_restore(const char *rows, size_t count, size_t item_size, char *planes,
                               char *out)
{
    for (size_t byte = 0; byte < item_size; byte++) {
        bitshuffle_transpose_rows(rows + byte * count, count / 8, out);
        shuffle_join_planes(out, count / 8, 8, planes + byte * count);
    }
    shuffle_join_planes(planes, count, item_size, out);
}

/* Takes the next block, of `size` bytes. If it is compressed, `rows` ends up in `spare`. */
static int bitshuffle_take_rows(const struct filter *filter, struct span *in, size_t size,
                                char *spare, struct span *rows)
{
    unsigned compression = stage_parameter(filter, COMPRESSION);
    if (compression == PLAIN)
        return stage_take(in, size, rows);
    struct span block;
    TRY(stage_take_block(in, &block));
    *rows = (struct span){spare, size};
    if (compression == WITH_LZ4)
        return lz4_decode_block(block, spare, size);
    struct room room = {.data = spare, .capacity = size};
    int status = zstd_decode(filter, block, &room);
    return status == -ENOMEM || (status == 0 && room.size == size) ? status : stage_damaged();
}

static int bitshuffle_decode_blocks(const struct filter *filter, struct span in, size_t block_items,
                                    char *spare, struct room *out)
{
    size_t item_size = filter->parameters[ITEM_SIZE];
    size_t left = out->size / item_size;
    char *to = out->data;
    struct span rows;
    while (left >= 8) {
        size_t count = MIN(block_items, left / 8 * 8);
        TRY(bitshuffle_take_rows(filter, &in, count * item_size, spare, &rows));
        bitshuffle_restore(rows.data, count, item_size, spare, to);
        to += count * item_size;
        left -= count;
    }
    TRY(stage_take(&in, left * item_size, &rows));
    memcpy(to, rows.data, rows.size);
    return 0;
}

bool bitshuffle_supports(const struct filter *filter)
{
    unsigned compression = stage_parameter(filter, COMPRESSION);
    return stage_parameter(filter, ITEM_SIZE) > 0 &&
           (compression == PLAIN || compression == WITH_LZ4 || compression == WITH_ZSTD);
}

int bitshuffle_decode(const struct filter *filter, struct span in, struct room *out)
{
    size_t item_size = filter->parameters[ITEM_SIZE];
    uint64_t total = in.size;
    uint64_t block_items = stage_parameter(filter, BLOCK_ITEMS);
    if (stage_parameter(filter, COMPRESSION) != PLAIN) {
        TRY(stage_take_number(&in, sizeof(uint64_t), &total));
        TRY(stage_take_number(&in, sizeof(uint32_t), &block_items));
        block_items /= item_size;
    }
    if (!block_items)
        block_items = MAX(DEFAULT_BLOCK_BYTES / item_size / 8 * 8, DEFAULT_LEAST_ITEMS);
    if (!total || total % item_size || block_items % 8)
        return stage_damaged();
    TRY(stage_expect(out, total));

    char *spare = allocate_uninitialised(MIN(block_items, total / item_size), item_size);
    if (!spare)
        return -ENOMEM;
    int status = bitshuffle_decode_blocks(filter, in, block_items, spare, out);
    free(spare);
    return status;
}
