/* word2vec.c: word2vec's binary format: "ROWS DIMENSIONS\n", then each key, a space and floats. */
#include <inttypes.h>

#include "formats/indexed_array.h"
#include "formats/text_fields.h"
#include "formats/window.h"

#define PROGRESS_STEP (4 * MIB)

enum {
    ROWS_AHEAD = 6,
    USUAL_KEY_SIZE = 8 /* with the bytes around it */
};

struct layout {
    uint64_t start, declared_rows, dimensions;
};

static bool read_header(struct span head, struct layout *layout)
{
    const char *newline = memchr(head.data, '\n', head.size);
    if (!newline)
        return false;
    struct span line = {head.data, (size_t)(newline - head.data)};
    layout->start = line.size + 1;
    return text_to_shape(line, &layout->declared_rows, &layout->dimensions);
}

/* True if one of the first lines ends as a row of text does, which floats all but never do. */
static bool has_text_row(struct span rest, uint64_t dimensions)
{
    struct span line, key;
    for (int i = 0; i < 8 && span_next_part(&rest, '\n', &line); i++) {
        text_next_field(&line, ' ', &key);
        if (text_count_last_numbers(text_trim_line(line, ' '), ' ') >= MIN(dimensions, 2))
            return true;
    }
    return false;
}

/* The text format has the same header. Its keys may hold any bytes, but its values only ASCII. */
static bool recognise(const struct format *, const struct input *input)
{
    struct layout layout;
    if (!read_header(input->head, &layout))
        return false;
    struct span rest = span_after(input->head, layout.start);
    const char *space = memchr(rest.data, ' ', rest.size);
    if (!space || has_text_row(rest, layout.dimensions))
        return false;
    struct span values = span_after(rest, (size_t)(space + 1 - rest.data));
    for (size_t i = 0; i < values.size; i++) {
        unsigned char byte = (unsigned char)values.data[i];
        if (byte > '~' ? i / sizeof(float) < layout.dimensions
                       : byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')
            return true;
    }
    return false;
}

/* Moves `rows->end` past one row. The first row shows whether a newline follows each. */
static int scan_row(struct window *window, uint32_t row_size, bool *has_newlines,
                    struct row_list *rows)
{
    struct span key, after;
    int status = window_until(window, rows->end, ' ', LONGEST_KEY, &key);
    if (status == -E2BIG)
        return fail(EINVAL, "its key is longer than the limit of %zu MiB", LONGEST_KEY / MIB);
    TRY(status);
    struct row_place place = {.offset = rows->end + key.size + 1, .size = row_size};
    rows->end = place.offset + row_size;
    if (rows->end > (uint64_t)window->file->stat.st_size)
        return fail(EINVAL, "the file ends inside it: it is cut short or damaged");
    if (text_follows_line_end(key))
        return fail(EINVAL, "a stray line end stands before its key: one newline must follow every "
                            "row, or none");
    key_list_add(&rows->keys, key);
    window_prefetch(window, rows->end + ROWS_AHEAD * ((uint64_t)row_size + USUAL_KEY_SIZE));
    TRY(window_at(window, rows->end, 1, &after));
    if (rows->places.size == 0)
        *has_newlines = span_is(after, "\n");
    buffer_append(&rows->places, &place, sizeof place);
    if (*has_newlines && after.size && after.data[0] != '\n')
        return fail(EINVAL, "no newline follows it, as one does the first: the file is damaged, or "
                            "a key has a space in it");
    bool is_last_byte = rows->end + 1 == (uint64_t)window->file->stat.st_size;
    rows->end += (*has_newlines || is_last_byte) && span_is(after, "\n");
    return buffer_status(&rows->places);
}

static int scan(struct file *file, const void *context, struct progress *progress,
                struct row_list *out)
{
    const struct layout *layout = context;
    struct window window = {.file = file};
    window_prefer_mapping(&window);
    uint64_t count = 0, shown = 0;
    bool has_newlines = false;
    int status = 0;
    for (out->end = layout->start; status >= 0 && out->end < (uint64_t)file->stat.st_size;
         count++) {
        status =
            scan_row(&window, (uint32_t)(layout->dimensions * sizeof(float)), &has_newlines, out);
        if (out->end - shown > PROGRESS_STEP) {
            progress_add(progress, out->end - shown);
            shown = out->end;
        }
    }
    window_free(&window);
    status = file_verify(file, status);
    TRY(fail_within(status, "row %" PRIu64 " of the %" PRIu64 " that its header claims", count,
                    layout->declared_rows));
    if (count < layout->declared_rows)
        return fail(EINVAL,
                    "its header claims %" PRIu64 " rows, but it holds %" PRIu64
                    ": the file is cut short",
                    layout->declared_rows, count);
    return 0;
}

static int read_word2vec(const struct format *, const struct input *input, struct reading *out)
{
    static const struct indexed_format indexed = {
        .scanner = {"word2vec", scan, sizeof(struct layout)}};
    struct layout layout;
    uint64_t end;
    if (!read_header(input->head, &layout))
        return fail(EINVAL, "its first line is not a count of rows and one of dimensions");
    TRY(format_check_dimensions(layout.dimensions));
    TRY(format_check_matrix(input, layout.start, layout.declared_rows, layout.dimensions,
                            sizeof(float), &end));
    TRY(indexed_array_open(input->content, &indexed, &layout, layout.dimensions, &out->parts));
    format_check_row_count(&out->parts, layout.declared_rows, out->parts.vectors->shape[0]);
    return 0;
}

const struct format word2vec_format = {
    .name = "word2vec-binary", .recognise = recognise, .read = read_word2vec};
