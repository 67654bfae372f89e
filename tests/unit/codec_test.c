/* codec_test.c: every filter against its library's encoder, or a plain one written here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <blosc.h>
#include <bzlib.h>
#include <cmocka.h>
#include <lz4.h>
#include <lzf.h>
#include <szlib.h>
#include <zlib.h>
#include <zstd.h>

#undef fail /* cmocka's; ours is not used here */
#include "base/buffer.h"
#include "codec/codec.h"

enum {
    DEFLATE = 1,
    SHUFFLE = 2,
    FLETCHER32 = 3,
    SZIP = 4,
    BZIP2 = 307,
    LZF = 32000,
    BLOSC = 32001,
    LZ4 = 32004,
    BITSHUFFLE = 32008,
    ZSTD = 32015
};

#define FILTER(id, ...)                                                                            \
    {                                                                                              \
        id, sizeof((unsigned[]){__VA_ARGS__}) / sizeof(unsigned), (unsigned[])                     \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const struct filter filters[] = {
    FILTER(DEFLATE, 6),
    FILTER(SHUFFLE, 2),
    FILTER(SHUFFLE, 3),
    FILTER(SHUFFLE, 4),
    FILTER(SHUFFLE, 8),
    FILTER(SHUFFLE, 16),
    FILTER(SHUFFLE, 12),
    FILTER(SHUFFLE, 47),
    {FLETCHER32, 0, nullptr},
    FILTER(SZIP, SZ_NN_OPTION_MASK, 8, 8, 21),
    FILTER(SZIP, SZ_NN_OPTION_MASK, 16, 16, 64),
    FILTER(SZIP, SZ_EC_OPTION_MASK, 8, 32, 100),
    FILTER(BZIP2, 1),
    FILTER(LZF, 0),
    FILTER(BLOSC, 0),
    FILTER(LZ4, 1000),
    FILTER(BITSHUFFLE, 0, 4, 1, 512, 0),
    FILTER(BITSHUFFLE, 0, 4, 4, 72, 2),
    FILTER(BITSHUFFLE, 0, 4, 2, 1024, 3),
    FILTER(ZSTD, 3),
};

static size_t draw(size_t limit)
{
    static unsigned short state[3] = {1, 2, 3};
    return (size_t)nrand48(state) % limit;
}

static void append_big_endian(struct buffer *out, uint64_t number, int size)
{
    while (size--)
        buffer_append_byte(out, (char)(number >> 8 * size));
}

static uint32_t plain_fletcher32(struct span data)
{
    uint32_t words = 0;
    uint32_t totals = 0;
    for (size_t i = 0; i < data.size; i += 2) {
        words += (uint8_t)data.data[i] << 8 | (i + 1 < data.size ? (uint8_t)data.data[i + 1] : 0);
        words = (words & 0xffff) + (words >> 16);
        totals += words;
        totals = (totals & 0xffff) + (totals >> 16);
    }
    return totals << 16 | words;
}

static void append_block(struct buffer *out, struct span in, bool is_zstd, bool may_store)
{
    char block[8192];
    size_t size = is_zstd
                      ? ZSTD_compress(block, sizeof block, in.data, in.size, 1)
                      : (size_t)LZ4_compress_default(in.data, block, (int)in.size, sizeof block);
    struct span chosen = may_store && size >= in.size ? in : (struct span){block, size};
    append_big_endian(out, chosen.size, 4);
    buffer_append(out, chosen.data, chosen.size);
}

static void encode_bitshuffle(const unsigned *parameters, struct span in, struct buffer *out)
{
    size_t item = parameters[2];
    if (parameters[4]) {
        append_big_endian(out, in.size, 8);
        append_big_endian(out, parameters[3] * item, 4);
    }
    while (in.size / item >= 8) {
        size_t count = MIN(parameters[3], in.size / item / 8 * 8);
        uint8_t rows[4096] = {};
        for (size_t i = 0; i < count; i++)
            for (size_t bit = 0; bit < 8 * item; bit++)
                if (in.data[i * item + bit / 8] >> bit % 8 & 1)
                    rows[(bit * count + i) / 8] |= 1 << i % 8;
        struct span block = {(char *)rows, count * item};
        if (parameters[4])
            append_block(out, block, parameters[4] == 3, false);
        else
            buffer_append(out, block.data, block.size);
        in = (struct span){in.data + block.size, in.size - block.size};
    }
    buffer_append(out, in.data, in.size);
}

/* Returns 0 where the filter declines the input. */
static size_t compress_whole(const struct filter *filter, struct span in, char *to, size_t room)
{
    const unsigned *parameters = filter->parameters;
    unsigned size = (unsigned)room;
    switch (filter->id) {
    case DEFLATE:
        return compress((Bytef *)to, &room, (const Bytef *)in.data, in.size) == Z_OK ? room : 0;
    case BZIP2:
        return BZ2_bzBuffToBuffCompress(to, &size, (char *)in.data, in.size, 1, 0, 0) ? 0 : size;
    case LZF:
        return lzf_compress(in.data, in.size, to, size);
    case BLOSC:
        return blosc_compress_ctx(5, 1, 4, in.size, in.data, to, room, "lz4", 0, 1);
    case ZSTD:
        return ZSTD_compress(to, room, in.data, in.size, 3);
    default:
        memcpy(to, &in.size, 4);
        room -= 4;
        SZ_com_t stream = {(int)parameters[0], (int)parameters[2], (int)parameters[1],
                           (int)parameters[3]};
        if (in.size % (parameters[2] / 8))
            return 0;
        return SZ_BufftoBuffCompress(to + 4, &room, in.data, in.size, &stream) ? 0 : room + 4;
    }
}

/* Leaves `out` empty where the filter declines the input. */
static void encode(const struct filter *filter, struct span in, struct buffer *out)
{
    size_t first = filter->parameter_count ? filter->parameters[0] : 1;
    if (filter->id == SHUFFLE) {
        buffer_append(out, in.data, in.size);
        for (size_t i = 0; i < in.size / first * first; i++)
            out->data[i % first * (in.size / first) + i / first] = in.data[i];
    } else if (filter->id == FLETCHER32) {
        buffer_append(out, in.data, in.size);
        buffer_append(out, &(uint32_t){plain_fletcher32(in)}, 4);
    } else if (filter->id == LZ4) {
        append_big_endian(out, in.size, 8);
        append_big_endian(out, first, 4);
        for (size_t i = 0; i < in.size; i += first)
            append_block(out, (struct span){in.data + i, MIN(first, in.size - i)}, false, true);
    } else if (filter->id == BITSHUFFLE) {
        if (in.size % filter->parameters[2] == 0)
            encode_bitshuffle(filter->parameters, in, out);
    } else {
        size_t room = 2 * in.size + 1024;
        out->size = compress_whole(filter, in, buffer_reserve(out, room), room);
    }
}

static struct buffer sample(size_t size)
{
    struct buffer data = {};
    size_t spread = draw(2) ? 4 : 256;
    for (size_t i = 0; i < size; i++)
        buffer_append_byte(&data, (char)(i / 64 + draw(spread)));
    return data;
}

/* Every buffer is of just the promised size, for AddressSanitizer. */
static int decode(const struct filter *pipeline, size_t count, uint32_t skipped, struct span stored,
                  struct span expected)
{
    char *in = malloc(MAX(stored.size, 1));
    char *out = malloc(MAX(expected.size, 1));
    char *scratch = malloc(MAX(codec_scratch_size(pipeline, count, expected.size), 1));
    memcpy(in, stored.data, stored.size);
    stored.data = in;
    int status = codec_decode(pipeline, count, skipped, stored, out, expected.size, scratch);
    if (status == 0)
        assert_memory_equal(out, expected.data, expected.size);
    free(in);
    free(out);
    free(scratch);
    return status;
}

static void any_order_and_any_mask_give_the_original(void **)
{
    for (int round = 0; round < 1500; round++) {
        struct buffer original = sample(draw(2) ? 1 + draw(300) : 4 + 4 * draw(6000));
        struct buffer data = {};
        buffer_append(&data, original.data, original.size);
        struct filter pipeline[4];
        size_t count = draw(COUNT_OF(pipeline) + 1);
        uint32_t skipped = 0;
        for (size_t i = 0; i < count; i++) {
            pipeline[i] = filters[draw(COUNT_OF(filters))];
            struct buffer next = {};
            if (draw(5))
                encode(&pipeline[i], buffer_span(&data), &next);
            skipped |= (uint32_t)!next.size << i;
            buffer_free(next.size ? &data : &next);
            data = next.size ? next : data;
        }
        assert_int_equal(
            decode(pipeline, count, skipped, buffer_span(&data), buffer_span(&original)), 0);
        buffer_free(&data);
        buffer_free(&original);
    }
}

static void data_of_the_wrong_length_is_an_error(void **)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        struct buffer original = sample(4800);
        struct buffer data = {};
        encode(&filters[i], (struct span){original.data, 4000}, &data);
        struct span stored = buffer_span(&data);
        assert_int_equal(decode(&filters[i], 1, 0, stored, (struct span){original.data, 4000}), 0);
        for (size_t size = 3200; size <= 4800; size += 1600)
            assert_int_equal(decode(&filters[i], 1, 0, stored, (struct span){original.data, size}),
                             -EIO);
        for (stored.size = 0; stored.size + 8 < data.size; stored.size += 1 + stored.size / 2)
            assert_int_equal(decode(&filters[i], 1, 0, stored, (struct span){original.data, 4000}),
                             -EIO);
        buffer_free(&data);
        buffer_free(&original);
    }
}

