/* text_header.c: names are plain to see, but pandas numbers its columns, as a row's values may be.
 */
#include "formats/text_header.h"

#include <math.h>
#include <strings.h>

#include "formats/text_row.h"

enum {
    MOST_COMPARED = 32,
    MOST_BY_CHANCE = 4,     /* values in a row that may happen to look like column numbers */
    FEWEST_TELLING_ROWS = 8 /* with fractions, above which a short row without is out of place */
};

/* What the first line and the rows below it say for column numbers. */
struct signs {
    size_t count; /* of the cells after the first; 0 unless they could be column numbers */
    bool counts_up, is_from_zero, is_from_one;
    bool has_empty_corner, has_usual_corner;
    bool is_over_values; /* its first cell is a number too, above a column of fractions */
    bool next_row_counts_up, is_any_row_fractional, are_most_rows_fractional;
};

static bool is_among(struct span field, const char *const *words)
{
    if (text_quoted_size(field) == field.size && field.size)
        field = (struct span){field.data + 1, field.size - 2};
    for (; *words; words++)
        if (strlen(*words) == field.size && strncasecmp(*words, field.data, field.size) == 0)
            return true;
    return false;
}

static bool is_empty(struct span cell)
{
    return cell.size == 0 || span_is(cell, "\"\"");
}

static bool heads_keys(struct span corner)
{
    static const char *const usual[] = {"",     "key",   "word",  "token", "term",
                                        "name", "label", "index", "id",    nullptr};
    return is_among(corner, usual);
}

static bool are_names(struct span fields, char separator)
{
    static const char *const missing[] = {"",     "NA", "N/A", "#N/A", "null",
                                          "None", "-",  "?",   nullptr};
    bool are_any = fields.size > 0;
    for (struct span field; text_next_field(&fields, separator, &field);)
        if (text_spelling(field) != SPELT_AS_WORD || is_among(field, missing))
            return false;
    return are_any;
}

/* Column numbers are whole, not negative, and all different. */
static struct signs read_numbers(struct span fields, char separator)
{
    struct signs signs = {.counts_up = true};
    float first[MOST_COMPARED] = {}, value;
    for (struct span field; text_next_field(&fields, separator, &field); signs.count++) {
        bool fits =
            text_spelling(field) == SPELT_AS_INTEGER && text_to_float(field, &value) && value >= 0;
        for (size_t i = 0; fits && i < MIN(signs.count, MOST_COMPARED); i++)
            fits = value != first[i];
        if (!fits)
            return (struct signs){};
        if (signs.count < MOST_COMPARED)
            first[signs.count] = value;
        signs.counts_up &= value == first[0] + (float)signs.count;
    }
    signs.is_from_zero = signs.counts_up && first[0] == 0;
    signs.is_from_one = signs.counts_up && first[0] == 1;
    return signs;
}

static struct signs read_signs(const struct text_sample *sample, struct span corner,
                               struct span fields, char separator)
{
    struct signs signs = read_numbers(fields, separator);
    signs.has_empty_corner = is_empty(corner);
    signs.has_usual_corner = heads_keys(corner);
    size_t rows = sample->count - 1, fractional_rows = 0, fractional_keys = 0, zero_keys = 0;
    for (size_t i = 1; signs.count && i < sample->count; i++) {
        struct span values = sample->lines[i].text;
        struct span key = text_cut_cell(&values, separator);
        fractional_rows += text_has_spelling(values, separator, SPELT_AS_FRACTION);
        signs.next_row_counts_up |= i == 1 && read_numbers(values, separator).counts_up;
        fractional_keys += text_spelling(key) == SPELT_AS_FRACTION;
        zero_keys += span_is(key, "0");
    }
    signs.is_over_values = text_spelling(corner) == SPELT_AS_INTEGER && fractional_keys > 0 &&
                           2 * (fractional_keys + zero_keys) >= rows;
    signs.is_any_row_fractional = fractional_rows > 0;
    signs.are_most_rows_fractional =
        signs.count > 1 ? 4 * fractional_rows >= 3 * rows : fractional_rows == rows;
    return signs;
}

