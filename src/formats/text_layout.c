/* text_layout.c: decides on the header, the key column and the number of dimensions.
 *
 * The lines of the sample vote, so that one odd or broken row neither sets the layout nor hides. */
#include "formats/text_layout.h"

#include "formats/text_header.h"

enum {
    MOST_ODD_KEYS = 2 /* in the sample */
};

static int fail_no_table(const struct input *input)
{
    bool is_binary = memchr(input->head.data, 0, input->head.size);
    return fail(EINVAL, "it is neither HDF5 nor an embedding table: %s",
                is_binary
                    ? "it has no known signature (for a format without one, give --format)"
                    : "most of its lines are not a key followed by nothing but plain numbers");
}

/* "3 2" is a header, unless the next line shows that rows are a number for a key and one value. */
static bool starts_with_shape(const struct text_sample *sample, struct text_layout *layout)
{
    if (!text_to_shape(sample->lines[0].text, &layout->declared_rows, &layout->dimensions))
        return false;
    if (sample->count == 1)
        return true;
    /* pandas numbers two columns after an empty cell, or as 0 and 1 with no keys below. */
    if (sample->lines[0].text.data[0] == '\t' && !is_blank(sample->lines[1].text.data[0]))
        return false;
    if (text_count_fields(sample->lines[1].text, ' ') != 2)
        return true;
    struct span rest = sample->lines[1].text, key, value;
    text_next_field(&rest, ' ', &key);
    text_next_field(&rest, ' ', &value);
    if (layout->declared_rows == 0 && layout->dimensions == 1 &&
        text_spelling(key) != SPELT_AS_WORD)
        return false;
    bool has_integer_key = text_spelling(key) == SPELT_AS_INTEGER;
    bool has_integer_value = text_spelling(value) == SPELT_AS_INTEGER;
    if (layout->dimensions != 1)
        return !has_integer_key && !has_integer_value;
    return !has_integer_key || !has_integer_value || !sample->is_whole_file ||
           layout->declared_rows == sample->count - 1;
}

static int find_shape(const struct format *format, struct text_sample *sample,
                      struct text_layout *layout)
{
    if (format == &vec_format) {
        if (!text_to_shape(sample->lines[0].text, &layout->declared_rows, &layout->dimensions))
            return fail(EINVAL, "its first line is not a count of rows and one of dimensions");
    } else if (format || !starts_with_shape(sample, layout)) {
        layout->declared_rows = layout->dimensions = 0;
        return 0;
    }
    layout->has_shape = true;
    text_sample_shift(sample);
    return format_check_dimensions(layout->dimensions);
}

static int find_separator(const struct format *format, const struct input *input,
                          struct text_sample *sample, struct text_layout *layout)
{
    char found = text_sample_separator(sample);
    if (format == &csv_format && found != ';')
        found = ',';
    else
        TRY(text_sample_check_decimal_marks(sample));
    if (format == &tsv_format)
        found = '\t';
    else if (format == &glove_format || (!found && (format || layout->has_shape)))
        found = ' ';
    if (!found)
        return fail_no_table(input);
    layout->separator = found;
    text_sample_trim(sample, found);
    if (sample->count == 0)
        return fail_no_table(input);
    return layout->has_shape ? 0 : text_header_skip(format, sample, found);
}

/* The most frequent of `votes`; of several, the first. */
static size_t most_frequent(const size_t *votes, size_t count)
{
    size_t winner = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t equal = 0;
        for (size_t j = 0; j < count; j++)
            equal += votes[j] == votes[i];
        if (votes[i] && equal > most) {
            winner = votes[i];
            most = equal;
        }
    }
    return winner;
}

static size_t count_values(const struct text_layout *layout, struct span line)
{
    struct span key;
    if (!layout->has_keys)
        return text_count_fields(line, layout->separator);
    if (layout->separator != ' ')
        text_cut_cell(&line, layout->separator);
    else if (layout->is_indented || !is_blank(line.data[0]))
        text_next_field(&line, ' ', &key);
    return text_count_last_numbers(line, layout->separator);
}

