/* filters.c: lends our codecs to libhdf5, and describes a dataset's pipeline. */
#include "hdf5/worker/filters.h"

#include <stdio.h>

#include "codec/codec.h"
#include "hdf5/worker/report.h"

struct stage {
    struct filter filter;
    unsigned parameters[MAX_FILTER_PARAMETERS];
    char name[80];
};

static size_t decode(struct filter filter, unsigned flags, size_t size, size_t *room, void **data)
{
    void *decoded = nullptr;
    size_t decoded_size = 0;
    if (!(flags & H5Z_FLAG_REVERSE))
        return 0;
    if (codec_decode_one(&filter, (struct span){*data, size}, &decoded, &decoded_size) < 0) {
        H5Epush2(H5E_DEFAULT, __FILE__, __func__, __LINE__, H5E_ERR_CLS, H5E_PLINE, H5E_CANTFILTER,
                 "%s", error_text());
        return 0;
    }
    report_step();
    free(*data);
    *data = decoded;
    *room = decoded_size;
    return decoded_size;
}

/* libhdf5 does not tell a filter which one it is, so each needs a function of its own. */
#define DEFINE_DECODER(name, id)                                                                   \
    static size_t name##_decode(unsigned flags, size_t count, const unsigned *parameters,          \
                                size_t size, size_t *room, void **data)                            \
    {                                                                                              \
        return decode((struct filter){id, count, parameters}, flags, size, room, data);            \
    }                                                                                              \
    static const H5Z_class2_t name##_class = {                                                     \
        H5Z_CLASS_T_VERS, id, 0, 1, #name, nullptr, nullptr, name##_decode}

DEFINE_DECODER(bzip2, 307);
DEFINE_DECODER(lzf, 32000);
DEFINE_DECODER(blosc, 32001);
DEFINE_DECODER(lz4, 32004);
DEFINE_DECODER(bitshuffle, 32008);
DEFINE_DECODER(zstd, 32015);

int filters_start(void)
{
    const H5Z_class2_t *classes[] = {&bzip2_class, &lzf_class,        &blosc_class,
                                     &lz4_class,   &bitshuffle_class, &zstd_class};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (H5Zregister(classes[i]) < 0)
            return fail_library("cannot register a filter");
    return 0;
}

static int get_stage(hid_t creation, int index, struct stage *stage)
{
    unsigned flags;
    size_t count = MAX_FILTER_PARAMETERS;
    stage->name[0] = '\0';
    H5Z_filter_t id = H5Pget_filter2(creation, (unsigned)index, &flags, &count, stage->parameters,
                                     sizeof stage->name, stage->name, nullptr);
    if (id < 0)
        return fail_library("its list of filters is damaged");
    stage->filter =
        (struct filter){(unsigned)id, MIN(count, MAX_FILTER_PARAMETERS), stage->parameters};
    const char *known = codec_name(stage->filter.id);
    if (known)
        snprintf(stage->name, sizeof stage->name, "%s", known);
    else if (!stage->name[0] || strcmp(stage->name, "Unknown library filter") == 0)
        snprintf(stage->name, sizeof stage->name, "filter %d", id);
    return 0;
}

int filters_put(hid_t creation, struct buffer *out)
{
    int count = H5Pget_nfilters(creation);
    if (count < 0)
        return fail_library("its list of filters is damaged");
    wire_put(out, (uint64_t)count);
    for (int i = 0; i < count; i++) {
        struct stage stage;
        TRY(get_stage(creation, i, &stage));
        wire_put(out, stage.filter.id);
        wire_put_text(out, stage.name);
        wire_put(out, stage.filter.parameter_count);
        for (size_t k = 0; k < stage.filter.parameter_count; k++)
            wire_put(out, stage.parameters[k]);
    }
    return 0;
}

int filters_check(hid_t creation)
{
    int count = H5Pget_nfilters(creation);
    for (int i = 0; i < count; i++) {
        struct stage stage;
        TRY(get_stage(creation, i, &stage));
        if (H5Zfilter_avail((H5Z_filter_t)stage.filter.id) <= 0)
            return fail(EIO,
                        "it needs the filter \"%s\" (number %u), which is not installed; set "
                        "HDF5_PLUGIN_PATH to a directory that holds its plugin",
                        stage.name, stage.filter.id);
    }
    return 0;
}
