/* keys_file.c: keys one to a line, also as Windows and spreadsheets save them. */
#include "formats/keys_file.h"

#include <inttypes.h>
#include <strings.h>

#include "formats/format.h"
#include "formats/text_fields.h"
#include "formats/window.h"

/* A spreadsheet quotes every cell that has a quote in it, and doubles that quote. A vocabulary with
 * words such as " or "a is not like that, and then its quotes are part of its keys. */
struct quoting {
    bool has_bare_quote, has_doubled_quote;
};

static void note_quoting(struct span key, struct quoting *quoting)
{
    if (!memchr(key.data, '"', key.size))
        return;
    if (text_quoted_size(key) != key.size)
        quoting->has_bare_quote = true;
    else if (memchr(key.data + 1, '"', key.size - 2))
        quoting->has_doubled_quote = true;
}

/* By its own name, or that of the symlink that --keys gives. */
static bool has_extension(const struct file *file, const char *extension)
{
    const char *names[] = {file->path, file->settings->keys};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *dot = names[i] ? strrchr(names[i], '.') : nullptr;
        if (dot && strcasecmp(dot + 1, extension) == 0)
            return true;
    }
    return false;
}

/* Further columns would otherwise become part of every key. */
static int check_one_cell(struct span line, char separator, uint64_t number)
{
    struct span rest = line;
    if (separator == ',' && text_ends_in_quotes(line, separator))
        return fail(EINVAL,
                    "line %" PRIu64 " ends inside quotes, but a key must be on one line: name the "
                    "file *.txt if the quote is part of the key",
                    number);
    if (!separator || text_cut_cell(&rest, separator).size == line.size)
        return 0;
    return fail(EINVAL,
                "line %" PRIu64 " has several columns: keep only that of the keys, or name the "
                "file *.txt if each whole line is a key",
                number);
}

static int read_lines(struct window *window, uint64_t rows, char separator, bool unquote,
                      struct key_list *list, struct quoting *quoting)
{
    struct span line;
    size_t offset;
    TRY(window_at(window, 0, 64, &line));
    TRY(text_check_encoding(line, &offset));
    if (span_starts_with(line, "\x93NUMPY"))
        return fail(EINVAL, "it is a NumPy array: save the keys as text, one on each line");
    if (span_starts_with(line, "\x1f\x8b"))
        return fail(EINVAL, "it is compressed: unpack it with gunzip");
    while (offset < (uint64_t)window->file->stat.st_size) {
        int status = window_until(window, offset, '\n', LONGEST_KEY, &line);
        if (status == -E2BIG)
            return fail(EINVAL, "a line is longer than the limit of %zu MiB for a key",
                        LONGEST_KEY / MIB);
        TRY(status);
        if (key_list_count(list) == KEYS_LIMIT)
            return fail(EFBIG, "it has more keys than can be indexed");
        offset += line.size + 1;
        line.size -= span_ends_with(line, "\r");
        if (key_list_count(list) >= rows && text_skip_blanks(line).size == 0)
            continue;
        TRY(check_one_cell(line, separator, key_list_count(list) + 1));
        note_quoting(line, quoting);
        if (unquote)
            text_append_unquoted(&list->bytes, line);
        else
            buffer_append(&list->bytes, line.data, line.size);
        key_list_end_key(list);
    }
    return 0;
}

int keys_file_read(struct file *file, uint64_t rows, struct keys **out)
{
    struct window window = {.file = file};
    struct key_list list = {};
    struct quoting quoting = {};
    bool is_csv = has_extension(file, "csv");
    char separator = (char)(is_csv ? ',' : has_extension(file, "tsv") ? '\t' : 0);
    int status = read_lines(&window, rows, separator, is_csv, &list, &quoting);
    if (status >= 0 && !is_csv && quoting.has_doubled_quote && !quoting.has_bare_quote) {
        key_list_free(&list);
        status = read_lines(&window, rows, separator, true, &list, &quoting);
    }
    if (status >= 0)
        status = keys_build(&list, out);
    key_list_free(&list);
    window_free(&window);
    return fail_within(status, "%s", file->path);
}

int keys_file_open(struct file *origin, struct file **out)
{
    const struct settings *settings = origin->settings;
    char *path = settings->keys[0] == '/'
                     ? format_text("%s", settings->keys)
                     : format_text("%s/%s", settings->working_directory, settings->keys);
    if (!path)
        return -ENOMEM;
    int status = file_depend_on(origin, path);
    if (status >= 0)
        status = file_open(settings, path, out);
    free(path);
    if (status >= 0 && !S_ISREG((*out)->stat.st_mode)) {
        file_unref(*out);
        status = fail(EINVAL, "it is not a regular file");
    }
    return fail_within(status, "--keys");
}

int keys_file_read_named(struct file *origin, uint64_t rows, struct keys **out)
{
    struct file *file;
    TRY(keys_file_open(origin, &file));
    int status = keys_file_read(file, rows, out);
    file_unref(file);
    return status;
}
