/* formats.c: the table of formats, and the way from a file through its reader to a group. */
#include "formats/formats.h"

#include "formats/format.h"
#include "formats/keys_file.h"

#define HEAD_SIZE (16 * KIB)
#define NETCDF_3 "netCDF-3, so not HDF5: convert it with nccopy -k nc4"
#define PICKLE "a Python pickle: export it with numpy.save or gensim's save_word2vec_format"

/* In the order in which they are tried: the surest signs first. */
static const struct format *const formats[] = {
    &npy_format,   &safetensors_format, &fasttext_format, &word2vec_format,
    &fvecs_format, &ivecs_format,       &bvecs_format,    &ibin_format,
    &i8bin_format, &fbin_format,        &u8bin_format,    &glove_format,
    &vec_format,   &csv_format,         &tsv_format,      &projector_format,
};

const char *formats_name(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index]->name : nullptr;
}

static int read_as(const struct format *format, const struct input *input, struct reading *out)
{
    out->parts.format = format->name;
    return fail_within(format->read(format, input, out), "read as %s", format->name);
}

/* What people take for HDF5 or a table. Asked only once reading has failed, since a key may start
 * with any bytes. */
static int explain_refusal(struct span head, int status)
{
    static const struct {
        const char *signature, *cause;
    } lookalikes[] = {
        {"CDF\x01", NETCDF_3},
        {"CDF\x02", NETCDF_3},
        {"CDF\x05", NETCDF_3},
        {"MATLAB 5.0 MAT-file", "a MATLAB file older than 7.3, so not HDF5: save it with -v7.3"},
        {"\x0E\x03\x13\x01", "HDF4, not HDF5: convert it with h4toh5"},
        {"\x80\x02", PICKLE},
        {"\x80\x03", PICKLE},
        {"\x80\x04", PICKLE},
        {"\x80\x05", PICKLE},
        {"version https://git-lfs", "only a Git LFS pointer: fetch the file with git lfs pull"},
    };
    for (size_t i = 0; status == -EINVAL && i < COUNT_OF(lookalikes); i++)
        if (span_starts_with(head, lookalikes[i].signature))
            return fail(EINVAL, "it is %s", lookalikes[i].cause);
    return status;
}

static int read_any(const struct input *input, struct reading *out)
{
    const char *wanted = input->origin->settings->format;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const struct format *format = formats[i];
        if (wanted ? strcmp(wanted, format->name) == 0
                   : format->recognise && format->recognise(format, input))
            return read_as(format, input, out);
    }
    if (wanted)
        return fail(EINVAL, "there is no format '%s'", wanted);
    return explain_refusal(input->head, text_read(nullptr, input, out));
}

static int add_keys(struct file *origin, struct table_parts *parts)
{
    if (!origin->settings->keys)
        return 0;
    if (parts->keys)
        return fail(EINVAL, "a %s file has keys of its own: leave out --keys", parts->format);
    return keys_file_read_named(origin, parts->vectors->shape[0], &parts->keys);
}

static int show(const struct input *input, struct reading *reading, struct object **out)
{
    struct file *origin = input->origin;
    if (!reading->parts.vectors) {
        *out = object_ref(reading->beside);
        return 0;
    }
    /* Only a file of several arrays, whose reader has seen to --keys, has a choice of vectors. */
    if (!reading->beside) {
        if (input->vectors)
            return fail(EINVAL, "a %s file holds one matrix: leave out --vectors",
                        reading->parts.format);
        TRY(add_keys(origin, &reading->parts));
    }
    struct table *table;
    TRY(table_new(origin, &reading->parts, &table));
    int status = table_group(table, reading->beside, out);
    table_unref(table);
    return status;
}

int formats_open(struct file *origin, struct file *content, const char *name, const char *directory,
                 const char *vectors, struct object **out)
{
    char head[HEAD_SIZE];
    struct input input = {
        origin, content, name, directory, vectors, (uint64_t)content->stat.st_size, {head, 0}};
    if (input.size == 0)
        return fail(EINVAL, "the file is empty, so neither HDF5 nor an embedding table");
    input.head.size = MIN(input.size, sizeof head);
    TRY(file_read(content, 0, input.head.size, head));

    struct reading reading = {};
    int status = read_any(&input, &reading);
    if (status >= 0)
        status = show(&input, &reading, out);
    table_parts_free(&reading.parts);
    object_unref(reading.beside);
    return status;
}