static void fletcher32_accepts_both_byte_orders_and_nothing_else(void **)
{
    const struct filter filter = {FLETCHER32, 0, nullptr};
    for (int kind = 0; kind < 3; kind++) { /* zeros and ones are the two forms of a sum of 0 */
        struct buffer data = sample(100000 + kind / 2);
        struct buffer stored = {};
        if (kind < 2)
            memset(data.data, -kind, data.size);
        encode(&filter, buffer_span(&data), &stored);
        assert_int_equal(decode(&filter, 1, 0, buffer_span(&stored), buffer_span(&data)), 0);
        char *sum = stored.data + data.size;
        memcpy(sum, (char[]){sum[1], sum[0], sum[3], sum[2]}, 4);
        assert_int_equal(decode(&filter, 1, 0, buffer_span(&stored), buffer_span(&data)), 0);
        stored.data[777] ^= 1;
        assert_int_equal(decode(&filter, 1, 0, buffer_span(&stored), buffer_span(&data)), -EIO);
        assert_non_null(strstr(error_text(), "checksum"));
        buffer_free(&stored);
        buffer_free(&data);
    }
}

static void one_filter_finds_its_own_output_size(void **)
{
    struct buffer original = {};
    buffer_repeat(&original, 'x', 400000);
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        struct buffer data = {};
        encode(&filters[i], buffer_span(&original), &data);
        void *out;
        size_t size;
        assert_int_equal(codec_decode_one(&filters[i], buffer_span(&data), &out, &size), 0);
        assert_true(span_equal((struct span){out, size}, buffer_span(&original)));
        free(out);
        buffer_free(&data);
    }
    buffer_free(&original);
}

static void other_filters_and_impossible_parameters_are_declined(void **)
{
    const struct filter declined[] = {
        FILTER(5, 1),       FILTER(6, 1),          FILTER(40000, 1),
        FILTER(SHUFFLE, 0), FILTER(BITSHUFFLE, 0), FILTER(SZIP, 0, 0, 8, 8),
    };
    for (size_t i = 0; i < COUNT_OF(declined); i++) {
        assert_false(codec_supports(&declined[i]));
        assert_int_equal(decode(&declined[i], 1, 0, span_of("data"), span_of("data")), -EIO);
    }
    assert_string_equal(codec_name(32013), "zfp");
    assert_null(codec_name(40000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_and_any_mask_give_the_original),
        cmocka_unit_test(data_of_the_wrong_length_is_an_error),
        cmocka_unit_test(fletcher32_accepts_both_byte_orders_and_nothing_else),
        cmocka_unit_test(one_filter_finds_its_own_output_size),
        cmocka_unit_test(other_filters_and_impossible_parameters_are_declined),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
