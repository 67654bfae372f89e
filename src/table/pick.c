/* pick.c: the vectors of a list of keys, as an array. */
#include "table/table.h"

struct pick {
    struct array array;
    struct table *table;
    uint64_t *rows;
    struct span *words; /* at each unknown key, if subwords compose it; else NULL */
    struct arena arena;
};

static int read_stand_in(struct pick *pick, uint64_t position, struct range columns, void *out)
{
    struct table *table = pick->table;
    struct span word = pick->words ? pick->words[position] : (struct span){0};
    if (columns.count == table->dimensions)
        return unknown_vector(table, word, out);
    void *whole = allocate_uninitialised(1, rows_size(&pick->array));
    if (!whole)
        return -ENOMEM;
    int status = unknown_vector(table, word, whole);
    if (status == 0)
        selection_copy(pick->array.type->size, whole, &table->dimensions,
                       &(struct selection){1, {columns}}, out, NULL, NULL);
    free(whole);
    return status;
}

static int read_pick(struct array *array, const struct selection *selection, void *out,
                     struct arena *arena)
{
    (void)arena;
    struct pick *pick = (struct pick *)array;
    const struct table_parts *parts = &pick->table->parts;
    struct range picked = selection->axes[0], columns = selection->axes[1];
    for (uint64_t done = 0, run = 1; done < picked.count; done += run, run = 1) {
        uint64_t position = picked.start + done * picked.step;
        const uint64_t *rows = pick->rows + position;
        char *to = (char *)out + done * columns.count * array->type->size;
        if (rows[0] == KEY_UNKNOWN) {
            TRY(read_stand_in(pick, position, columns, to));
            continue;
        }
        while (picked.step == 1 && done + run < picked.count && rows[run] != KEY_UNKNOWN)
            run++;
        TRY(rows_gather(parts->vectors, parts->placement, rows, run, columns, to));
    }
    return 0;
}

static void destroy_pick(struct array *array)
{
    struct pick *pick = (struct pick *)array;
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
    pick->words = composes ? allocate(count + 1, sizeof *keys) : NULL;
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
    static const struct array_ops ops = {.read = read_pick, .destroy = destroy_pick};
    struct array *array;
    TRY(array_new(sizeof(struct pick), &ops, table->parts.vectors->type, 2,
                  (uint64_t[]){count, table->dimensions}, &array));
    array->tile[1] = table->dimensions;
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
