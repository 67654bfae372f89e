/* origins.c: the source datasets of one virtual dataset, each opened once, when first needed. */
#include "hdf5/origins.h"

#include <inttypes.h>

#include "hdf5/objects.h"
#include "hdf5/routes.h"

enum {
    MAX_VIRTUAL_DEPTH = 8,
    MAX_NESTED_VIRTUAL = 16384
};

/* Whose source this thread is opening, should that be virtual too. */
static thread_local struct origins *outer;

int origins_init(struct origins *origins, struct file *file, struct dtype *type)
{
    origins->file = file_ref(file);
    origins->type = dtype_ref(type);
    origins->depth = outer ? outer->depth + 1 : 0;
    origins->nested_count = outer ? outer->nested_count : &origins->own_nested_count;
    if (origins->depth >= MAX_VIRTUAL_DEPTH)
        return fail(EIO, "virtual datasets lead more than %d deep, or in a circle",
                    MAX_VIRTUAL_DEPTH);
    if (atomic_fetch_add(origins->nested_count, 1) > MAX_NESTED_VIRTUAL)
        return fail(EIO, "it is made of more than the limit of %d other virtual datasets",
                    MAX_NESTED_VIRTUAL);
    return 0;
}

static void release_origin(struct map_link *link)
{
    array_unref(CONTAINER_OF(link, struct origin, link)->array);
}

void origins_release(struct origins *origins)
{
    map_clear(&origins->by_name, release_origin);
    arena_free(&origins->arena);
    dtype_unref(origins->type);
    file_unref(origins->file);
}

bool origins_is_numbered(const char *name)
{
    for (; (name = strchr(name, '%')) && name[1]; name += 2)
        if (name[1] == 'b')
            return true;
    return false;
}

static void append_name(struct buffer *out, const char *name, uint64_t block)
{
    for (; *name; name++) {
        if (name[0] == '%' && name[1] == 'b')
            buffer_printf(out, "%" PRIu64, block);
        else
            buffer_append_byte(out, *name);
        name += name[0] == '%' && (name[1] == 'b' || name[1] == '%');
    }
    buffer_append_byte(out, '\0');
}

/* `names` is the file's name and then the path, each with its NUL. */
static int find_or_add(struct origins *origins, struct span names, struct origin **out)
{
    size_t path_offset = strlen(names.data) + 1;
    uint64_t hash = map_hash(names.data, names.size, 0);
    for (struct map_link *link = map_first(&origins->by_name, hash); link; link = map_next(link)) {
        *out = CONTAINER_OF(link, struct origin, link);
        if (strcmp((*out)->file_name, names.data) == 0 &&
            strcmp((*out)->path, names.data + path_offset) == 0)
            return 0;
    }
    struct origin *origin = arena_allocate(&origins->arena, sizeof *origin + names.size);
    if (!origin)
        return -ENOMEM;
    const char *copy = memcpy(origin + 1, names.data, names.size);
    *origin = (struct origin){.owner = origins, .file_name = copy, .path = copy + path_offset};
    map_insert(&origins->by_name, &origin->link, hash);
    *out = origin;
    return 0;
}

int origins_name(struct origins *origins, const char *file_name, const char *path, uint64_t block,
                 struct origin **out)
{
    struct buffer names = {};
    append_name(&names, file_name, block);
    append_name(&names, path, block);
    const char *text = buffer_text(&names);
    int status = text ? find_or_add(origins, (struct span){text, names.size}, out) : -ENOMEM;
    buffer_free(&names);
    return status;
}

static int open_array(struct origin *origin)
{
    struct origins *owner = origin->owner;
    const char *file_name = strcmp(origin->file_name, ".") == 0 ? nullptr : origin->file_name;
    unsigned hops = MAX_LINK_HOPS;
    struct object *dataset;
    struct origins *previous = outer;
    outer = owner;
    int status = link_open_in_file(owner->file, file_name, origin->path, &hops, &dataset);
    outer = previous;
    origin->is_missing = status == -ENOENT || status == -ENOTDIR;
    TRY(status);
    struct array *elements;
    status = dataset_elements(dataset, &elements);
    if (status == 0)
        status = region_of_shape(elements->rank, elements->shape, &owner->arena, &origin->whole);
    if (status == 0)
        status = cast_array(elements, owner->type, &origin->array);
    object_unref(dataset);
    return status;
}

/* A lasting failure is kept: the file depends on the path, so a source that appears renews it. */
static int settle(void *context)
{
    struct origin *origin = context;
    /* Or a reader would get a new version of this source after old ones of the others. */
    if (!file_is_current(origin->owner->file))
        return fail(ESTALE, "it has changed since it was opened");
    int status = open_array(origin);
    if (status == 0 || error_is_transient(status))
        return status;
    origin->error = arena_copy(&origin->owner->arena, error_text(), strlen(error_text()));
    return origin->error ? 0 : -ENOMEM;
}

int origin_open(struct origin *origin)
{
    TRY(once_run(&origin->opening, settle, origin));
    return origin->error ? origin_blame(origin, fail(EIO, "%s", origin->error)) : 0;
}

int origin_blame(const struct origin *origin, int status)
{
    return fail_within(status, "the virtual source \"%s\" in \"%s\"", origin->path,
                       origin->file_name);
}
