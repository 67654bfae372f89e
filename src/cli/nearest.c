/* nearest.c: slabfs nearest, which prints the nearest keys to each key or vector. */
#include <inttypes.h>

#include "base/number.h"
#include "cli/queries.h"
#include "table/search.h"
#include "view/escape.h"

#define BATCH_MEMORY (64 * MIB)
#define OUTPUT_SIZE MIB

enum {
    MOST_QUERIES = 1026 /* in one pass; a multiple of what the kernels take at once */
};

struct nearest {
    struct table *table;
    size_t wanted;
    bool by_vector;
    struct buffer output;
    struct arena batch;
};

static bool is_separator(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == ',' || byte == '[' || byte == ']';
}

/* Takes what the text views print for one vector. */
static int parse_vector(struct span line, size_t dimensions, double *vector)
{
    size_t count = 0;
    for (size_t i = 0; i < line.size; i++) {
        struct span field = {line.data + i, 0};
        for (; i < line.size && !is_separator(line.data[i]); i++)
            field.size++;
        if (field.size == 0)
            continue;
        double value;
        if (number_parse_double(field.data, line.data + i, &value) != line.data + i)
            return fail(EINVAL, "\"%.*s\" is not a number", SPAN_ARGS(field));
        if (count < dimensions)
            vector[count] = value;
        count++;
    }
    if (count != dimensions)
        return fail(EINVAL, "it has %zu values, but the table's vectors have %zu", count,
                    dimensions);
    return 0;
}

static int make_query(struct nearest *nearest, struct span text, uint64_t line,
                      struct search_query *query)
{
    struct table *table = nearest->table;
    *query = (struct search_query){
        .vector = arena_allocate(&nearest->batch, table->dimensions * sizeof(double)),
    };
    if (!query->vector)
        return -ENOMEM;
    uint64_t row = KEY_UNKNOWN;
    if (nearest->by_vector)
        TRY(fail_within(parse_vector(text, table->dimensions, query->vector), "query %" PRIu64,
                        line));
    else
        TRY(table_query_vector(table, text, &row, query->vector));
    search_exclude(query, row);
    query->count = search_result_count(table, query, nearest->wanted);
    query->found = arena_allocate(&nearest->batch, query->count * sizeof(struct neighbour));
    return query->found ? 0 : -ENOMEM;
}

static int flush(struct buffer *output)
{
    TRY(buffer_status(output));
    size_t size = output->size;
    output->size = 0;
    return command_write(nullptr, output->data, size);
}

static int print_neighbours(struct nearest *nearest, struct span text, uint64_t line,
                            const struct search_query *query)
{
    struct buffer *output = &nearest->output;
    for (size_t i = 0; i < query->count; i++) {
        struct span key;
        char number[NUMBER_ROOM];
        TRY(array_read_run(nearest->table->key_array, query->found[i].row, 1, &key,
                           &nearest->batch));
        if (nearest->by_vector)
            buffer_append(output, number, (size_t)(number_print_unsigned(number, line) - number));
        else
            escape_append(output, text);
        buffer_append_byte(output, '\t');
        escape_append(output, key);
        buffer_append_byte(output, '\t');
        char *end = number_print_double(number, query->found[i].similarity);
        buffer_append(output, number, (size_t)(end - number));
        buffer_append_byte(output, '\n');
        if (output->size >= OUTPUT_SIZE)
            TRY(flush(output));
    }
    return 0;
}

/* Answers the queries before a bad one, so that the output does not depend on the batches. */
static int answer(struct nearest *nearest, const struct span *texts, size_t count, uint64_t first)
{
    struct search_query *queries = arena_allocate(&nearest->batch, count * sizeof *queries);
    if (!queries)
        return -ENOMEM;
    size_t good = 0;
    int refusal = 0;
    while (good < count &&
           (refusal = make_query(nearest, texts[good], first + good + 1, &queries[good])) >= 0)
        good++;
    const char *cause = arena_copy(&nearest->batch, error_text(), strlen(error_text()));
    if (!cause)
        return -ENOMEM;

    TRY(search_run(nearest->table, queries, good));
    for (size_t i = 0; i < good; i++)
        TRY(print_neighbours(nearest, texts[i], first + i + 1, &queries[i]));
    TRY(flush(&nearest->output));
    return refusal < 0 ? fail(-refusal, "%s", cause) : 0;
}

static int handle_batch(void *context, const struct span *texts, size_t count, uint64_t first)
{
    struct nearest *nearest = context;
    int status = answer(nearest, texts, count, first);
    arena_free(&nearest->batch);
    return fail_within(status, "%s", nearest->table->file->settings->source);
}

static int search_all(struct nearest *nearest, const struct invocation *invocation)
{
    TRY(queries_open_table(invocation, &nearest->table));
    const struct table *table = nearest->table;
    /* The results, and as much again for each of the search's lists. */
    size_t results = MIN(nearest->wanted, BATCH_MEMORY) * 4 * sizeof(struct neighbour);
    size_t most = divide_up(BATCH_MEMORY, table->dimensions * sizeof(double) + results);
    return queries_for_each(invocation, !nearest->by_vector, MIN(most, (size_t)MOST_QUERIES),
                            handle_batch, nearest);
}

int command_nearest(struct invocation *invocation)
{
    struct nearest nearest = {.wanted = invocation->neighbours, .by_vector = invocation->by_vector};
    int exit_status = command_report(search_all(&nearest, invocation));
    buffer_free(&nearest.output);
    table_unref(nearest.table);
    return exit_status;
}
