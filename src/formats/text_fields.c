/* text_fields.c: splits, counts and classifies fields. */
#include "formats/text_fields.h"

#include <ctype.h>
#include <stdckdint.h>

#include "base/number.h"
#include "formats/text_decimals.h"

int text_check_encoding(struct span head, size_t *skipped)
{
    *skipped = span_starts_with(head, "\xef\xbb\xbf") ? 3 : 0;
    bool is_wide = span_starts_with(head, "\xff\xfe") || span_starts_with(head, "\xfe\xff");
    /* Without a mark, it shows as ASCII with a zero in every other byte. */
    size_t zeros[2] = {}, seen = MIN(head.size, 64) & ~(size_t)1;
    for (size_t i = 0; i < seen; i++)
        zeros[i % 2] += head.data[i] == 0;
    if (is_wide || (MIN(zeros[0], zeros[1]) == 0 && MAX(zeros[0], zeros[1]) > seen / 3 + 1))
        return fail(EINVAL, "the text is in UTF-16: save it as UTF-8, or use iconv -f UTF-16");
    return 0;
}

struct span text_skip_blanks(struct span text)
{
    while (text.size && is_blank(text.data[0]))
        text = span_after(text, 1);
    return text;
}

struct span text_trim_line(struct span line, char separator)
{
    for (; line.size; line.size--) {
        char last = line.data[line.size - 1];
        if (!is_blank(last) && last != '\r' && last != separator)
            break;
    }
    return line;
}

bool text_follows_line_end(struct span key)
{
    if (key.size == 0 || (key.data[0] != '\n' && key.data[0] != '\r'))
        return false;
    while (key.size && isspace((unsigned char)key.data[0]))
        key = span_after(key, 1);
    return key.size > 0;
}

/* The width that every processor has. */
typedef signed char lanes __attribute__((vector_size(16)));

