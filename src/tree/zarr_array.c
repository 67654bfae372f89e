/* zarr_array.c: the directory of one Zarr array, and its chunks. */
#include <inttypes.h>

#include "array/basic.h"
#include "array/value.h"
#include "tree/zarr.h"
#include "view/flat.h"

enum {
    /* Large enough that a task's overhead is lost in it, small enough to spread over threads. */
    CHUNK_TARGET = 8 << 20,
    STRING_WEIGHT = 64, /* the bytes that a string is assumed to take */
    MOST_LISTED_CHUNKS = 1 << 22
};

static const struct zarr_document array_documents[] = {
    {".zarray", zarr_write_array}, {".zattrs", zarr_write_attributes}, {}};

static struct zarr_array *state_of(const struct node *directory)
{
    return directory->state;
}

/* Grows the source's tile from the last axis on, in even parts so that little is padding. */
static void choose_chunk(const struct array *array, uint64_t *chunk)
{
    uint64_t room = CHUNK_TARGET / (array->type->size + array->type->is_variable * STRING_WEIGHT);
    for (int axis = 0; axis < array->rank; axis++)
        room /= array->tile[axis];
    room = MAX(room, 1);
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        uint64_t tiles = MAX(divide_up(array->shape[axis], array->tile[axis]), 1);
        uint64_t factor = divide_up(tiles, divide_up(tiles, room));
        chunk[axis] = factor * array->tile[axis];
        room /= factor;
    }
}

static uint64_t chunks_along(const struct node *directory, int axis)
{
    return divide_up(directory->array->shape[axis], state_of(directory)->chunk[axis]);
}

bool zarr_array_holds_strings(const struct node *directory)
{
    return dtype_unmasked(directory->array->type)->kind == DTYPE_STRING;
}

static int flatten(void *directory)
{
    return flat_for_numpy(((struct node *)directory)->array, &state_of(directory)->flat);
}

int zarr_array_flat(const struct node *directory, struct array **out)
{
    if (zarr_array_holds_strings(directory)) {
        *out = directory->array;
        return 0;
    }
    TRY(once_run(&state_of(directory)->flattened, flatten, (void *)directory));
    *out = state_of(directory)->flat;
    return 0;
}

struct chunk {
    struct encoder encoder;
    const struct node *directory; /* outlives the chunk's own node */
    struct selection part;
};

static int encode_strings(const struct encoder *encoder, const void *values, uint64_t, size_t count,
                          struct buffer *out)
{
    const struct dtype *type = encoder->array->type;
    for (size_t i = 0; i < count; i++) {
        struct span text = value_span(dtype_unmasked(type), (const char *)values + i * type->size);
        if (text.size > INT32_MAX)
            return fail(EIO, "a string is too long for Zarr");
        buffer_append(out, &(uint32_t){(uint32_t)text.size}, sizeof(uint32_t));
        buffer_append(out, text.data, text.size);
    }
    return buffer_status(out);
}

/* Gives the encoder its part of the array, padded to a whole chunk at an edge. */
static int cut_chunk(struct encoder *encoder)
{
    const struct chunk *chunk = (struct chunk *)encoder;
    const uint64_t *shape = state_of(chunk->directory)->chunk;
    struct array *flat = nullptr;
    struct array *part = nullptr;
    TRY(zarr_array_flat(chunk->directory, &flat));
    TRY(array_slice(flat, &chunk->part, 0, &part));
    int status = 0;
    if (flat->rank && memcmp(part->shape, shape, (size_t)flat->rank * sizeof *shape) != 0)
        status = array_pad(part, shape, nullptr, &encoder->array);
    else
        encoder->array = array_ref(part);
    array_unref(part);
    TRY(status);
    if (!encoder->ops->encode) {
        encoder->width = flat->type->size;
        return 0;
    }
    buffer_append(&encoder->header, &(uint32_t){(uint32_t)encoder->array->count}, sizeof(uint32_t));
    return buffer_status(&encoder->header);
}

