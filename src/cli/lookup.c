/* lookup.c: slabfs lookup, which prints the vector of each key. */
#include "array/basic.h"
#include "cli/queries.h"
#include "view/content.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    BATCH = 1 << 16
};

struct lookup {
    struct table *table;
    const struct view *view;
    /* Spells one vector as by-key/ does. nullptr for a view that is one matrix, at the end. */
    struct encoder *vector_encoder;
    struct buffer rows;
    struct buffer keys; /* of a matrix: spans, which point into `arena` where the key is unknown */
    struct arena arena;
};

/* Encodes a matrix as the files of its rows, one after another. */
struct rows_encoder {
    struct encoder encoder;
    const struct encoder *vector;
};

static int encode_rows(const struct encoder *encoder, const void *values, uint64_t first,
                       size_t count, struct buffer *out)
{
    const struct encoder *vector = ((const struct rows_encoder *)encoder)->vector;
    const struct array *matrix = encoder->array;
    for (size_t done = 0; done < count;) {
        uint64_t column = (first + done) % matrix->shape[1];
        size_t run = MIN(count - done, matrix->shape[1] - column);
        if (column == 0)
            buffer_append(out, vector->header.data, vector->header.size);
        TRY(vector->ops->encode(vector, (const char *)values + done * matrix->type->size, column,
                                run, out));
        if (column + run == matrix->shape[1])
            buffer_append(out, vector->footer.data, vector->footer.size);
        done += run;
    }
    return buffer_status(out);
}

static int open_content(const struct lookup *lookup, struct array *matrix, struct content **out)
{
    static const struct encoder_ops ops = {.encode = encode_rows};
    if (!lookup->vector_encoder || !lookup->vector_encoder->ops->encode)
        return content_of_array(matrix, lookup->view, (struct text_style){}, out);
    struct encoder *encoder;
    TRY(encoder_new(sizeof(struct rows_encoder), &ops, matrix, &encoder));
    ((struct rows_encoder *)encoder)->vector = lookup->vector_encoder;
    return content_new(encoder, out);
}

static int write_vectors(const struct lookup *lookup, const struct span *keys, const uint64_t *rows,
                         size_t count)
{
    struct array *matrix;
    struct content *content = nullptr;
    TRY(table_pick(lookup->table, keys, rows, count, &matrix));
    int status = open_content(lookup, matrix, &content);
    if (status == 0)
        status = content_stream(content, command_write, nullptr);
    content_unref(content);
    array_unref(matrix);
    return status;
}

static int keep_for_matrix(struct lookup *lookup, const struct span *keys, const uint64_t *rows,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct span key = keys[i];
        if (rows[i] == KEY_UNKNOWN)
            TRY(arena_keep(&lookup->arena, &key));
        else
            key = (struct span){};
        buffer_append(&lookup->keys, &key, sizeof key);
    }
    lookup->rows.size += count * sizeof *rows;
    return buffer_status(&lookup->keys);
}

static int answer(struct lookup *lookup, const struct span *keys, size_t count)
{
    uint64_t *rows = (uint64_t *)buffer_reserve(&lookup->rows, count * sizeof *rows);
    if (!rows)
        return buffer_status(&lookup->rows);
    size_t found;
    int status = table_find(lookup->table, keys, count, rows, &found);
    if (status < 0 && status != -ENOENT)
        return fail_within(status, "%s", lookup->table->file->settings->source);
    if (!lookup->vector_encoder)
        TRY(keep_for_matrix(lookup, keys, rows, found));
    else if (found)
        TRY(write_vectors(lookup, keys, rows, found));
    if (found == count)
        return 0;
    return fail(ENOENT, "%s: unknown key \"%.*s\"; --unknown chooses a vector for such keys",
                lookup->table->file->settings->source, SPAN_ARGS(keys[found]));
}

/* Windows starts a file with a byte order mark. It is part of the first key only if the table says.
 */
static int handle_keys(void *context, const struct span *keys, size_t count, uint64_t first)
{
    struct lookup *lookup = context;
    uint64_t row = 0;
    if (first == 0 && span_starts_with(keys[0], BYTE_ORDER_MARK))
        TRY(keys_find(lookup->table->parts.keys, keys, 1, &row));
    if (row != KEY_UNKNOWN)
        return answer(lookup, keys, count);
    size_t mark = strlen(BYTE_ORDER_MARK);
    TRY(answer(lookup, &(struct span){keys[0].data + mark, keys[0].size - mark}, 1));
    return answer(lookup, keys + 1, count - 1);
}

static int open_vector_encoder(struct lookup *lookup)
{
    const struct table *table = lookup->table;
    struct array *vectors = table->parts.vectors, *example;
    void *zeros = arena_allocate(&lookup->arena, rows_size(vectors));
    if (!zeros)
        return -ENOMEM;
    memset(zeros, 0, rows_size(vectors));
    TRY(array_in_memory(vectors->type, 1, &table->dimensions, zeros, nullptr, &example));
    int status =
        lookup->view->open(example, (struct text_style){.one_line = true}, &lookup->vector_encoder);
    array_unref(example);
    if (status == 0 && lookup->vector_encoder->ops->prepare)
        status = lookup->vector_encoder->ops->prepare(lookup->vector_encoder);
    return status;
}

static int look_up(struct lookup *lookup, const struct invocation *invocation)
{
    bool is_matrix =
        strcmp(lookup->view->name, "npy") == 0 || strcmp(lookup->view->name, "png") == 0;
    TRY(queries_open_table(invocation, &lookup->table));
    if (!is_matrix)
        TRY(open_vector_encoder(lookup));
    TRY(queries_for_each(invocation, true, BATCH, handle_keys, lookup));
    if (!is_matrix)
        return 0;
    return write_vectors(lookup, (const struct span *)lookup->keys.data,
                         (const uint64_t *)lookup->rows.data, lookup->rows.size / sizeof(uint64_t));
}

int command_lookup(struct invocation *invocation)
{
    const char *view = invocation->settings.view ? invocation->settings.view : "txt";
    struct lookup lookup = {.view = view_find(span_of(view))};
    if (!lookup.view) {
        command_report(fail(EINVAL, "lookup has no view \"%s\"", view));
        return EXIT_USAGE;
    }
    int exit_status = command_report(look_up(&lookup, invocation));
    encoder_free(lookup.vector_encoder);
    buffer_free(&lookup.rows);
    buffer_free(&lookup.keys);
    arena_free(&lookup.arena);
    table_unref(lookup.table);
    return exit_status;
}