static inline lanes load_lanes(const char *bytes)
{
    lanes loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

/* -1 in each lane whose next byte starts a field. */
static inline lanes find_starts(const char *text, char separator, bool by_blanks)
{
    lanes here = load_lanes(text), next = load_lanes(text + 1);
    if (by_blanks)
        return ((here == ' ') | (here == '\t')) & ~((next == ' ') | (next == '\t'));
    return here == (signed char)separator;
}

/* Each lane holds at most 127. */
static inline size_t add_lanes(lanes counts)
{
    uint64_t halves[2], low_bytes = UINT64_C(0x00ff00ff00ff00ff);
    memcpy(halves, &counts, sizeof halves);
    uint64_t sums = halves[0] + halves[1];
    return ((sums & low_bytes) + (sums >> 8 & low_bytes)) * UINT64_C(0x0001000100010001) >> 48;
}

/* Counts the bytes after the first at which a field starts. */
static inline size_t count_starts(struct span text, char separator, bool by_blanks)
{
    static const lanes positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t count = 0, done = 0, size = text.size - 1;
    if (size < sizeof(lanes)) {
        for (; done < size; done++)
            count += by_blanks ? is_blank(text.data[done]) && !is_blank(text.data[done + 1])
                               : text.data[done] == separator;
        return count;
    }
    size_t last = size - sizeof(lanes);
    while (done < last) {
        lanes counts = {};
        for (size_t end = MIN(last, done + INT8_MAX * sizeof(lanes)); done < end;
             done += sizeof(lanes))
            counts -= find_starts(text.data + done, separator, by_blanks);
        count += add_lanes(counts);
    }
    /* The last load overlaps the one before. */
    lanes is_new = positions >= (signed char)(done - last);
    return count + add_lanes(-(find_starts(text.data + last, separator, by_blanks) & is_new));
}

size_t text_count_fields(struct span text, char separator)
{
    if (text.size == 0)
        return 0;
    if (is_blank(separator))
        return !is_blank(text.data[0]) + count_starts(text, ' ', true);
    return 1 + count_starts(text, separator, false);
}

size_t text_quoted_size(struct span text)
{
    if (text.size == 0 || text.data[0] != '"')
        return 0;
    for (size_t i = 1; i < text.size; i++) {
        if (text.data[i] != '"')
            continue;
        if (i + 1 == text.size || text.data[i + 1] != '"')
            return i + 1;
        i++;
    }
    return 0;
}

bool text_ends_in_quotes(struct span line, char separator)
{
    return separator != ' ' && span_starts_with(line, "\"") && !text_quoted_size(line) &&
           (separator != '\t' || !memchr(line.data, '\t', line.size));
}

void text_append_unquoted(struct buffer *out, struct span cell)
{
    if (cell.size == 0 || text_quoted_size(cell) != cell.size) {
        buffer_append(out, cell.data, cell.size);
        return;
    }
    for (size_t i = 1; i + 1 < cell.size; i += cell.data[i] == '"' ? 2 : 1)
        buffer_append_byte(out, cell.data[i]);
}

struct span text_cut_cell(struct span *rest, char separator)
{
    size_t size = text_quoted_size(*rest);
    if (size < rest->size && rest->data[size] != separator)
        size = 0;
    while (size < rest->size && rest->data[size] != separator)
        size++;
    struct span cell = {rest->data, size};
    *rest = span_after(*rest, MIN(size + 1, rest->size));
    return cell;
}

bool text_next_field(struct span *rest, char separator, struct span *field)
{
    *rest = text_skip_blanks(*rest);
    *field = (struct span){rest->data, 0};
    if (rest->size == 0)
        return false;
    if (!is_blank(separator)) {
        *field = text_trim_line(text_cut_cell(rest, separator), ' ');
        return true;
    }
    while (field->size < rest->size && !is_blank(rest->data[field->size]))
        field->size++;
    *rest = span_after(*rest, field->size);
    return true;
}

bool text_to_float(struct span field, float *value)
{
    if (field.size > 2 && field.data[0] == '"' && field.data[field.size - 1] == '"')
        field = (struct span){field.data + 1, field.size - 2};
    const char *end = field.data + field.size;
    return field.size && number_parse_float(field.data, end, value) == end;
}

enum spelling text_spelling(struct span field)
{
    float value;
    if (!text_to_float(field, &value))
        return SPELT_AS_WORD;
    for (size_t i = 0; i < field.size; i++) {
        if (strchr(".eE", field.data[i]))
            return SPELT_AS_FRACTION;
        if (strchr("nNiI", field.data[i]))
            return SPELT_AS_NON_FINITE;
    }
    return SPELT_AS_INTEGER;
}

bool text_has_spelling(struct span fields, char separator, enum spelling spelling)
{
    for (struct span field; text_next_field(&fields, separator, &field);)
        if (text_spelling(field) == spelling)
            return true;
    return false;
}

bool text_to_count(struct span field, uint64_t *count)
{
    *count = 0;
    for (size_t i = 0; i < field.size; i++) {
        unsigned digit = (unsigned char)field.data[i] - (unsigned)'0';
        if (digit > 9 || ckd_mul(count, *count, 10) || ckd_add(count, *count, digit))
            return false;
    }
    return field.size > 0;
}

bool text_to_shape(struct span line, uint64_t *rows, uint64_t *dimensions)
{
    struct span field;
    line = text_trim_line(line, ' ');
    return text_next_field(&line, ' ', &field) && text_to_count(field, rows) &&
           text_next_field(&line, ' ', &field) && text_to_count(field, dimensions) &&
           line.size == 0;
}

size_t text_count_last_numbers(struct span line, char separator)
{
    struct span field;
    float value;
    size_t count = text_next_field(&line, separator, &field) && text_to_float(field, &value);
    /* Most lines are a key and then nothing but plain numbers. */
    line = text_skip_blanks(line);
    count += text_take_decimals(&line, separator, SIZE_MAX, nullptr);
    while (text_next_field(&line, separator, &field))
        count = text_to_float(field, &value) ? count + 1 : 0;
    return count;
}
