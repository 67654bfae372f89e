/* diskann.c: DiskANN's .fbin, .u8bin and the like: counts of rows and dimensions, then the values.
 */
#include <inttypes.h>
#include <stdio.h>

#include "formats/format.h"

#define HEADER_SIZE (2 * sizeof(uint32_t))
#define SMALLEST_LIKELY_FLOAT (UINT32_C(1) << 29) /* the bits of 1e-19 */

static bool fits(const struct input *input, size_t value_size)
{
    if (input->size <= HEADER_SIZE || (input->size - HEADER_SIZE) % value_size)
        return false;
    uint64_t count = (uint64_t)load_uint32(input->head.data) * load_uint32(input->head.data + 4);
    return count == (input->size - HEADER_SIZE) / value_size;
}

/* The size tells bytes from words, whatever the name says. It does not tell their type, which is
 * then the usual one. */
static bool recognise_usual(const struct format *format, const struct input *input)
{
    return fits(input, format->value_size) ||
           (format_has_extension(format, input) && !fits(input, format->value_size == 1 ? 4 : 1));
}

/* Parts of a set are named like base.i8bin.crop_nb_1000. */
static bool names_type(const struct format *format, const struct input *input)
{
    char part[16];
    (void)snprintf(part, sizeof part, ".%s.", format->name);
    return format_has_extension(format, input) || strcasestr(input->name, part);
}

static bool recognise_unusual(const struct format *format, const struct input *input)
{
    const struct format *usual = format->value_size == 1 ? &u8bin_format : &fbin_format;
    return format_has_extension(format, input) ||
           (names_type(format, input) && fits(input, format->value_size) &&
            !format_has_extension(usual, input));
}

/* Row numbers, read as floats, are all but zero. */
static bool starts_with_integers(struct span head)
{
    uint32_t largest = 0;
    for (size_t at = HEADER_SIZE; at + sizeof largest <= head.size; at += sizeof largest)
        largest = MAX(largest, load_uint32(head.data + at));
    return largest > 0 && largest < SMALLEST_LIKELY_FLOAT;
}

static int check_guess(const struct format *format, const struct input *input,
                       struct buffer *warnings)
{
    if (input->origin->settings->format || names_type(format, input))
        return 0;
    if (format == &u8bin_format)
        buffer_append_text(
            warnings,
            "only its size says that it holds bytes: if they are signed, give --format i8bin\n");
    else if (starts_with_integers(input->head))
        return fail(
            EINVAL,
            "its values look like integers: give --format ibin, or fbin if they are floats");
    return 0;
}

static int read_diskann(const struct format *format, const struct input *input, struct reading *out)
{
    if (input->size < HEADER_SIZE)
        return fail(EINVAL, "it ends inside its header: the file is cut short");
    uint64_t rows = load_uint32(input->head.data), dimensions = load_uint32(input->head.data + 4);
    uint64_t end;
    TRY(format_check_dimensions(dimensions));
    TRY(format_check_matrix(input, HEADER_SIZE, rows, dimensions, format->value_size, &end));
    /* Sets of queries' true neighbours have the distances after the indexes. */
    if (format == &ibin_format && end < input->size && input->size - end == end - HEADER_SIZE)
        buffer_printf(&out->parts.warnings,
                      "%" PRIu64 " bytes follow the rows that the header claims\n",
                      input->size - end);
    else if (end < input->size)
        return fail(EINVAL,
                    "%" PRIu64 " bytes follow the %" PRIu64 " x %" PRIu64 " values that its header "
                    "claims: they are of a wider type, or the header is wrong",
                    input->size - end, rows, dimensions);
    TRY(check_guess(format, input, &out->parts.warnings));
    return format_open_matrix(input, HEADER_SIZE, dtype_number(format->kind, format->value_size),
                              rows, dimensions, &out->parts);
}

const struct format fbin_format = {"fbin", recognise_usual, read_diskann, DTYPE_FLOAT, 4};
const struct format u8bin_format = {"u8bin", recognise_usual, read_diskann, DTYPE_UINT, 1};
const struct format ibin_format = {"ibin", recognise_unusual, read_diskann, DTYPE_INT, 4};
const struct format i8bin_format = {"i8bin", recognise_unusual, read_diskann, DTYPE_INT, 1};
