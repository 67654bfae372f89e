/* zarr_attributes.c: .zattrs: attributes as xarray expects them, with the names of the axes. */
#include "array/basic.h"
#include "array/value.h"
#include "convention/convention.h"
#include "tree/zarr.h"
#include "view/escape.h"
#include "view/json_properties.h"

#define DIMENSIONS "_ARRAY_DIMENSIONS"

static int add_own_dimensions(struct properties *shown, const struct node *directory,
                              const struct properties *attributes)
{
    struct span names[MAX_RANK];
    struct arena arena = {};
    int status = zarr_name_axes(directory, attributes, &arena, names);
    if (status == 0)
        properties_add_texts(shown, DIMENSIONS, names, (size_t)directory->array->rank);
    arena_free(&arena);
    return status;
}

static int add_dimensions(struct properties *shown, const struct node *directory,
                          const struct properties *attributes)
{
    struct properties facts = {};
    int status = convention_describe(directory->object, &facts);
    const struct property *declared = properties_find(&facts, "dimensions");
    if (declared && declared->value && declared->value->count == (uint64_t)directory->array->rank)
        properties_add(shown, DIMENSIONS, declared->value);
    else if (!error_is_transient(status))
        status = add_own_dimensions(shown, directory, attributes);
    properties_free(&facts);
    return status;
}

static bool is_bookkeeping(const char *attribute)
{
    static const char *const names[] = {DIMENSIONS, "DIMENSION_LIST", "REFERENCE_LIST",
                                        "_nc3_strict"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(attribute, names[i]) == 0)
            return true;
    return false;
}

static int widen(void *type, const void *from, size_t count, void *to, struct arena *)
{
    values_to_double(type, from, count, to);
    return 0;
}

/* Readers parse every float as a double, so a narrower one is written with a double's digits. */
static int add_value(struct properties *shown, const char *name, struct array *value)
{
    struct array *wide = nullptr;
    if (value->type->kind == DTYPE_FLOAT && value->type->size < sizeof(double))
        TRY(array_convert(value, dtype_number(DTYPE_FLOAT, sizeof(double)),
                          (struct conversion){.convert = widen, .context = value->type}, &wide));
    properties_add(shown, name, wide ? wide : value);
    array_unref(wide);
    return 0;
}

/* netCDF stores a single value as a list of one, and an empty text as no value at all. */
static int add_attribute(struct properties *shown, const struct property *attribute)
{
    struct array *value = attribute->value;
    if (is_bookkeeping(attribute->name))
        return 0;
    if (!value) {
        if (attribute->error)
            properties_add_copy(shown, attribute);
        else
            properties_add_text(shown, attribute->name, span_of(""));
        return 0;
    }
    if (value->rank != 1 || value->count != 1)
        return add_value(shown, attribute->name, value);
    struct array *scalar = nullptr;
    TRY(array_slice(value, &(struct selection){1, {{0, 1, 1}}}, 1, &scalar));
    int status = add_value(shown, attribute->name, scalar);
    array_unref(scalar);
    return status;
}

int zarr_write_attributes(const struct node *node, struct buffer *out)
{
    const struct node *directory = zarr_directory_of(node);
    struct properties attributes = {};
    struct properties shown = {};
    size_t start = out->size;
    int status = object_attributes(directory->object, &attributes);
    for (size_t i = 0; status == 0 && i < attributes.count; i++)
        status = add_attribute(&shown, &attributes.items[i]);
    if (status == 0 && directory->array)
        status = add_dimensions(&shown, directory, &attributes);
    if (status == 0)
        status = json_append_properties(out, &shown, 0);
    buffer_append_byte(out, '\n');
    properties_free(&shown);
    properties_free(&attributes);
    return status < 0 ? status : escape_json_to_ascii(out, start);
}