static size_t usual_value_count(const struct text_sample *sample, const struct text_layout *layout)
{
    size_t votes[SAMPLE_LINES];
    for (size_t i = 0; i < sample->count; i++)
        votes[i] = count_values(layout, sample->lines[i].text);
    return most_frequent(votes, sample->count);
}

/* Numbers that name rows are not negative, and each is there once. */
static bool are_unlike_keys(const struct span *cells, size_t count)
{
    size_t unlike = 0;
    for (size_t i = 0; i < count; i++) {
        if (text_spelling(cells[i]) == SPELT_AS_WORD)
            return false;
        size_t first = 0;
        while (!span_equal(cells[first], cells[i]))
            first++;
        unlike += first < i || span_starts_with(cells[i], "-");
    }
    return unlike > MOST_ODD_KEYS;
}

#define FORMAT_REMEDY                                                                              \
    "give --format glove-text, csv or tsv if the first column holds keys, or projector-tsv if it " \
    "holds values"

/* Returns 1 if the first column is all decimal fractions. A 0 among them counts as one, where the
 * other values show that whole numbers are written so. */
static int starts_with_values(const struct text_sample *sample, char separator)
{
    struct span cells[SAMPLE_LINES], rests[SAMPLE_LINES];
    bool has_integers = false;
    for (size_t i = 0; i < sample->count; i++) {
        rests[i] = sample->lines[i].text;
        if (separator == ' ')
            text_next_field(&rests[i], ' ', &cells[i]);
        else
            cells[i] = text_trim_line(text_skip_blanks(text_cut_cell(&rests[i], separator)), ' ');
        /* Only a row that could be all values is worth going through. */
        has_integers = has_integers || (text_spelling(cells[i]) != SPELT_AS_WORD &&
                                        text_has_spelling(rests[i], separator, SPELT_AS_INTEGER));
    }
    size_t fractions = 0, keys = 0;
    uint64_t key_line = 0;
    for (size_t i = 0; i < sample->count; i++) {
        enum spelling spelling = text_spelling(cells[i]);
        bool is_zero = span_is(cells[i], "0") || span_is(cells[i], "-0");
        if (spelling == SPELT_AS_FRACTION) {
            fractions++;
        } else if (is_zero ? !has_integers
                           : spelling != SPELT_AS_NON_FINITE ||
                                 !text_has_spelling(rests[i], separator, spelling)) {
            keys++;
            key_line = sample->lines[i].number;
        }
    }
    if (keys == 0 && fractions > 0)
        return 1;
    if (keys > 0 && fractions >= 4 * keys)
        return text_fail_at_line(fail(EINVAL, "it starts with what could be a key, but most rows "
                                              "start with a decimal fraction: " FORMAT_REMEDY),
                                 key_line);
    if (has_integers && !sample->has_key_heading && are_unlike_keys(cells, sample->count))
        return fail(EINVAL,
                    "its rows start with numbers that repeat or are negative: " FORMAT_REMEDY);
    return 0;
}

static int find_keys(const struct format *format, const struct input *input,
                     const struct text_sample *sample, struct text_layout *layout)
{
    if (input->origin->settings->keys && sample->has_unnamed_column)
        return fail(EINVAL,
                    "its first column has no name, so it labels the rows: leave out --keys, "
                    "or save the file without that column");
    if (input->origin->settings->keys || format == &projector_format)
        return 0;
    bool is_open = layout->has_shape ? usual_value_count(sample, layout) == layout->dimensions
                                     : format == nullptr;
    int are_values = is_open ? starts_with_values(sample, layout->separator) : 0;
    TRY(are_values);
    layout->keys_were_ruled_out = are_values;
    layout->has_keys = !are_values;
    layout->has_quoted_keys = layout->has_keys && layout->separator != ' ' && !layout->has_shape;
    size_t indented = 0, tabbed = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct span line = sample->lines[i].text;
        indented += is_blank(line.data[0]);
        tabbed += memchr(line.data, '\t', line.size) != nullptr;
    }
    layout->has_tabs_in_keys = layout->separator == ' ' && 2 * tabbed <= sample->count;
    layout->is_indented = indented > 1 && 2 * indented > sample->count;
    return 0;
}

