/* text_sample.c: takes the sample, and finds its separator. */
#include "formats/text_sample.h"

#include "formats/text_row.h"

#define SAMPLE_SIZE (4 * MIB)

/* A carriage return past the first field and outside quotes. In the first line, what follows it
 * could be dropped as part of a header. */
static bool joins_rows(struct span line)
{
    bool is_past_key = false, is_quoted = false;
    for (size_t i = 0; i < line.size; i++) {
        char byte = line.data[i];
        is_quoted ^= byte == '"';
        if (byte == '\r' && is_past_key && !is_quoted)
            return true;
        is_past_key |= !is_quoted && (is_blank(byte) || byte == ',' || byte == ';');
    }
    return false;
}

static int take_lines(struct window *window, uint64_t offset, struct text_sample *sample)
{
    uint64_t size = (uint64_t)window->file->stat.st_size;
    for (uint64_t number = 1; offset < size; number++) {
        if (sample->count == SAMPLE_LINES ||
            (sample->count > 2 && sample->arena.size > SAMPLE_SIZE))
            return 0;
        struct span line;
        TRY(text_fail_at_line(text_read_line(window, offset, &line), number));
        struct span text = text_trim_line(line, ' ');
        if (text.size) {
            TRY(arena_keep(&sample->arena, &text));
            sample->lines[sample->count++] = (struct sample_line){text, offset, number};
        }
        offset += line.size + 1;
    }
    sample->is_whole_file = true;
    return 0;
}

int text_sample_take(const struct input *input, struct text_sample *sample)
{
    size_t start;
    TRY(text_check_encoding(input->head, &start));
    struct window window = {.file = input->content};
    int status = take_lines(&window, start, sample);
    window_free(&window);
    TRY(status);
    bool is_binary = memchr(input->head.data, 0, input->head.size);
    if (!is_binary && sample->count > 0 && joins_rows(sample->lines[0].text))
        return text_fail_at_line(text_fail_carriage_return(), sample->lines[0].number);
    return 0;
}

void text_sample_shift(struct text_sample *sample)
{
    memmove(sample->lines, sample->lines + 1, --sample->count * sizeof *sample->lines);
}

void text_sample_trim(struct text_sample *sample, char separator)
{
    size_t kept = 0;
    for (size_t i = 0; i < sample->count; i++) {
        sample->lines[kept] = sample->lines[i];
        sample->lines[kept].text = text_trim_line(sample->lines[i].text, separator);
        kept += sample->lines[kept].text.size > 0;
    }
    sample->count = kept;
}

/* A first tab ends a key, unless it mostly comes after a key and some of the values. */
static bool has_tab_after_keys(const struct text_sample *sample)
{
    size_t late = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct span rest = sample->lines[i].text, word;
        struct span cell = text_cut_cell(&rest, '\t');
        if (rest.size == 0 && !text_ends_in_quotes(cell, '\t'))
            return false;
        text_next_field(&cell, ' ', &word);
        late += text_has_spelling(cell, ' ', SPELT_AS_FRACTION);
    }
    return 2 * late <= sample->count;
}

char text_sample_separator(const struct text_sample *sample)
{
    char best = 0;
    size_t most = 0;
    for (const char *separator = ",; "; *separator; separator++) {
        size_t numbers = 0, rows = 0, lines = 0;
        for (size_t i = 0; i < sample->count; i++) {
            struct span line = text_trim_line(sample->lines[i].text, *separator);
            bool is_divided = *separator == ' ' || memchr(line.data, *separator, line.size);
            size_t count = is_divided ? text_count_last_numbers(line, *separator) : 0;
            numbers += count;
            rows += count > 0;
            lines += line.size > 0;
        }
        if (numbers > most && 2 * rows >= lines) {
            best = *separator;
            most = numbers;
        }
    }
    return (char)(best == ' ' && has_tab_after_keys(sample) ? '\t' : best);
}

static bool has_decimal_comma(struct span line)
{
    bool is_quoted = span_ends_with(line, "\"");
    size_t end = line.size - is_quoted, start = end;
    while (start && !strchr(is_quoted ? "\"" : " \t;", line.data[start - 1]))
        start--;
    char number[48];
    if (start == 0 || end - start > sizeof number)
        return false;
    char *comma = memchr(memcpy(number, line.data + start, end - start), ',', end - start);
    if (!comma || comma == number)
        return false;
    *comma = '.';
    return text_spelling((struct span){number, end - start}) == SPELT_AS_FRACTION;
}

int text_sample_check_decimal_marks(const struct text_sample *sample)
{
    size_t found = 0, lines = 0;
    uint64_t first = 0;
    for (size_t i = 0; i < sample->count; i++) {
        struct span line = text_trim_line(text_trim_line(sample->lines[i].text, ';'), ',');
        lines += line.size > 0;
        if (has_decimal_comma(line) && found++ == 0)
            first = sample->lines[i].number;
    }
    if (found == 0 || 2 * found < lines)
        return 0;
    return text_fail_at_line(
        fail(EINVAL, "its numbers have decimal commas: save the file with decimal points"), first);
}
