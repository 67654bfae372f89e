/* fasttext.c: fastText's .bin: arguments, a dictionary, the input matrix and the output matrix.
 *
 * The input matrix has a row for each word, then one for each bucket of n-grams. */
#include <inttypes.h>

#include "formats/format.h"
#include "formats/row_index.h"
#include "formats/window.h"
#include "source/stored.h"
#include "table/row_array.h"

enum {
    MAGIC = 793712314,
    SUPERVISED = 3,
    ENTRY_TAIL_SIZE = 10, /* after a word: its NUL, a count and a type */
    PROGRESS_STEP = 4096  /* entries */
};

/* As stored, after the magic and the version where there are any. */
struct __attribute__((packed)) arguments {
    uint32_t dimensions, window, epochs, least_count, negatives, word_ngrams, loss, model;
    uint32_t buckets, shortest, longest, update_rate;
    double sampling;
    uint32_t entries, words, labels;
    uint64_t tokens;
};

struct layout {
    struct arguments arguments;
    uint32_t version; /* 0 for the first layout */
    uint64_t start;   /* of the dictionary's entries */
    int64_t pruned;   /* pairs that follow them; -1 unless quantised */
};

static bool read_header(struct span head, struct layout *layout)
{
    bool has_magic = head.size >= 8 && load_uint32(head.data) == MAGIC;
    size_t offset = has_magic ? 8 : 0;
    *layout = (struct layout){.start = 2 * offset + sizeof layout->arguments, .pruned = -1};
    if (head.size < layout->start)
        return false;
    memcpy(&layout->arguments, head.data + offset, sizeof layout->arguments);
    if (has_magic) {
        layout->version = load_uint32(head.data + 4);
        layout->pruned = (int64_t)load_uint64(head.data + layout->start - 8);
    }
    return true;
}

static bool is_plausible(const struct arguments *arguments)
{
    return arguments->dimensions > 0 && arguments->model >= 1 && arguments->model <= SUPERVISED &&
           arguments->loss >= 1 && arguments->loss <= 4 && arguments->words > 0 &&
           arguments->entries == (uint64_t)arguments->words + arguments->labels;
}

static bool recognise(const struct format *, const struct input *input)
{
    struct layout layout;
    if (input->head.size >= 4 && load_uint32(input->head.data) == MAGIC)
        return true;
    /* A matrix of small integers can pass all but the last test. */
    return read_header(input->head, &layout) && is_plausible(&layout.arguments) &&
           layout.arguments.tokens >= layout.arguments.entries &&
           layout.arguments.sampling >= 1e-30 && layout.arguments.sampling <= 1e9;
}

static int scan_entry(struct window *window, bool is_word, struct row_list *out)
{
    struct span word;
    int status = window_until(window, out->end, '\0', LONGEST_KEY, &word);
    if (status < 0 && status != -E2BIG)
        return status;
    out->end += word.size + ENTRY_TAIL_SIZE;
    if (status < 0 || out->end > (uint64_t)window->file->stat.st_size)
        return fail(EINVAL, "its header claims more words than its dictionary holds: the file is "
                            "cut short or damaged");
    if (is_word)
        key_list_add(&out->keys, word);
    return 0;
}

static int scan(struct file *file, const void *context, struct progress *progress,
                struct row_list *out)
{
    const struct layout *layout = context;
    struct window window = {.file = file};
    int status = 0;
    out->end = layout->start;
    for (uint32_t i = 0; i < layout->arguments.entries && status >= 0; i++) {
        status = scan_entry(&window, i < layout->arguments.words, out);
        if (i % PROGRESS_STEP == 0)
            progress_add(progress,
                         (uint64_t)file->stat.st_size / layout->arguments.entries * PROGRESS_STEP);
    }
    window_free(&window);
    return status;
}

struct composed_array {
    struct row_array rows;
    struct array *own_rows, *words;
    struct subwords subwords;
};

static int compose_rows(struct row_array *rows, uint64_t first, size_t count, void *out)
{
    struct composed_array *array = (struct composed_array *)rows;
    size_t dimensions = rows->array.shape[1], size = count * dimensions * sizeof(float);
    struct arena arena = {};
    struct span *words = arena_allocate(&arena, count * sizeof *words);
    float *vectors = arena_allocate(&arena, size);
    int status = words && vectors ? 0 : -ENOMEM;
    if (status >= 0)
        status = array_read_run(array->words, first, count, words, &arena);
    if (status >= 0)
        status = array_read_run(array->own_rows, first * dimensions, count * dimensions, vectors,
                                nullptr);
    if (status >= 0)
        status = subwords_compose(&array->subwords, words, count, true, vectors);
    if (status >= 0)
        memcpy(out, vectors, size);
    arena_free(&arena);
    return status;
}

