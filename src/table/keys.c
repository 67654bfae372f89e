/* keys.c: a table's keys, whether built in memory, mapped from a file or just the row numbers. */
#include "table/keys.h"

#include <inttypes.h>

#include "array/scan.h"
#include "array/value.h"
#include "base/number.h"
#include "base/stats.h"
#include "base/work.h"
#include "table/key_index.h"

enum {
    MOST_DIGITS = 19 /* of a row number */
};

struct keys {
    struct refs refs;
    bool is_numbered;
    struct key_index index; /* of row numbers, only `rows` is set */

    /* Whichever of these hold the parts. */
    struct file *file;
    struct key_list list;
    char *slots;
    int64_t heap_size;
};

struct keys *keys_ref(struct keys *keys)
{
    refs_take(&keys->refs);
    return keys;
}

void keys_unref(struct keys *keys)
{
    if (!keys || !refs_drop(&keys->refs))
        return;
    stats_add(COUNT_INDEX_BYTES, -keys->heap_size);
    if (keys->index.loader.destroy)
        keys->index.loader.destroy(keys->index.loader.context);
    file_unref(keys->file);
    key_list_free(&keys->list);
    free(keys->slots);
    free(keys);
}

static int hand_over(struct keys *keys, int status, struct keys **out)
{
    if (status < 0)
        keys_unref(keys);
    else
        *out = keys;
    return status;
}

/* Whatever was read from a mapping only counts if the file has not changed since. */
static int verify(struct keys *keys, int status)
{
    return keys->file ? file_verify(keys->file, status) : status;
}

static int check_count(uint64_t rows)
{
    if (rows > KEYS_LIMIT)
        return fail(EFBIG, "%" PRIu64 " keys are past the limit of %" PRIu64, rows, KEYS_LIMIT);
    return 0;
}

static int build_index(struct keys *keys)
{
    struct key_list *list = &keys->list;
    if (list->offsets.size == 0)
        buffer_repeat(&list->offsets, 0, sizeof(uint64_t));
    TRY(key_list_status(list));
    struct key_parts parts = {.bytes = buffer_span(&list->bytes),
                              .offsets = buffer_span(&list->offsets)};
    uint64_t rows = key_list_count(list);
    TRY(check_count(rows));
    keys->slots = allocate_uninitialised(key_index_size(rows) + KEY_INDEX_BLOCK, 1);
    if (!keys->slots)
        return -ENOMEM;
    keys->heap_size = (int64_t)(parts.bytes.size + parts.offsets.size + key_index_size(rows));
    stats_add(COUNT_INDEX_BYTES, keys->heap_size);
    size_t padding = -(uintptr_t)keys->slots % KEY_INDEX_BLOCK;
    return key_index_build(parts, keys->slots + padding, &keys->index);
}

int keys_build(struct key_list *list, struct keys **out)
{
    struct keys *keys = allocate(1, sizeof *keys);
    if (!keys) {
        key_list_free(list);
        return -ENOMEM;
    }
    keys->list = *list;
    *list = (struct key_list){};
    return hand_over(keys, build_index(keys), out);
}

struct collector {
    struct key_list *list;
    const struct dtype *type;
};

static const struct dtype *key_type_of(const struct dtype *type)
{
    return type->kind == DTYPE_OPTIONAL ? type->base : type;
}

static struct span spell(const struct dtype *type, const void *element, char *digits)
{
    if (dtype_is_text(type))
        return value_span(type, element);
    uint64_t value = value_integer(type, element);
    char *end = type->kind == DTYPE_INT ? number_print_signed(digits, (int64_t)value)
                                        : number_print_unsigned(digits, value);
    return (struct span){digits, end - digits};
}

static int collect(void *context, const void *values, uint64_t first, size_t count)
{
    const struct collector *collector = context;
    const struct dtype *type = key_type_of(collector->type);
    for (size_t i = 0; i < count; i++) {
        char digits[NUMBER_ROOM];
        const char *element = (const char *)values + i * collector->type->size;
        if (type != collector->type && !element[type->size])
            return fail(EINVAL, "the key of row %" PRIu64 " is missing", first + i);
        struct span key = spell(type, element, digits);
        if (collector->list->bytes.size + key.size > ARENA_LIMIT)
            return fail(EFBIG, "the keys are past the limit of %zu GiB", ARENA_LIMIT / GIB);
        key_list_add(collector->list, key);
    }
    TRY(key_list_status(collector->list));
    return work_check();
}

static int index_array(struct keys *keys, struct array *array)
{
    struct collector collector = {&keys->list, array->type};
    struct pace pace;
    TRY(scan_pace(array, 0, &pace));
    for (uint64_t first = 0; first < array->count; first += pace.piece)
        TRY(scan_run(array, first, MIN(pace.piece, array->count - first), collect, &collector));
    return build_index(keys);
}

