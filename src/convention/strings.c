/* strings.c: an axis of characters as strings. */
#include <inttypes.h>

#include "array/cache.h"
#include "array/value.h"
#include "convention/decoders.h"

#define MOST_CHARACTERS (256 * MIB)

struct strings {
    struct array array;
    int axis;
};

static void strings_select(struct array *array, const struct selection *selection,
                           struct selection *out)
{
    int joined = ((struct strings *)array)->axis;
    selection_all(out, array->rank + 1, array->base->shape);
    for (int axis = 0; axis < array->rank; axis++)
        out->axes[axis + (axis >= joined)] = selection->axes[axis];
}

static void strings_plan(struct array *array, const struct selection *selection, struct plan *plan)
{
    struct selection characters;
    strings_select(array, selection, &characters);
    array_plan(array->base, &characters, plan);
}

static int strings_read_bytes(struct array *array, const struct selection *selection, void *out,
                              struct arena *arena)
{
    struct selection characters;
    strings_select(array, selection, &characters);
    if (!selection_count(&characters))
        memset(out, 0, selection_count(selection));
    return array_read(array->base, &characters, out, arena);
}

static char *strings_put_code_point(char *out, uint32_t point)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int rest = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *out++ = (char)(leads[rest] | point >> 6 * rest);
    while (rest--)
        *out++ = (char)(0x80 | (point >> 6 * rest & 0x3f));
    return out;
}

/* MATLAB allows half a surrogate pair, which iconv refuses; here it keeps its own number. */
static int strings_encode(const struct dtype *type, const char *units, size_t count, size_t stride,
                          char **text)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t point = value_integer(type, units + i * stride);
        if (point >> 10 == 0xd800 >> 10 && i + 1 < count) {
            uint64_t low = value_integer(type, units + (i + 1) * stride);
            if (low >> 10 == 0xdc00 >> 10) {
                point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
                i++;
            }
        }
        if (point > 0x10ffff)
            return fail_broken("%" PRIu64 " is not a character", point);
        *text = strings_put_code_point(*text, (uint32_t)point);
    }
    return 0;
}

/* `units` is in C order, with `inner` strings side by side after the joined axis. */
static int strings_encode_all(struct array *array, const char *units, size_t count, size_t inner,
                              char *out, struct arena *arena)
{
    const struct array *base = array->base;
    size_t length = base->shape[((struct strings *)array)->axis];
    size_t unit = base->type->size;
    char *text = arena_allocate(arena, count * length * MIN(unit + 1, 4) + 1);
    if (!text)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        const char *first = units + (i / inner * inner * length + i % inner) * unit;
        struct span string = {text, 0};
        TRY(strings_encode(base->type, first, length, inner * unit, &text));
        string.size = text - string.data;
        memcpy(out + i * sizeof string, &string, sizeof string);
    }
    return 0;
}

static int strings_read_units(struct array *array, const struct selection *selection, void *out,
                              struct arena *arena)
{
    struct selection characters;
    strings_select(array, selection, &characters);
    size_t inner = 1;
    for (int axis = ((struct strings *)array)->axis; axis < array->rank; axis++)
        inner *= selection->axes[axis].count;
    size_t size = selection_count(&characters) * array->base->type->size + 1;
    if (size > ARENA_LIMIT)
        return fail(EIO, "the strings of one read take more than 4 GiB");
    char *units = cache_borrow(size);
    if (!units)
        return -ENOMEM;
    int status = array_read(array->base, &characters, units, nullptr);
    if (status == 0)
        status = strings_encode_all(array, units, selection_count(selection), inner, out, arena);
    cache_return(units, size);
    return status;
}

int strings_array(struct array *characters, int axis, struct array **out)
{
    static const struct array_ops of_bytes = {.read = strings_read_bytes, .plan = strings_plan};
    static const struct array_ops of_units = {.read = strings_read_units, .plan = strings_plan};
    uint64_t length = characters->shape[axis];
    if (length > MOST_CHARACTERS)
        return fail_broken("a string has %" PRIu64 " characters, and the limit is 2^28", length);
    bool is_bytes = characters->type->kind == DTYPE_CHARS;
    struct dtype *type = dtype_string();
    if (is_bytes)
        TRY(dtype_new_bytes(DTYPE_CHARS, MAX(length, 1), &type));

    int rank = characters->rank - 1;
    uint64_t shape[MAX_RANK] = {};
    for (int i = 0; i < rank; i++)
        shape[i] = characters->shape[i + (i >= axis)];
    int status = array_new_around(sizeof(struct strings), is_bytes ? &of_bytes : &of_units,
                                  characters, type, rank, shape, out);
    if (is_bytes)
        dtype_unref(type);
    TRY(status);
    ((struct strings *)*out)->axis = axis;
    for (int i = axis; i < rank; i++)
        (*out)->tile[i] = characters->tile[i + 1];
    return 0;
}