static bool is_header(struct signs signs, struct span corner, char separator)
{
    bool is_long = signs.count > MOST_BY_CHANCE;
    /* Columns picked from a frame, whose unnamed index leaves the corner empty. */
    if (!signs.counts_up)
        return separator != ' ' && signs.has_empty_corner && signs.are_most_rows_fractional;
    /* A frame saved without its index, so that the corner is a column's number too. */
    if (signs.is_over_values && signs.is_any_row_fractional)
        return is_long || (signs.is_from_one && span_is(corner, "0"));
    /* Between spaces a header is rare, so it takes every sign of one. */
    if (separator == ' ')
        return signs.is_any_row_fractional && signs.has_usual_corner &&
               (is_long || (signs.is_from_zero && signs.count > 1));
    if (signs.count == 1)
        return (signs.is_from_zero || signs.is_from_one) && signs.has_usual_corner &&
               (signs.has_empty_corner ? signs.is_any_row_fractional
                                       : signs.are_most_rows_fractional);
    if (signs.is_any_row_fractional)
        return is_long || signs.has_usual_corner;
    /* Among integers, nothing but its order sets the line apart. */
    return signs.has_usual_corner && (signs.is_from_zero || ((is_long || signs.has_empty_corner) &&
                                                             !signs.next_row_counts_up));
}

/* Of a line that is not surely a header. */
static bool may_be_header(struct signs signs, size_t rows, char separator)
{
    bool is_long = signs.count > MOST_BY_CHANCE;
    /* It is out of place among the rows. */
    if (signs.are_most_rows_fractional && (is_long || rows >= FEWEST_TELLING_ROWS))
        return true;
    if (signs.is_any_row_fractional && signs.count > 1 &&
        (signs.is_over_values || (signs.is_from_zero && separator != ' ')))
        return true;
    return !signs.next_row_counts_up && signs.count > 1 &&
           ((signs.counts_up && is_long) || (signs.has_empty_corner && separator != ' '));
}

static bool ascends_far(struct span fields, char separator)
{
    size_t count = 0;
    float previous = -INFINITY, value;
    for (struct span field; text_next_field(&fields, separator, &field); previous = value, count++)
        if (!text_to_float(field, &value) || !(value > previous))
            return false;
    return count > MOST_BY_CHANCE;
}

/* Columns may be labelled by a quantity, such as a wavelength. */
static bool is_axis(struct span corner, struct span fields, struct span next_row, char separator)
{
    text_cut_cell(&next_row, separator);
    return separator != ' ' && is_empty(corner) && ascends_far(fields, separator) &&
           !ascends_far(next_row, separator);
}

/* Returns 1 if the cells after the corner are column numbers. */
static int are_column_numbers(const struct format *format, const struct text_sample *sample,
                              struct span corner, struct span fields, char separator)
{
    if (is_axis(corner, fields, sample->lines[1].text, separator))
        return 1;
    struct signs signs = read_signs(sample, corner, fields, separator);
    if (signs.count == 0)
        return 0;
    if (is_header(signs, corner, separator))
        return 1;
    /* These two formats have no header, so naming one settles a doubt. */
    if (format == &glove_format || format == &projector_format ||
        !may_be_header(signs, sample->count - 1, separator))
        return 0;
    return fail(EINVAL, "its whole numbers could be column names or values: remove the line if "
                        "they are names, or else write one as 1.0, or give --format glove-text or "
                        "projector-tsv if it is one of those");
}

int text_header_skip(const struct format *format, struct text_sample *sample, char separator)
{
    if (sample->count < 2 || text_ends_in_quotes(sample->lines[0].text, separator))
        return 0;
    struct span fields = sample->lines[0].text;
    struct span corner = text_cut_cell(&fields, separator);
    int status = separator != ' ' && are_names(fields, separator)
                     ? 1
                     : are_column_numbers(format, sample, corner, fields, separator);
    if (status > 0) {
        sample->has_unnamed_column = is_empty(corner);
        sample->has_key_heading = heads_keys(corner);
        text_sample_shift(sample);
    }
    return text_fail_at_line(status, sample->lines[0].number);
}
