/* format.h: the seam between detection and the reader of each format. */
#pragma once

#include "table/table.h"

/* In a binary file, a keys file or quotes. Else only the length of a line limits a key. */
#define LONGEST_KEY MIB

/* What a reader is given; all borrowed. See formats_open. */
struct input {
    struct file *origin, *content;
    const char *name, *directory;
    const char *vectors;
    uint64_t size;
    struct span head; /* the first bytes of `content` */
};

/* What a reader makes. The caller frees it, after a failure too. */
struct reading {
    struct table_parts parts; /* without `vectors` if the file holds only `beside` */
    struct object *beside;
};

struct format {
    const char *name;
    /* nullptr for the text formats, which are told apart by reading. */
    bool (*recognise)(const struct format *format, const struct input *input);
    int (*read)(const struct format *format, const struct input *input, struct reading *out);
    /* The values' type, where the format fixes it. */
    enum dtype_kind kind;
    size_t value_size;
};

extern const struct format npy_format, safetensors_format, fasttext_format, word2vec_format;
extern const struct format fvecs_format, ivecs_format, bvecs_format;
extern const struct format fbin_format, ibin_format, u8bin_format, i8bin_format;
extern const struct format glove_format, vec_format, csv_format, tsv_format, projector_format;

/* Reads any of the text formats; with `format` nullptr, whichever the file turns out to be. */
int text_read(const struct format *format, const struct input *input, struct reading *out);

/* For formats without a signature: the name ends in ".FORMAT", and the content is not text. */
bool format_has_extension(const struct format *format, const struct input *input);

/* Refuses a header whose `rows` x `columns` values from `offset` on are not all in the file. Else
 * sets `*end` to where they end. */
int format_check_matrix(const struct input *input, uint64_t offset, uint64_t rows, uint64_t columns,
                        size_t value_size, uint64_t *end);

/* The vectors of a file that holds them from `offset` on, little-endian and in C order. */
int format_open_matrix(const struct input *input, uint64_t offset, struct dtype *type,
                       uint64_t rows, uint64_t dimensions, struct table_parts *parts);

int format_check_dimensions(uint64_t dimensions);

/* Warns if a header's count of rows is not the file's. */
void format_check_row_count(struct table_parts *parts, uint64_t declared, uint64_t found);

static inline uint32_t load_uint32(const char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load_uint64(const char *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
