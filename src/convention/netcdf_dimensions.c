/* netcdf_dimensions.c: a variable's dimensions, which are datasets that refer back to their users.
 *
 * An unlimited dimension is as long as its longest variable, and the others read as fill values
 * past their ends. Finding that opens every user, so the root remembers it. */
#include "array/value.h"
#include "convention/convention.h"
#include "convention/netcdf.h"

struct extent {
    uint64_t length;
    bool counts_characters; /* it is no variable, and only ever the last axis of characters */
};

struct dimension {
    struct map_link link;
    uint64_t address;
    struct extent extent;
};

static void netcdf_free_dimension(struct map_link *link)
{
    free(CONTAINER_OF(link, struct dimension, link));
}

void netcdf_forget_dimensions(struct subject *root)
{
    map_clear(&root->dimensions, netcdf_free_dimension);
}

static bool netcdf_is_characters(const struct array *array)
{
    return array->rank > 0 && array->type->kind == DTYPE_CHARS && array->type->size == 1;
}

int convention_find_scale(const struct properties *attributes, int axis, struct arena *arena,
                          struct span *path, struct span *name)
{
    *path = span_of("");
    const struct property *property = properties_find(attributes, "DIMENSION_LIST");
    struct array *list = property ? property->value : nullptr;
    if (!list || list->type->kind != DTYPE_SEQUENCE || list->type->base != dtype_reference() ||
        (uint64_t)axis >= list->count)
        return 0;
    struct span scales;
    TRY(array_read_run(list, axis, 1, &scales, arena));
    if (scales.size)
        *path = value_span(list->type->base, scales.data);
    for (struct span rest = *path; rest.size;)
        span_next_part(&rest, '/', name);
    return 0;
}

static int netcdf_count_user(struct subject *root, const struct dtype *type, const char *entry,
                             struct extent *extent)
{
    const struct dtype_member *fields = type->members;
    uint64_t axis = value_integer(fields[1].type, entry + fields[1].offset);
    struct object *user;
    TRY(work_check());
    TRY(netcdf_inspect(root->stored, value_span(fields[0].type, entry), &user, nullptr));
    if (user && axis < (uint64_t)user->array->rank) {
        extent->length = MAX(extent->length, user->array->shape[axis]);
        extent->counts_characters &=
            user->array->type->kind == DTYPE_CHARS && axis + 1 == (uint64_t)user->array->rank;
    }
    object_unref(user);
    return 0;
}

static int netcdf_count_users(struct subject *root, const struct properties *attributes,
                              struct extent *extent)
{
    const struct property *users = properties_find(attributes, "REFERENCE_LIST");
    const struct dtype *type = users && users->value ? users->value->type : nullptr;
    if (!type || type->kind != DTYPE_COMPOUND || type->member_count != 2 ||
        type->members[0].type != dtype_reference() || !dtype_is_integer(type->members[1].type))
        return 0;
    struct arena arena = {};
    void *entries;
    int status = array_load(users->value, &arena, &entries);
    for (size_t i = 0; status == 0 && i < users->value->count; i++)
        status = netcdf_count_user(root, type, (char *)entries + i * type->size, extent);
    arena_free(&arena);
    return status;
}

/* 1 unless the dataset's layout rules out that it is unlimited. */
static int netcdf_could_grow(struct object *dataset)
{
    struct properties facts = {};
    struct span layout;
    int status = object_describe(dataset, &facts);
    if (!error_is_transient(status))
        status = !properties_get_text(&facts, "layout", &layout) || span_is(layout, "chunked");
    properties_free(&facts);
    return status;
}

static bool netcdf_recall(struct subject *root, uint64_t address, struct extent *out)
{
    pthread_mutex_lock(&root->lock);
    struct map_link *link = map_first(&root->dimensions, map_hash(&address, sizeof address, 0));
    while (link && CONTAINER_OF(link, struct dimension, link)->address != address)
        link = map_next(link);
    if (link)
        *out = CONTAINER_OF(link, struct dimension, link)->extent;
    pthread_mutex_unlock(&root->lock);
    return link != nullptr;
}

static int netcdf_measure(struct subject *root, struct object *scale, struct extent *out)
{
    uint64_t address = scale->address;
    if (netcdf_recall(root, address, out))
        return 0;
    struct properties attributes = {};
    int could_grow;
    TRY(could_grow = netcdf_could_grow(scale));
    int status = object_attributes(scale, &attributes);
    *out = (struct extent){scale->array->rank ? scale->array->shape[0] : 0,
                           netcdf_marks_bare_dimension(&attributes)};
    if (status == 0 && (could_grow || out->counts_characters))
        status = netcdf_count_users(root, &attributes, out);
    properties_free(&attributes);
    if (error_is_transient(status))
        return status;
    if (!could_grow)
        out->length = 0;

    struct dimension *dimension = allocate(1, sizeof *dimension);
    if (!dimension)
        return -ENOMEM;
    *dimension = (struct dimension){.address = address, .extent = *out};
    pthread_mutex_lock(&root->lock);
    map_insert(&root->dimensions, &dimension->link, map_hash(&address, sizeof address, 0));
    pthread_mutex_unlock(&root->lock);
    return 0;
}

