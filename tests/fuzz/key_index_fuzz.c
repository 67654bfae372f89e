/* key_index_fuzz.c: a crafted index neither loops, nor strays, nor gives the row of another key.
 *
 * The input is a row count, a byte for each key offset, the keys, and then two bytes for each slot.
 * The header and the checksums are made to fit, as a forger would make them. */
#include <xxhash.h>

#include "table/key_index.h"

enum {
    KEY_BYTES = 32,
    BLOCK_WORDS = 8,
    SLOTS = 7,
    ROW_BITS = 40
};

static struct span key_at(const char *keys, unsigned choice)
{
    return (struct span){keys + choice % (KEY_BYTES / 2), choice / (KEY_BYTES / 2) % 4};
}

static void check_lookups(const struct key_index *index)
{
    struct span wanted[2 * KEY_BYTES], key;
    for (unsigned i = 0; i < COUNT_OF(wanted); i++)
        wanted[i] = key_at(index->parts.bytes.data, i);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        uint64_t row;
        if (key_index_find(index, &wanted[i], 1, &row) < 0 || row == KEY_UNKNOWN)
            continue;
        if (row >= index->rows || key_index_key(index, row, &key) < 0 ||
            !span_equal(key, wanted[i]))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t rows = size ? data[0] % 16 : 0, head = 2 + rows + KEY_BYTES;
    if (size < head + 2 * (size_t)SLOTS)
        return 0;
    size_t buckets = (size - head) / (2 * (size_t)SLOTS);
    uint64_t *offsets = allocate(rows + 1, sizeof *offsets);
    char *keys = allocate(KEY_BYTES, 1);
    uint64_t (*blocks)[BLOCK_WORDS] = allocate(buckets + 1, sizeof *blocks);
    if (!offsets || !keys || !blocks)
        abort();
    for (size_t i = 0; i <= rows; i++)
        offsets[i] = data[1 + i] % (KEY_BYTES + 2);
    memcpy(keys, data + 2 + rows, KEY_BYTES);
    memcpy(blocks[0], (uint64_t[]){0, rows, buckets, data[0] >> 7, KEY_BYTES},
           5 * sizeof(uint64_t));
    for (size_t i = 0; i < buckets * SLOTS; i++) {
        const uint8_t *slot = data + head + 2 * i;
        struct span key = key_at(keys, slot[0]);
        uint64_t tag = slot[0] ? XXH3_64bits(key.data, key.size) << ROW_BITS : 0;
        blocks[1 + i / SLOTS][i % SLOTS] = tag | slot[1] % (rows + 2);
    }
    for (size_t i = 0; i <= buckets; i++)
        blocks[i][SLOTS] = XXH3_64bits_withSeed(blocks[i], SLOTS * sizeof(uint64_t), i);

    struct key_parts parts = {.bytes = {keys, KEY_BYTES},
                              .offsets = {(char *)offsets, (rows + 1) * sizeof *offsets},
                              .slots = {(char *)blocks, (buckets + 1) * sizeof *blocks}};
    struct key_index index;
    if (key_index_open(parts, (struct key_loader){}, &index) < 0)
        abort();
    check_lookups(&index);
    free(offsets);
    free(keys);
    free(blocks);
    return 0;
}