static int open_chunk_content(const struct node *directory, const struct selection *part,
                              struct content **out)
{
    static const struct encoder_ops fixed_ops = {};
    static const struct encoder_ops string_ops = {.encode = encode_strings};
    /* How wide a compound's strings are is known only once all have been read. */
    static const struct encoder_ops unmeasured_ops = {.prepare = cut_chunk};
    if (directory->object->error)
        return fail(EIO, "%s", directory->object->error);
    const struct encoder_ops *ops = zarr_array_holds_strings(directory)   ? &string_ops
                                    : directory->array->type->is_variable ? &unmeasured_ops
                                                                          : &fixed_ops;
    struct encoder *encoder = nullptr;
    TRY(encoder_new(sizeof(struct chunk), ops, nullptr, &encoder));
    ((struct chunk *)encoder)->directory = directory;
    ((struct chunk *)encoder)->part = *part;
    int status = ops->prepare ? 0 : cut_chunk(encoder);
    TRY(encoder_finish(encoder, status, &encoder));
    return content_new(encoder, out);
}

static bool parse_key(const struct node *directory, struct span key, struct selection *part)
{
    const struct array *array = directory->array;
    part->rank = array->rank;
    if (array->rank == 0)
        return span_is(key, "0");
    for (int axis = 0; axis < array->rank; axis++) {
        struct span text;
        uint64_t position = 0;
        if (!span_next_part(&key, '.', &text) ||
            !span_to_index(text, chunks_along(directory, axis), &position))
            return false;
        uint64_t length = state_of(directory)->chunk[axis];
        uint64_t start = position * length;
        part->axes[axis] = (struct range){start, MIN(length, array->shape[axis] - start), 1};
    }
    return !key.data;
}

static int lookup(struct node *directory, struct span name, struct node **out)
{
    static const struct node_ops chunk_ops = {.type = S_IFREG};
    struct selection part = {};
    if (!parse_key(directory, name, &part))
        return zarr_lookup_document(array_documents, directory, name, out);
    struct node *node = nullptr;
    TRY(node_new(&chunk_ops, directory, name, directory->object, &node));
    node->stem_size = 0;
    /* To Zarr a missing chunk is one of fill values, so one that fails must still be there. */
    int status = node_keep_failure(node, open_chunk_content(directory, &part, &node->content));
    return node_finish(node, status, out);
}

/* `index` counts the chunks in C order, and there are `total`. */
static int list_chunk(const struct node *directory, uint64_t index, uint64_t total,
                      struct buffer *key, struct listing *out)
{
    key->size = 0;
    for (int axis = 0; axis < directory->array->rank; axis++) {
        total /= chunks_along(directory, axis);
        buffer_printf(key, "%s%" PRIu64, axis ? "." : "", index / total);
        index %= total;
    }
    TRY(buffer_status(key));
    TRY(work_check());
    return listing_add(out, key->size ? buffer_span(key) : span_of("0"), OBJECT_FILE);
}

static int list(struct node *directory, struct listing *out)
{
    uint64_t total = directory->array->count ? 1 : 0;
    for (int axis = 0; axis < directory->array->rank; axis++)
        total *= chunks_along(directory, axis);
    if (total > MOST_LISTED_CHUNKS)
        return fail(EFBIG, "there are too many chunks to list; each still opens by name");
    struct buffer key = {};
    int status = zarr_list_documents(array_documents, out);
    for (uint64_t index = 0; status == 0 && index < total; index++)
        status = list_chunk(directory, index, total, &key, out);
    buffer_free(&key);
    return status;
}

static void destroy(struct node *directory)
{
    if (directory->state)
        array_unref(state_of(directory)->flat);
    free(directory->state);
}

static int lay_out(struct node *directory)
{
    TRY(array_unfold(directory->object->array, &directory->array));
    if (!zarr_array_holds_strings(directory))
        TRY(flat_check_for_numpy(directory->array->type));
    directory->state = allocate(1, sizeof(struct zarr_array));
    if (!directory->state)
        return -ENOMEM;
    choose_chunk(directory->array, state_of(directory)->chunk);
    return 0;
}

int zarr_array_open(struct node *group, struct span name, struct object *dataset, struct node **out)
{
    static const struct node_ops ops = {
        .type = S_IFDIR, .lookup = lookup, .list = list, .destroy = destroy};
    if (dataset->kind != OBJECT_DATASET || !dataset->array)
        return fail(ENOENT, "%s", dataset->error ? dataset->error : "it has no shape");
    struct node *node = nullptr;
    TRY(node_new(&ops, group, name, dataset, &node));
    return node_finish(node, lay_out(node), out);
}