int keys_from_array(struct array *array, struct keys **out)
{
    const struct dtype *type = key_type_of(array->type);
    if (array->rank != 1 || !(dtype_is_text(type) || dtype_is_integer(type)))
        return fail(EINVAL, "keys must be a 1-D dataset of strings or integers");
    TRY(check_count(array->count));
    struct keys *keys = allocate(1, sizeof *keys);
    return keys ? hand_over(keys, index_array(keys, array), out) : -ENOMEM;
}

int keys_numbered(uint64_t rows, struct keys **out)
{
    struct keys *keys = allocate(1, sizeof *keys);
    if (!keys)
        return -ENOMEM;
    keys->is_numbered = true;
    keys->index.rows = rows;
    *out = keys;
    return 0;
}

int keys_mapped(struct file *file, struct key_parts parts, struct keys **out)
{
    struct keys *keys = allocate(1, sizeof *keys);
    if (!keys)
        return -ENOMEM;
    keys->file = file_ref(file);
    int status = key_index_open(parts, (struct key_loader){}, &keys->index);
    return hand_over(keys, verify(keys, status), out);
}

int keys_on_demand(struct key_parts parts, struct key_loader loader, struct keys **out)
{
    struct keys *keys = allocate(1, sizeof *keys);
    if (!keys) {
        loader.destroy(loader.context);
        return -ENOMEM;
    }
    return hand_over(keys, key_index_open(parts, loader, &keys->index), out);
}

uint64_t keys_count(const struct keys *keys)
{
    return keys->index.rows;
}

struct key_parts keys_parts(const struct keys *keys)
{
    return keys->index.parts;
}

int keys_need_all(struct keys *keys)
{
    const struct key_index *index = &keys->index;
    TRY(key_index_need(index, index->parts.bytes.data, index->parts.bytes.size));
    TRY(key_index_need(index, index->parts.offsets.data, index->parts.offsets.size));
    return key_index_need(index, index->parts.slots.data, index->parts.slots.size);
}

int keys_find(struct keys *keys, const struct span *wanted, size_t count, uint64_t *rows)
{
    if (!keys->is_numbered)
        return verify(keys, key_index_find(&keys->index, wanted, count, rows));
    for (size_t i = 0; i < count; i++)
        if (!span_to_index(wanted[i], keys->index.rows, &rows[i]))
            rows[i] = KEY_UNKNOWN;
    return 0;
}

struct key_array {
    struct array array;
    struct keys *keys;
};

static int read_numbers(struct range rows, char *out, struct arena *arena)
{
    char *text = arena_allocate(arena, rows.count * MOST_DIGITS + NUMBER_ROOM);
    if (!text)
        return -ENOMEM;
    for (uint64_t i = 0; i < rows.count; i++) {
        char *end = number_print_unsigned(text, rows.start + i * rows.step);
        memcpy(out + i * sizeof(struct span), &(struct span){text, end - text},
               sizeof(struct span));
        text = end;
    }
    return 0;
}

/* Keys in a mapping are copied, as the file may change once they have been verified. */
static int read_stored(const struct keys *keys, struct range rows, char *out, struct arena *arena)
{
    struct span key;
    size_t total = 0;
    for (uint64_t i = 0; i < rows.count; i++) {
        TRY(key_index_key(&keys->index, rows.start + i * rows.step, &key));
        memcpy(out + i * sizeof key, &key, sizeof key);
        total = MIN(total + key.size, keys->index.parts.bytes.size + 1);
    }
    if (!keys->file)
        return 0;
    if (total > keys->index.parts.bytes.size)
        return fail(EIO, "the offsets of the keys are damaged: keys overlap");
    char *copy = arena_allocate(arena, total + 1);
    if (!copy)
        return -ENOMEM;
    for (uint64_t i = 0; i < rows.count; i++) {
        memcpy(&key, out + i * sizeof key, sizeof key);
        key.data = memcpy(copy, key.data, key.size);
        memcpy(out + i * sizeof key, &key, sizeof key);
        copy += key.size;
    }
    return 0;
}

static int read_keys(struct array *array, const struct selection *selection, void *out,
                     struct arena *arena)
{
    struct keys *keys = ((struct key_array *)array)->keys;
    if (keys->is_numbered)
        return read_numbers(selection->axes[0], out, arena);
    return verify(keys, read_stored(keys, selection->axes[0], out, arena));
}

static void plan_keys(struct array *array, const struct selection *, struct plan *plan)
{
    plan->route = ((struct key_array *)array)->keys->file ? "direct" : "memory";
}

static void destroy_key_array(struct array *array)
{
    keys_unref(((struct key_array *)array)->keys);
}

int keys_array(struct keys *keys, struct array **out)
{
    static const struct array_ops ops = {
        .read = read_keys, .plan = plan_keys, .destroy = destroy_key_array};
    TRY(array_new(sizeof(struct key_array), &ops, dtype_string(), 1, &keys->index.rows, out));
    ((struct key_array *)*out)->keys = keys_ref(keys);
    return 0;
}
