/* codec.c: the table of filters, and the pipeline that undoes them with the fewest copies. */
#include "codec/stage.h"

enum {
    SHUFFLE = 2,
    FLETCHER32 = 3,
    MOST_FILTERS = 32
};

/* The most that codec_decode_one produces. */
#define UNKNOWN_SIZE_LIMIT GIB

static int codec_copy(struct span in, struct room *out)
{
    TRY(stage_expect(out, in.size));
    if (in.size)
        memcpy(out->data, in.data, in.size);
    return 0;
}

/* Only as the last stage; elsewhere the data stays where it is. */
static int codec_verify_and_copy(const struct filter *, struct span in, struct room *out)
{
    TRY(fletcher32_verify(&in));
    return codec_copy(in, out);
}

static const struct codec {
    unsigned id;
    const char *name;
    stage_function *decode;                        /* nullptr for what is left to libhdf5 */
    bool (*supports)(const struct filter *filter); /* nullptr if the parameters do not matter */
} codecs[] = {
    {1, "deflate", deflate_decode, nullptr},
    {SHUFFLE, "shuffle", shuffle_decode, shuffle_supports},
    {FLETCHER32, "fletcher32", codec_verify_and_copy, nullptr},
    {4, "szip", szip_decode, szip_supports},
    {5, "nbit", nullptr, nullptr},
    {6, "scaleoffset", nullptr, nullptr},
    {305, "lzo", nullptr, nullptr},
    {307, "bzip2", bzip2_decode, nullptr},
    {32000, "lzf", lzf_decode, nullptr},
    {32001, "blosc", blosc_decode, nullptr},
    {32003, "snappy", nullptr, nullptr},
    {32004, "lz4", lz4_decode, nullptr},
    {32008, "bitshuffle", bitshuffle_decode, bitshuffle_supports},
    {32013, "zfp", nullptr, nullptr},
    {32015, "zstd", zstd_decode, nullptr},
    {32017, "sz", nullptr, nullptr},
    {32018, "fcidecomp", nullptr, nullptr},
    {32019, "jpeg", nullptr, nullptr},
    {32020, "vbz", nullptr, nullptr},
    {32024, "sz3", nullptr, nullptr},
    {32026, "blosc2", nullptr, nullptr},
    {32028, "sperr", nullptr, nullptr},
};

static const struct codec *codec_find(unsigned id)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (codecs[i].id == id)
            return &codecs[i];
    return nullptr;
}

const char *codec_name(unsigned id)
{
    const struct codec *codec = codec_find(id);
    return codec ? codec->name : nullptr;
}

bool codec_supports(const struct filter *filter)
{
    const struct codec *codec = codec_find(filter->id);
    return codec && codec->decode && (!codec->supports || codec->supports(filter));
}

bool codec_is_fletcher32_alone(const struct filter *filters, size_t count)
{
    return count == 1 && filters->id == FLETCHER32;
}

static int codec_run(const struct filter *filter, struct span in, struct room *out)
{
    if (!codec_supports(filter))
        return fail(EIO, "filter %u is not supported with these parameters", filter->id);
    const struct codec *codec = codec_find(filter->id);
    out->capacity = MIN(out->capacity, STAGE_LIMIT);
    int status =
        in.size && in.size <= STAGE_LIMIT ? codec->decode(filter, in, out) : stage_damaged();
    return fail_within(status, "%s", codec->name);
}

/* What lies between two stages goes into one of at most two buffers, in turn. */
struct buffers {
    size_t count, size;
};

static struct buffers codec_buffers(const struct filter *filters, size_t count, size_t size)
{
    struct buffers buffers = {0, size + count * FLETCHER32_SIZE};
    bool is_compressed = false;
    for (size_t i = 0; i < count; i++) {
        if (filters[i].id == FLETCHER32)
            continue;
        buffers.count += i > 0;
        if (is_compressed) /* compression can expand, most of all in tiny blocks */
            buffers.size = 3 * size + 16 * KIB;
        is_compressed |= filters[i].id != SHUFFLE;
    }
    return (struct buffers){MIN(buffers.count, 2), roundup(buffers.size, CACHE_LINE)};
}

size_t codec_scratch_size(const struct filter *filters, size_t count, size_t size)
{
    struct buffers buffers = codec_buffers(filters, count, size);
    return buffers.count * buffers.size;
}

static int codec_run_all(const struct filter *filters, size_t count, uint32_t skipped,
                         struct span data, struct room *out, char *scratch)
{
    struct buffers buffers = codec_buffers(filters, count, out->capacity);
    size_t last = 0;
    while (last < count && skipped >> last & 1)
        last++;
    if (last == count)
        return codec_copy(data, out);

    size_t turn = 0;
    for (size_t i = count - 1; i > last; i--) {
        if (skipped >> i & 1)
            continue;
        if (filters[i].id == FLETCHER32) {
            TRY(fail_within(fletcher32_verify(&data), "fletcher32"));
            continue;
        }
        struct room between = {scratch + turn++ % 2 * buffers.size, buffers.size, 0};
        TRY(codec_run(&filters[i], data, &between));
        data = (struct span){between.data, between.size};
    }
    return codec_run(&filters[last], data, out);
}

int codec_decode(const struct filter *filters, size_t count, uint32_t skipped, struct span stored,
                 void *out, size_t size, void *scratch)
{
    if (count > MOST_FILTERS)
        return fail(EIO, "more than %d filters", MOST_FILTERS);
    struct room room = {.data = out, .capacity = size};
    int status = codec_run_all(filters, count, skipped, stored, &room, scratch);
    if (status == 0 && room.size != size)
        return fail(EIO, "the chunk decodes to %zu bytes instead of %zu", room.size, size);
    return status == -ENOBUFS ? -EIO : status;
}

int codec_decode_one(const struct filter *filter, struct span stored, void **out, size_t *size)
{
    for (size_t capacity = 4 * stored.size + 64 * KIB;; capacity *= 4) {
        struct room room = {.capacity = MIN(capacity, UNKNOWN_SIZE_LIMIT)};
        room.data = allocate_uninitialised(room.capacity, 1);
        if (!room.data)
            return -ENOMEM;
        int status = codec_run(filter, stored, &room);
        if (status == 0) {
            *out = room.data;
            *size = room.size;
            return 0;
        }
        free(room.data);
        if (status != -ENOBUFS)
            return status;
        if (capacity >= UNKNOWN_SIZE_LIMIT)
            return fail(EIO, "%s: the chunk inflates past 1 GiB", codec_name(filter->id));
    }
}
