/* pick.c: the vectors of a list of keys, as an array. */
#include "table/row_array.h"
#include "table/table.h"

struct pick {
    struct row_array matrix;
    struct table *table;
    uint64_t *rows;
    struct span *words; /* at each unknown key, if subwords compose it; else nullptr */
    struct arena arena;
};

static int fill_pick(struct row_array *matrix, uint64_t first, size_t count, void *out)
{
    struct pick *pick = (struct pick *)matrix;
    const struct table_parts *parts = &pick->table->parts;
    for (size_t done = 0, run = 1; done < count; done += run, run = 1) {
        const uint64_t *rows = pick->rows + first + done;
        char *to = (char *)out + done * rows_size(&matrix->array);
        if (rows[0] == KEY_UNKNOWN) {
            struct span word = pick->words ? pick->words[first + done] : (struct span){};
            TRY(unknown_vector(pick->table, word, to));
            continue;
        }
        while (done + run < count && rows[run] != KEY_UNKNOWN)
            run++;
        TRY(rows_gather(parts->vectors, parts->placement, rows, run, to));
    }
    return 0;
}

static void destroy_pick(struct row_array *matrix)
{
    struct pick *pick = (struct pick *)matrix;
    table_unref(pick->table);
    free(pick->rows);
    free(pick->words);
    arena_free(&pick->arena);
}

static int copy_request(struct pick *pick, const struct span *keys, const uint64_t *rows,
                        size_t count)
{
    bool composes = pick->table->unknown.policy == UNKNOWN_SUBWORDS;
    pick->rows = allocate_uninitialised(count + 1, sizeof *rows);
    pick->words = composes ? allocate(count + 1, sizeof *keys) : nullptr;
    if (!pick->rows || (composes && !pick->words))
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        pick->rows[i] = rows[i];
        if (!composes || rows[i] != KEY_UNKNOWN)
            continue;
        pick->words[i] = keys[i];
        TRY(arena_keep(&pick->arena, &pick->words[i]));
    }
    return 0;
}

int table_pick(struct table *table, const struct span *keys, const uint64_t *rows, size_t count,
               struct array **out)
{
    static const struct row_ops ops = {"mapped", fill_pick, destroy_pick};
    struct array *array;
    TRY(row_array_new(sizeof(struct pick), &ops, table->parts.vectors->type, count,
                      table->dimensions, &array));
    array->is_slow =
        table->unknown.policy == UNKNOWN_MEAN && !once_is_done(&table->unknown.averaged);
    struct pick *pick = (struct pick *)array;
    pick->table = table_ref(table);
    int status = copy_request(pick, keys, rows, count);
    if (status < 0)
        array_unref(array);
    else
        *out = array;
    return status;
}
