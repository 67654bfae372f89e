/* flat_lengths.c: finds the longest value of each string in a type, in one parallel pass. */
#include "array/scan.h"
#include "array/value.h"
#include "view/escape.h"
#include "view/flat_steps.h"

#define MAX_ELEMENTS ((uint64_t)1 << 32)

struct lengths {
    const struct dtype *type;
    atomic_size_t *longest; /* in characters */
};

static size_t count_strings(const struct dtype *type)
{
    if (type->kind != DTYPE_COMPOUND)
        return type->base ? count_strings(type->base) : type->kind == DTYPE_STRING;
    size_t count = 0;
    for (size_t i = 0; i < type->member_count; i++)
        count += count_strings(type->members[i].type);
    return count;
}

static void note_string(struct span text, atomic_size_t *longest)
{
    size_t known = atomic_load_explicit(longest, memory_order_relaxed), length = 0;
    if (text.size <= known)
        return;
    for (; text.size; length++)
        escape_take_character(&text);
    while (length > known && !atomic_compare_exchange_weak(longest, &known, length))
        continue;
}

/* Returns the entry after the last one that belongs to `type`. */
static atomic_size_t *note_element(const struct dtype *type, const char *element,
                                   atomic_size_t *longest)
{
    if (!type->is_variable)
        return longest;
    if (type->kind == DTYPE_STRING) {
        note_string(value_span(type, element), longest);
        return longest + 1;
    }
    atomic_size_t *next = longest;
    if (type->kind == DTYPE_COMPOUND)
        for (size_t i = 0; i < type->member_count; i++)
            next = note_element(type->members[i].type, element + type->members[i].offset, next);
    else
        for (size_t i = 0; i < type->size / type->base->size; i++)
            next = note_element(type->base, element + i * type->base->size, longest);
    return next;
}

static int note_run(void *context, const void *values, uint64_t, size_t count)
{
    const struct lengths *lengths = context;
    for (size_t i = 0; i < count; i++)
        note_element(lengths->type, (const char *)values + i * lengths->type->size,
                     lengths->longest);
    return 0;
}

int flat_measure_strings(struct array *array, atomic_size_t **out)
{
    if (array->count > MAX_ELEMENTS)
        return fail(EFBIG, "finding the longest of over 2^32 strings would take too long; take a "
                           "slice, or stream them as lines with `slabfs cat`");
    struct lengths lengths = {array->type,
                              allocate(count_strings(array->type) + 1, sizeof(atomic_size_t))};
    if (!lengths.longest)
        return -ENOMEM;
    int status = scan_array(array, note_run, &lengths);
    if (status < 0)
        free(lengths.longest);
    else
        *out = lengths.longest;
    return status;
}
