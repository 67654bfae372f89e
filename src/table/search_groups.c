/* search_groups.c: nearest/ and analogy/, whose datasets search when they are first read. */
#include "base/work.h"
#include "table/search.h"
#include "table/search_vector.h"

enum {
    NEIGHBOURS = 100,
    ANALOGY_TERMS = 3
};

/* The keys named so far on the way to a dataset. It owns them, and a reference to the table. */
struct question {
    struct table *table;
    struct span keys[ANALOGY_TERMS];
    size_t key_count;
    struct search_query query; /* only its exclusions are set */
};

struct search_group {
    struct object object;
    struct question question;
    size_t terms; /* the keys that make a whole question */
};

/* An element of the compound that record_type describes. */
struct record {
    struct span key;
    double similarity;
};

struct answer {
    struct array array;
    struct question question;
    struct once searched;
    struct record *records;
    struct arena arena;
};

static void question_free(struct question *question)
{
    for (size_t i = 0; i < question->key_count; i++)
        free((char *)question->keys[i].data);
    table_unref(question->table);
}

/* The caller frees `out` after a failure too. */
static int question_copy(const struct question *question, struct question *out)
{
    *out = (struct question){.table = table_ref(question->table), .query = question->query};
    for (size_t i = 0; i < question->key_count; i++) {
        struct span key = question->keys[i];
        key.data = copy_text(key.data, key.size);
        if (!key.data)
            return -ENOMEM;
        out->keys[out->key_count++] = key;
    }
    return 0;
}

/* Sums unit(A) for one key, or -unit(A) + unit(B) + unit(C). `term` is room for one vector. */
static int question_vector(const struct question *question, double *term, double *sum)
{
    size_t dimensions = question->table->dimensions;
    for (size_t i = 0; i < question->key_count; i++) {
        uint64_t row;
        TRY(table_query_vector(question->table, question->keys[i], &row, term));
        vector_normalise(term, dimensions);
        double sign = i == 0 && question->key_count == ANALOGY_TERMS ? -1 : 1;
        for (size_t k = 0; k < dimensions; k++)
            sum[k] += sign * term[k];
    }
    return 0;
}

static int name_neighbours(struct answer *answer, const struct search_query *query)
{
    arena_free(&answer->arena);
    answer->records = arena_allocate(&answer->arena, query->count * sizeof(struct record));
    if (!answer->records)
        return -ENOMEM;
    for (size_t i = 0; i < query->count; i++) {
        answer->records[i].similarity = query->found[i].similarity;
        TRY(array_read_run(answer->question.table->key_array, query->found[i].row, 1,
                           &answer->records[i].key, &answer->arena));
    }
    return 0;
}

static int answer_search(void *context)
{
    struct answer *answer = context;
    struct table *table = answer->question.table;
    struct neighbour found[NEIGHBOURS];
    struct search_query query = answer->question.query;
    query.found = found;
    query.count = answer->array.count;
    query.vector = allocate(table->dimensions, 2 * sizeof(double));
    if (!query.vector)
        return -ENOMEM;
    int status = question_vector(&answer->question, query.vector + table->dimensions, query.vector);
    if (status >= 0)
        status = search_run(table, &query, 1);
    free(query.vector);
    return status < 0 ? status : name_neighbours(answer, &query);
}

static int answer_read(struct array *array, const struct selection *selection, void *out,
                       struct arena *)
{
    struct answer *answer = (struct answer *)array;
    TRY(once_run(&answer->searched, answer_search, answer));
    selection_copy(sizeof(struct record), answer->records, array->shape, selection, out, nullptr,
                   nullptr);
    return 0;
}

static void answer_plan(struct array *, const struct selection *, struct plan *plan)
{
    plan->route = "search";
}

static void answer_destroy(struct array *array)
{
    struct answer *answer = (struct answer *)array;
    arena_free(&answer->arena);
    question_free(&answer->question);
}

static int record_type(struct dtype **out)
{
    const struct dtype_member fields[] = {
        {.name = "key", .type = dtype_string()},
        {.name = "similarity", .type = dtype_number(DTYPE_FLOAT, sizeof(double))},
    };
    return dtype_new_compound(fields, COUNT_OF(fields), out);
}

static int new_answer(const struct question *question, struct object **out)
{
    static const struct array_ops ops = {answer_read, answer_plan, answer_destroy};
    uint64_t count = search_result_count(question->table, &question->query, NEIGHBOURS);
    struct dtype *type;
    struct array *array;
    TRY(record_type(&type));
    int status = array_new(sizeof(struct answer), &ops, type, 1, &count, &array);
    dtype_unref(type);
    TRY(status);

    array->is_slow = true;
    status = question_copy(question, &((struct answer *)array)->question);
    if (status >= 0)
        status = object_of_array(OBJECT_DATASET, question->table->file, array, out);
    if (status >= 0)
        (*out)->style.no_header = true;
    array_unref(array);
    return status;
}

static int new_group(const struct question *question, size_t terms, struct object **out);

/* Lists as empty, so that a recursive copy starts no search. */
static int group_list(struct object *, struct listing *)
{
    return 0;
}

static int group_open_member(struct object *object, struct span key, struct object **out)
{
    const struct search_group *group = (struct search_group *)object;
    struct question longer = group->question; /* borrows */
    uint64_t row;
    TRY(table_query_vector(longer.table, key, &row, nullptr));
    longer.keys[longer.key_count++] = key;
    search_exclude(&longer.query, row);
    if (longer.key_count == group->terms)
        return new_answer(&longer, out);
    return new_group(&longer, group->terms, out);
}

static void group_destroy(struct object *object)
{
    question_free(&((struct search_group *)object)->question);
}

static int new_group(const struct question *question, size_t terms, struct object **out)
{
    static const struct object_ops ops = {
        .list = group_list,
        .open_member = group_open_member,
        .destroy = group_destroy,
    };
    struct object *object;
    TRY(object_new(sizeof(struct search_group), &ops, OBJECT_GROUP, question->table->file,
                   &object));
    struct search_group *group = (struct search_group *)object;
    object->naming = question->key_count + 1 == terms ? NAMING_KEYED_FILES : NAMING_KEYED_GROUPS;
    group->terms = terms;
    int status = question_copy(question, &group->question);
    if (status < 0)
        object_unref(object);
    else
        *out = object;
    return status;
}

int search_nearest_group(struct table *table, struct object **out)
{
    return new_group(&(struct question){.table = table}, 1, out);
}

int search_analogy_group(struct table *table, struct object **out)
{
    return new_group(&(struct question){.table = table}, ANALOGY_TERMS, out);
}
