/* queries.c: the table and the queries that lookup, nearest and pack work on. */
#include "cli/queries.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "open/archive_tables.h"
#include "open/open.h"
#include "view/escape.h"

#define READ_SIZE MIB
#define LONGEST_LINE (64 * MIB)

int queries_open_table(const struct invocation *invocation, struct table **out)
{
    const char *source = invocation->settings.source;
    struct object *root;
    TRY(open_source(&invocation->settings, &root));
    struct table *table = table_of_group(root);
    if (table)
        *out = table_ref(table);
    int status = archive_tables_refuse_several(root);
    object_unref(root);
    TRY(fail_within(status, "%s", source));
    if (!table)
        return fail(EINVAL,
                    "%s: this is not one table; name a table's file, or in an HDF5 file choose the "
                    "matrix with --vectors PATH",
                    source);
    struct span line;
    for (size_t position = 0; table_next_warning(table, &position, &line);)
        (void)fprintf(stderr, "slabfs: %s: warning: %.*s\n", source, (int)line.size, line.data);
    return 0;
}

struct batcher {
    queries_handler *handle;
    void *context;
    bool are_keys;
    struct span *queries;
    size_t count, most;
    uint64_t handled;
};

static int flush_batch(struct batcher *batcher)
{
    size_t count = batcher->count;
    if (count)
        TRY(batcher->handle(batcher->context, batcher->queries, count, batcher->handled));
    batcher->handled += count;
    batcher->count = 0;
    return 0;
}

static int add_query(struct batcher *batcher, struct span query)
{
    batcher->queries[batcher->count++] = query;
    return batcher->count == batcher->most ? flush_batch(batcher) : 0;
}

/* A carriage return that belongs to a key is escaped, so a bare one is part of the line's end. */
static int add_line(struct batcher *batcher, char *line, size_t size, bool may_have_escapes)
{
    size -= size && line[size - 1] == '\r';
    return add_query(batcher,
                     (struct span){line, may_have_escapes ? escape_undo(line, size) : size});
}

/* Handles every whole line of `input`, and leaves the rest. Its first `searched` bytes hold none.
 */
static int handle_lines(struct batcher *batcher, struct buffer *input, size_t searched)
{
    char *line = input->data, *end = input->data + input->size;
    char *newline = memchr(line + searched, '\n', input->size - searched);
    if (!newline)
        return 0;
    bool may_have_escapes = batcher->are_keys && memchr(line, '\\', input->size);
    for (; newline; line = newline + 1, newline = memchr(line, '\n', end - line))
        TRY(add_line(batcher, line, newline - line, may_have_escapes));
    TRY(flush_batch(batcher));
    input->size = end - line;
    memmove(input->data, line, input->size);
    return 0;
}

/* Its lines would all pass for unknown keys. */
static bool is_utf16(struct span start)
{
    return span_starts_with(start, "\xFF\xFE") && memmem(start.data, start.size, "\n\0", 2);
}

static int handle_input(struct batcher *batcher, struct buffer *input)
{
    for (;;) {
        size_t searched = input->size;
        if (searched > LONGEST_LINE)
            return fail(EINVAL, "line %" PRIu64 " of the input is past the limit of %zu MiB",
                        batcher->handled + 1, LONGEST_LINE / MIB);
        char *room = buffer_reserve(input, READ_SIZE);
        if (!room)
            return buffer_status(input);
        ssize_t size = read(STDIN_FILENO, room, READ_SIZE);
        if (size < 0)
            return fail_errno("cannot read the standard input");
        if (size == 0)
            return searched ? add_line(batcher, input->data, searched, batcher->are_keys) : 0;
        input->size += size;
        if (batcher->handled == 0 && searched == 0 && is_utf16(buffer_span(input)))
            return fail(EINVAL, "the input is UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
        TRY(handle_lines(batcher, input, searched));
    }
}

int queries_for_each(const struct invocation *invocation, bool are_keys, size_t most,
                     queries_handler *handle, void *context)
{
    struct batcher batcher = {
        .handle = handle, .context = context, .are_keys = are_keys, .most = most};
    batcher.queries = allocate_uninitialised(most, sizeof *batcher.queries);
    if (!batcher.queries)
        return -ENOMEM;
    struct buffer input = {};
    int status = invocation->operand_count ? 0 : handle_input(&batcher, &input);
    for (size_t i = 0; status == 0 && i < invocation->operand_count; i++)
        status = add_query(&batcher, span_of(invocation->operands[i]));
    if (status == 0)
        status = flush_batch(&batcher);
    buffer_free(&input);
    free(batcher.queries);
    return status;
}