/* Sentences that happen to end in a number, such as a list of contents. */
static bool is_prose(const struct text_sample *sample, const struct text_layout *layout)
{
    if (layout->dimensions == 0)
        return true;
    size_t sentences = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct span line = sample->lines[i].text;
        size_t fields = text_count_fields(line, ' ');
        sentences += fields > layout->dimensions + 1 && text_count_last_numbers(line, ' ') < 2;
    }
    return layout->separator == ' ' && 2 * sentences >= sample->count;
}

/* In "key<TAB>0.1,0.2,0.3" the first value would pass for the end of the key. */
static int check_key_ends(const struct text_sample *sample, const struct text_layout *layout)
{
    size_t fractions = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct text_row row;
        if (text_row_split(layout, sample->lines[i].text, &row) < 0)
            continue;
        size_t start = row.key.size;
        while (start && !strchr(" \t,;:|=", row.key.data[start - 1]))
            start--;
        enum spelling spelling = start ? text_spelling(span_after(row.key, start)) : SPELT_AS_WORD;
        if (spelling == SPELT_AS_WORD)
            return 0;
        fractions += spelling == SPELT_AS_FRACTION;
    }
    if (fractions == 0)
        return 0;
    return fail(EINVAL, "every key would end in a number: put the same separator after the key as "
                        "between the values, or give --format glove-text, csv or tsv if the keys "
                        "do end so");
}

/* A title that passed for a row would shift all the others, so the first is parsed at once. */
static int check_first_row(const struct text_layout *layout, const struct sample_line *line)
{
    struct text_row row;
    float *values = allocate_uninitialised(layout->dimensions, sizeof *values);
    if (!values)
        return -ENOMEM;
    int status = text_row_split(layout, line->text, &row);
    if (status >= 0)
        status = text_row_parse(layout, row.values, values);
    free(values);
    /* The scan decides about a quoted key that goes on in the next line. */
    if (status >= 0 || text_ends_in_quotes(line->text, layout->separator))
        return 0;
    if (!layout->has_shape)
        error_prefix("not a row of the table (remove a title, and any column but one of keys "
                     "and those of values)");
    return text_fail_at_line(-EINVAL, line->number);
}

static int find_layout(const struct format *format, const struct input *input,
                       struct text_sample *sample, struct text_layout *layout)
{
    TRY(text_sample_take(input, sample));
    if (sample->count == 0)
        return fail_no_table(input);
    TRY(find_shape(format, sample, layout));
    if (sample->count == 0)
        return fail(EINVAL, "it has a header, but no rows");
    TRY(find_separator(format, input, sample, layout));
    TRY(find_keys(format, input, sample, layout));
    if (!layout->has_shape) {
        layout->dimensions = usual_value_count(sample, layout);
        if (!format && is_prose(sample, layout))
            return fail_no_table(input);
        TRY(format_check_dimensions(layout->dimensions));
        if (!format && layout->has_keys)
            TRY(check_key_ends(sample, layout));
    }
    layout->start = sample->lines[0].offset;
    layout->lines_before = sample->lines[0].number - 1;
    return check_first_row(layout, &sample->lines[0]);
}

int text_layout_find(const struct format *format, const struct input *input,
                     struct text_layout *out)
{
    struct text_sample sample = {};
    *out = (struct text_layout){};
    int status = find_layout(format, input, &sample, out);
    arena_free(&sample.arena);
    return status;
}
