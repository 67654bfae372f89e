/* text_scan.c: scans segments of the file on their own, and joins them in order. */
#include "formats/text_scan.h"

#include <inttypes.h>

#include "base/threads.h"
#include "formats/format.h"
#include "formats/text_row.h"

#define SEGMENT_SIZE (2 * MIB)

/* The rows that start in one stretch of the file. Their lines count from the stretch's start. */
struct segment {
    struct window window;
    struct row_list rows;
    uint64_t start, next; /* the offsets of its first line, and of the one after its last */
    uint32_t lines;
    bool failed;
};

struct scan {
    const struct text_layout *layout;
    uint64_t size;
    struct progress *progress;
    struct segment *segments;
    size_t segment_count;
    struct row_list *out;
    uint64_t next, lines; /* of what is joined so far */
};

/* Extends a line that ends inside a quoted key to the end of its row. */
static bool join_lines(struct segment *segment, struct span *line, uint32_t *joined)
{
    struct window *window = &segment->window;
    struct span ahead, tail;
    size_t key_size = 0;
    /* A quote that ends what is in view may be the first of a pair. */
    for (size_t size = 256; key_size == 0 || key_size == ahead.size; size *= 2) {
        if (size > LONGEST_KEY || window_at(window, segment->next, size, &ahead) < 0)
            return false;
        key_size = text_quoted_size(ahead);
    }
    for (size_t i = 0; i < key_size; i++)
        *joined += ahead.data[i] == '\n';
    return text_read_line(window, segment->next + key_size, &tail) >= 0 &&
           window_at(window, segment->next, key_size + tail.size, line) >= 0;
}

static void add_row(const struct text_layout *layout, struct segment *segment, struct span line,
                    struct text_row row)
{
    struct row_place place = {segment->next + (uint64_t)(row.values.data - line.data),
                              (uint32_t)row.values.size, segment->lines};
    buffer_append(&segment->rows.places, &place, sizeof place);
    if (layout->has_quoted_keys) {
        text_append_unquoted(&segment->rows.keys.bytes, row.key);
        key_list_end_key(&segment->rows.keys);
    } else if (layout->has_keys) {
        key_list_add(&segment->rows.keys, row.key);
    }
}

static int scan_line(const struct text_layout *layout, struct segment *segment)
{
    struct span line;
    TRY(text_read_line(&segment->window, segment->next, &line));
    struct span trimmed = text_trim_line(line, layout->separator);
    if (trimmed.size) {
        struct text_row row;
        uint32_t joined = 0;
        int status = text_row_split(layout, trimmed, &row);
        if (status < 0 && text_ends_in_quotes(line, layout->separator) &&
            join_lines(segment, &line, &joined))
            status = text_row_split(layout, text_trim_line(line, layout->separator), &row);
        TRY(status);
        add_row(layout, segment, line, row);
        segment->lines += joined;
        segment->rows.end = segment->next + line.size;
    }
    segment->next += line.size + 1;
    return 0;
}

/* After a failure, `lines` is the line at fault. */
static int scan_lines(const struct text_layout *layout, struct segment *segment, uint64_t start)
{
    struct row_list *rows = &segment->rows;
    rows->places.size = rows->keys.bytes.size = rows->keys.offsets.size = rows->end = 0;
    segment->start = segment->next = start;
    for (segment->lines = 0; segment->next < segment->window.horizon;) {
        segment->lines++;
        TRY(scan_line(layout, segment));
    }
    return 0;
}

/* Works from a guess that its first newline ends a row, so a failure here is not yet the file's. */
static int scan_segment(void *context, size_t index)
{
    struct scan *scan = context;
    struct segment *segment = &scan->segments[index % scan->segment_count];
    uint64_t start = scan->layout->start + index * SEGMENT_SIZE;
    segment->window.horizon = MIN(start + SEGMENT_SIZE, scan->size);
    progress_add(scan->progress, segment->window.horizon - start);
    if (index > 0) {
        struct span before;
        segment->failed =
            window_until(&segment->window, start - 1, '\n', SEGMENT_SIZE, &before) < 0;
        if (segment->failed)
            return 0;
        start += before.size;
    }
    segment->failed = scan_lines(scan->layout, segment, start) < 0;
    return 0;
}

static int join_segment(void *context, size_t index)
{
    struct scan *scan = context;
    struct segment *segment = &scan->segments[index % scan->segment_count];
    if (segment->failed || segment->start != scan->next) {
        int status = scan_lines(scan->layout, segment, scan->next);
        TRY(text_fail_at_line(status, scan->lines + segment->lines));
    }
    if (scan->lines + segment->lines > UINT32_MAX)
        return fail(EFBIG, "it has more than the limit of %" PRIu32 " lines", UINT32_MAX);
    struct buffer *places = &segment->rows.places;
    TRY(buffer_status(places));
    for (size_t i = 0; i < places->size / sizeof(struct row_place); i++)
        ((struct row_place *)places->data)[i].line += (uint32_t)scan->lines;
    buffer_append(&scan->out->places, places->data, places->size);
    scan->out->end = MAX(scan->out->end, segment->rows.end);
    scan->next = segment->next;
    scan->lines += segment->lines;
    return key_list_append(&scan->out->keys, &segment->rows.keys);
}

/* A last number that lost digits still parses, so only the header can show that it did. */
static int check_last_row(const struct scan *scan)
{
    const struct text_layout *layout = scan->layout;
    TRY(buffer_status(&scan->out->places));
    uint64_t rows = scan->out->places.size / sizeof(struct row_place);
    if (!layout->has_shape || rows >= layout->declared_rows || scan->out->end < scan->size)
        return 0;
    return text_fail_at_line(
        fail(EINVAL,
             "the row is cut off: the file ends without a newline after %" PRIu64 " of the %" PRIu64
             " rows that its header claims",
             rows, layout->declared_rows),
        scan->lines);
}

int text_scan(struct file *file, const void *layout, struct progress *progress,
              struct row_list *out)
{
    struct scan scan = {.layout = layout,
                        .size = (uint64_t)file->stat.st_size,
                        .progress = progress,
                        .segment_count = 2 * (size_t)threads_count(),
                        .out = out};
    scan.next = scan.layout->start;
    scan.lines = scan.layout->lines_before;
    scan.segments = allocate(scan.segment_count, sizeof *scan.segments);
    if (!scan.segments)
        return -ENOMEM;
    for (size_t i = 0; i < scan.segment_count; i++)
        scan.segments[i].window.file = file;
    int status = threads_pipeline(divide_up(scan.size - scan.next, SEGMENT_SIZE),
                                  scan.segment_count, scan_segment, join_segment, &scan);
    for (size_t i = 0; i < scan.segment_count; i++) {
        window_free(&scan.segments[i].window);
        buffer_free(&scan.segments[i].rows.places);
        key_list_free(&scan.segments[i].rows.keys);
    }
    free(scan.segments);
    TRY(status);
    return check_last_row(&scan);
}
