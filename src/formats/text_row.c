/* text_row.c: tells a key from the values, and parses those. */
#include "formats/text_row.h"

#include <inttypes.h>

#include "formats/text_decimals.h"

int text_fail_at_line(int status, uint64_t line)
{
    return error_is_transient(status) ? status : fail_within(status, "line %" PRIu64, line);
}

int text_fail_carriage_return(void)
{
    return fail(EINVAL, "a carriage return alone ends a row: convert it to a newline, as with tr");
}

int text_read_line(struct window *window, uint64_t offset, struct span *out)
{
    int status = window_until(window, offset, '\n', LONGEST_LINE, out);
    if (status == -E2BIG)
        return fail(EINVAL, "it is longer than the limit of %zu MiB for a row of a table",
                    LONGEST_LINE / MIB);
    return status;
}

static int fail_count(const struct text_layout *layout, struct span line, size_t found)
{
    if (found > layout->dimensions && memchr(line.data, '\r', line.size))
        return text_fail_carriage_return();
    return fail(EINVAL, "the row is too %s, with %zu values instead of %" PRIu64 ": '%.*s%s'",
                found < layout->dimensions ? "short" : "long", found, layout->dimensions,
                (int)MIN(line.size, 40), line.data, line.size > 40 ? "..." : "");
}

/* True if what stands before the values is more likely a key and further values than a key: it ends
 * in a number written like them, or has two in a row, as two rows on one line do. A carriage return
 * after its first word may be all that stands between two rows. */
static bool holds_values(struct text_row row)
{
    struct span word;
    if (!is_blank(row.key.data[0]))
        text_next_field(&row.key, ' ', &word);
    if (memchr(row.key.data, '\r', row.key.size))
        return true;
    int in_values[] = {
        [SPELT_AS_INTEGER] = -1, [SPELT_AS_FRACTION] = -1, [SPELT_AS_NON_FINITE] = 0};
    size_t run = 0;
    while (run < 2 && text_next_field(&row.key, ' ', &word)) {
        enum spelling spelling = text_spelling(word);
        if (in_values[spelling] < 0)
            in_values[spelling] = text_has_spelling(row.values, ' ', spelling);
        run = in_values[spelling] ? run + 1 : 0;
    }
    return run > 0;
}

static int split_at_blanks(const struct text_layout *layout, struct span line, struct text_row *out)
{
    if (layout->is_indented)
        line = text_skip_blanks(line);
    size_t fields = text_count_fields(line, ' ');
    bool starts_with_word = !is_blank(line.data[0]);
    if (fields < layout->dimensions + starts_with_word)
        return fail_count(layout, line, fields - starts_with_word);
    size_t words = fields - layout->dimensions;
    struct span word;
    out->values = line;
    for (size_t i = 0; i < words; i++)
        text_next_field(&out->values, ' ', &word);
    out->key = (struct span){line.data, line.size - out->values.size};
    out->values = text_skip_blanks(out->values);
    if (words > starts_with_word && holds_values(*out))
        return fail_count(layout, line, fields - starts_with_word);
    struct span before = {line.data, line.size - out->values.size};
    if (layout->has_tabs_in_keys && span_ends_with(before, "\t "))
        out->key.size = before.size - 1;
    return 0;
}

static int split_at_separator(const struct text_layout *layout, struct span line,
                              struct text_row *out)
{
    out->values = line;
    out->key = text_cut_cell(&out->values, layout->separator);
    size_t count = text_count_fields(out->values, layout->separator);
    /* A row without a tab, or one where a tab stands for every space, also those of its key. */
    if (layout->separator == '\t' &&
        (count == 0 || (count > layout->dimensions && !memchr(line.data, ' ', line.size))))
        return split_at_blanks(layout, line, out);
    if (count != layout->dimensions)
        return fail_count(layout, line, count);
    /* A space at the end of a key is padding only where the values have it too. */
    if (span_ends_with(out->key, " ") && is_blank(out->values.data[0]))
        out->key = text_trim_line(out->key, ' ');
    return 0;
}

static int split_without_key(const struct text_layout *layout, struct span line,
                             struct text_row *out)
{
    *out = (struct text_row){.values = line};
    size_t count = text_count_fields(line, layout->separator);
    struct span rest = line, first;
    text_next_field(&rest, layout->separator, &first);
    if (text_spelling(first) == SPELT_AS_WORD)
        return fail(EINVAL, "'%.*s' is not a number: if the first column holds keys, %s",
                    SPAN_ARGS(first),
                    layout->keys_were_ruled_out ? "give --format glove-text, csv or tsv"
                                                : "leave out --keys and --format");
    return count == layout->dimensions ? 0 : fail_count(layout, line, count);
}

int text_row_split(const struct text_layout *layout, struct span line, struct text_row *out)
{
    if (!layout->has_keys)
        return split_without_key(layout, line, out);
    if (layout->separator == ' ')
        TRY(split_at_blanks(layout, line, out));
    else
        TRY(split_at_separator(layout, line, out));
    return text_follows_line_end(out->key) ? text_fail_carriage_return() : 0;
}

int text_row_parse(const struct text_layout *layout, struct span values, void *out)
{
    char separator = layout->separator, *floats = out;
    size_t count = layout->dimensions, done = text_take_decimals(&values, separator, count, out);
    while (done < count) {
        struct span field;
        float value;
        text_next_field(&values, separator, &field);
        if (!text_to_float(field, &value))
            return fail(EIO, "'%.*s' is not a number", SPAN_ARGS(field));
        memcpy(floats + done++ * sizeof value, &value, sizeof value);
        values = text_skip_blanks(values);
        done += text_take_decimals_singly(&values, separator, count - done,
                                          floats + done * sizeof value);
    }
    return values.size ? fail(EIO, "the row is too long") : 0;
}