/* What netCDF reads where nothing was written and no _FillValue is set. */
static uint64_t netcdf_default_fill(const struct dtype *type)
{
    if (type->kind == DTYPE_FLOAT) /* 9.969209968386869e36 */
        return type->size == sizeof(float) ? 0x7cf00000 : 0x479e000000000000;
    bool is_wide = type->size == sizeof(uint64_t);
    if (type->kind == DTYPE_INT)
        return (UINT64_C(1) << (8 * type->size - 1)) + 1 + is_wide;
    return UINT64_MAX - is_wide;
}

/* Sets `out` to nullptr for zeros. */
static int netcdf_find_fill(struct subject *variable, struct array **out)
{
    struct dtype *type = variable->object.array->type;
    struct array *declared = subject_attribute(variable, "_FillValue");
    bool is_declared = declared && declared->count && dtype_equal(declared->type, type);
    *out = is_declared ? array_ref(declared) : nullptr;
    const struct dtype *number = type->kind == DTYPE_ENUM ? type->base : type;
    if (is_declared || !dtype_is_real(number) || number->size > sizeof(uint64_t))
        return 0;
    uint64_t fill = netcdf_default_fill(number);
    struct arena arena = {};
    void *kept = arena_copy(&arena, &fill, sizeof fill);
    return kept ? array_in_memory(type, 0, nullptr, kept, &arena, out) : -ENOMEM;
}

static int netcdf_pad(struct subject *variable, const uint64_t *shape)
{
    struct array *fill, *padded;
    TRY(netcdf_find_fill(variable, &fill));
    int status = array_pad(variable->object.array, shape, fill, &padded);
    array_unref(fill);
    TRY(status);
    subject_replace_array(variable, padded, "padded");
    return 0;
}

/* A variable that is itself a dimension has no list of them. It names its first axis, and gives
 * only the numbers of any others. */
static int netcdf_find_own_dimension(struct subject *variable, struct span *name,
                                     struct extent *extent)
{
    if (!subject_has_text(variable, "CLASS", "DIMENSION_SCALE"))
        return 0;
    properties_get_text(&variable->attributes, "NAME", name);
    return netcdf_measure(variable->root, variable->stored, extent);
}

static int netcdf_find_dimension(struct subject *variable, int axis, struct arena *arena,
                                 struct span *name, struct extent *extent)
{
    *extent = (struct extent){.counts_characters = true};
    struct span path;
    *name = span_of("");
    TRY(convention_find_scale(&variable->attributes, axis, arena, &path, name));
    if (!path.size)
        return axis == 0 ? netcdf_find_own_dimension(variable, name, extent) : 0;
    struct object *scale;
    TRY(netcdf_inspect(variable->root->stored, path, &scale, nullptr));
    int status = scale ? netcdf_measure(variable->root, scale, extent) : 0;
    object_unref(scale);
    return status;
}

static int netcdf_shape_variable(struct subject *variable, struct arena *arena)
{
    const struct array *stored = variable->stored->array;
    struct span names[MAX_RANK];
    uint64_t shape[MAX_RANK];
    struct extent extent = {};
    bool is_short = false;
    int named = 0;
    for (int axis = 0; axis < stored->rank; axis++) {
        TRY(netcdf_find_dimension(variable, axis, arena, &names[axis], &extent));
        shape[axis] = MAX(stored->shape[axis], extent.length);
        is_short |= shape[axis] != stored->shape[axis];
        named += named == axis && names[axis].size;
    }
    if (is_short)
        TRY(netcdf_pad(variable, shape));
    if (netcdf_is_characters(stored) && extent.counts_characters) {
        struct array *strings;
        TRY(strings_array(variable->object.array, stored->rank - 1, &strings));
        subject_replace_array(variable, strings, "strings");
    }
    if (named >= variable->object.array->rank)
        properties_add_texts(&variable->facts, "dimensions", names, variable->object.array->rank);
    return 0;
}

int netcdf_apply_dimensions(struct subject *variable)
{
    subject_use(variable, "DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4Dimid",
                "_Netcdf4Coordinates");
    if (subject_has_text(variable, "CLASS", "DIMENSION_SCALE"))
        subject_use(variable, "CLASS", "NAME");
    struct arena arena = {};
    int status = netcdf_shape_variable(variable, &arena);
    arena_free(&arena);
    return status;
}
