#include "source/properties.h"

#include "array/basic.h"
#include "array/value.h"

static char *copy_or_fail(struct properties *list, const char *text)
{
    char *copy = copy_text(text, strlen(text));
    list->failed |= !copy;
    return copy;
}

/* A new null property, or nullptr. */
static struct property *append(struct properties *list, const char *name)
{
    if (list->count == list->capacity) {
        size_t capacity = MAX(8, 2 * list->capacity);
        struct property *items = reallocarray(list->items, capacity, sizeof *items);
        list->failed |= !items;
        if (!items)
            return nullptr;
        list->items = items;
        list->capacity = capacity;
    }
    struct property *property = &list->items[list->count];
    *property = (struct property){.name = copy_or_fail(list, name)};
    list->count += property->name != nullptr;
    return property->name ? property : nullptr;
}

void properties_add(struct properties *list, const char *name, struct array *value)
{
    struct property *property = append(list, name);
    if (property)
        property->value = array_ref(value);
}

void properties_add_error(struct properties *list, const char *name, const char *cause)
{
    struct property *property = append(list, name);
    if (property)
        property->error = copy_or_fail(list, cause);
}

void properties_add_nested(struct properties *list, const char *name, struct properties *nested)
{
    struct property *property = append(list, name);
    if (property && !nested->failed && (property->nested = allocate(1, sizeof *nested))) {
        *property->nested = *nested;
        *nested = (struct properties){};
    } else {
        list->failed = true;
        properties_free(nested);
    }
}

void properties_add_copy(struct properties *list, const struct property *property)
{
    if (property->error) {
        properties_add_error(list, property->name, property->error);
    } else if (property->nested) {
        struct properties copy = {};
        for (size_t i = 0; i < property->nested->count; i++)
            properties_add_copy(&copy, &property->nested->items[i]);
        properties_add_nested(list, property->name, &copy);
    } else {
        properties_add(list, property->name, property->value);
    }
}

/* Copies `count` values, and the bytes of strings among them. */
static void add_values(struct properties *list, const char *name, struct dtype *type, int rank,
                       const void *values, uint64_t count)
{
    struct arena arena = {};
    void *copy = arena_copy(&arena, values, count * type->size);
    for (uint64_t i = 0; copy && type->is_variable && i < count; i++) {
        struct span *text = (struct span *)copy + i;
        if (!(text->data = arena_copy(&arena, text->data, text->size)))
            copy = nullptr;
    }
    struct array *array = nullptr;
    if (copy && array_in_memory(type, rank, &count, copy, &arena, &array) == 0)
        properties_add(list, name, array);
    else
        list->failed = true;
    array_unref(array);
    arena_free(&arena);
}

void properties_add_text(struct properties *list, const char *name, struct span text)
{
    add_values(list, name, dtype_string(), 0, &text, 1);
}

void properties_add_texts(struct properties *list, const char *name, const struct span *texts,
                          size_t count)
{
    add_values(list, name, dtype_string(), 1, texts, count);
}

void properties_add_count(struct properties *list, const char *name, uint64_t value)
{
    add_values(list, name, dtype_number(DTYPE_UINT, sizeof value), 0, &value, 1);
}

void properties_add_counts(struct properties *list, const char *name, const uint64_t *values,
                           size_t count)
{
    add_values(list, name, dtype_number(DTYPE_UINT, sizeof *values), 1, values, count);
}

void properties_add_real(struct properties *list, const char *name, double value)
{
    add_values(list, name, dtype_number(DTYPE_FLOAT, sizeof value), 0, &value, 1);
}

int properties_status(const struct properties *list)
{
    return list->failed ? fail(ENOMEM, "out of memory") : 0;
}

void properties_free(struct properties *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct property *property = &list->items[i];
        if (property->nested)
            properties_free(property->nested);
        free(property->nested);
        array_unref(property->value);
        free(property->error);
        free(property->name);
    }
    free(list->items);
    *list = (struct properties){};
}

const struct property *properties_find(const struct properties *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return nullptr;
}

/* The one element of a property, and its type; else nullptr. */
static const void *only_element(const struct properties *list, const char *name,
                                const struct dtype **type)
{
    const struct property *property = properties_find(list, name);
    if (!property || !property->value || property->value->count != 1)
        return nullptr;
    *type = property->value->type;
    return array_values(property->value);
}

bool properties_get_text(const struct properties *list, const char *name, struct span *out)
{
    const struct dtype *type;
    const void *element = only_element(list, name, &type);
    if (!element || !dtype_is_text(type))
        return false;
    *out = value_span(type, element);
    return true;
}

bool properties_get_real(const struct properties *list, const char *name, double *out)
{
    const struct dtype *type;
    const void *element = only_element(list, name, &type);
    if (!element || !(dtype_is_real(type) || type->kind == DTYPE_BOOL || type->kind == DTYPE_ENUM))
        return false;
    values_to_double(type, element, 1, out);
    return true;
}