static void destroy_composed(struct row_array *rows)
{
    struct composed_array *array = (struct composed_array *)rows;
    array_unref(array->own_rows);
    array_unref(array->words);
    array_unref(array->subwords.ngrams);
}

/* Replaces the words' own rows with their means over the n-grams' rows at `offset`. */
static int add_subwords(struct file *file, const struct arguments *arguments, uint64_t offset,
                        struct table_parts *parts)
{
    static const struct row_ops ops = {"mapped", compose_rows, destroy_composed};
    struct dtype *type = parts->vectors->type;
    uint64_t shape[] = {arguments->buckets, arguments->dimensions};
    parts->subwords = (struct subwords){.shortest = arguments->shortest,
                                        .longest = arguments->longest,
                                        .placement = {file, offset}};
    TRY(stored_array(file, offset, type, 2, shape, &parts->subwords.ngrams));
    struct array *composed;
    TRY(row_array_new(sizeof(struct composed_array), &ops, type, arguments->words,
                      arguments->dimensions, &composed));
    struct composed_array *array = (struct composed_array *)composed;
    array->own_rows = parts->vectors;
    array->subwords = parts->subwords;
    array_ref(array->subwords.ngrams);
    parts->vectors = composed;
    parts->placement = (struct placement){};
    return keys_array(parts->keys, &array->words);
}

static int fail_quantised(void)
{
    return fail(EINVAL, "it is a quantised model (.ftz), which slabfs does not read: use the .bin "
                        "that it was made from");
}

struct matrix {
    uint64_t rows, columns, start, end;
};

static int find_matrix(const struct input *input, const struct layout *layout, uint64_t offset,
                       bool is_input, struct matrix *out)
{
    char header[17];
    size_t flag_size = layout->version != 0, size = flag_size + 16;
    if (offset > input->size || input->size - offset < size)
        return fail(EINVAL, "it ends before its %s matrix: the file is cut short",
                    is_input ? "input" : "output");
    TRY(file_read(input->content, offset, size, header));
    /* fastText heeds the output's flag only if the input's is set. */
    if (is_input && flag_size && header[0])
        return fail_quantised();
    *out = (struct matrix){.rows = load_uint64(header + flag_size),
                           .columns = load_uint64(header + flag_size + 8),
                           .start = offset + size};
    return format_check_matrix(input, out->start, out->rows, out->columns, sizeof(float),
                               &out->end);
}

static int check_header(const struct input *input, struct layout *layout)
{
    if (!read_header(input->head, layout))
        return fail(EINVAL, "it ends inside its header: the file is cut short");
    if (load_uint32(input->head.data) == MAGIC && layout->version != 11 && layout->version != 12)
        return fail(EINVAL, "it is of version %" PRIu32 "; slabfs reads 11 and 12",
                    layout->version);
    if (layout->pruned >= 0)
        return fail_quantised();
    if (!is_plausible(&layout->arguments))
        return fail(EINVAL, "its header is damaged");
    /* Version 11 stored a length for supervised models, but used no character n-grams there. */
    if (layout->version == 11 && layout->arguments.model == SUPERVISED)
        layout->arguments.longest = 0;
    return format_check_dimensions(layout->arguments.dimensions);
}

static int read_fasttext(const struct format *format, const struct input *input,
                         struct reading *out)
{
    static const struct scanner scanner = {"fasttext", scan, sizeof(struct layout)};
    struct layout layout;
    const struct arguments *arguments = &layout.arguments;
    TRY(check_header(input, &layout));
    struct row_index *index;
    TRY(row_index_open(input->content, &scanner, &layout, &out->parts.keys, &index));
    uint64_t dictionary_end = row_index_end(index);
    row_index_unref(index);

    struct matrix matrix, output;
    TRY(find_matrix(input, &layout, dictionary_end, true, &matrix));
    if (!out->parts.keys || matrix.columns != arguments->dimensions ||
        matrix.rows != (uint64_t)arguments->words + arguments->buckets)
        return fail(EINVAL,
                    "its matrix of %" PRIu64 " x %" PRIu64 " is not what its header claims: the "
                    "file is damaged",
                    matrix.rows, matrix.columns);
    TRY(find_matrix(input, &layout, matrix.end, false, &output));
    TRY(format_open_matrix(input, matrix.start, dtype_number(format->kind, format->value_size),
                           arguments->words, matrix.columns, &out->parts));
    if (arguments->buckets == 0 || arguments->longest == 0)
        return 0;
    return add_subwords(input->content, arguments,
                        matrix.start + arguments->words * matrix.columns * sizeof(float),
                        &out->parts);
}

const struct format fasttext_format = {"fasttext-binary", recognise, read_fasttext, DTYPE_FLOAT, 4};
