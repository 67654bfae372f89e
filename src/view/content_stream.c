/* content_stream.c: a body from end to end, encoded on all cores and written in order. */
#include "array/cache.h"
#include "base/threads.h"
#include "view/content_body.h"

/* A larger piece is read whole, and its encoding then shared out in parts. */
#define LARGEST_ENCODED (4 * MIB)

struct stream {
    const struct body *body;
    uint64_t first, count; /* elements */
    struct pace pace;
    const char *values; /* of all `count` elements, if they have been read already */
    content_sink *sink;
    void *context;
    struct slot *slots;
};

struct slot {
    const struct body *body;
    struct buffer text;
    void *values; /* where they are the output themselves */
};

static size_t elements_of(const struct stream *stream, size_t index)
{
    return MIN(stream->pace.piece, stream->count - index * stream->pace.piece);
}

static size_t slot_size(const struct stream *stream)
{
    return stream->pace.piece * stream->body->encoder->array->type->size;
}

static int encode_into(void *context, const void *values, uint64_t first, size_t count)
{
    struct slot *slot = context;
    slot->text.size = 0;
    return body_encode(slot->body, values, first, count, &slot->text);
}

static int produce(void *context, size_t index)
{
    const struct stream *stream = context;
    const struct encoder *encoder = stream->body->encoder;
    struct slot *slot = &stream->slots[index % stream->pace.depth];
    uint64_t first = stream->first + index * stream->pace.piece;
    size_t count = elements_of(stream, index);
    slot->body = stream->body;
    if (stream->values)
        return encode_into(slot, stream->values + index * slot_size(stream), first, count);
    if (encoder->ops->encode)
        return scan_run(encoder->array, first, count, encode_into, slot);
    if (!(slot->values = cache_borrow(slot_size(stream))))
        return -ENOMEM;
    return array_read_run(encoder->array, first, count, slot->values, nullptr);
}

static int consume(void *context, size_t index)
{
    const struct stream *stream = context;
    struct slot *slot = &stream->slots[index % stream->pace.depth];
    if (!slot->values)
        return stream->sink(stream->context, slot->text.data, slot->text.size);
    size_t size = elements_of(stream, index) * stream->body->encoder->width;
    int status = stream->sink(stream->context, slot->values, size);
    cache_return(slot->values, slot_size(stream));
    slot->values = nullptr;
    return status;
}

static int run(struct stream *stream)
{
    size_t pieces = divide_up(stream->count, stream->pace.piece);
    stream->pace.depth = MIN(stream->pace.depth, pieces);
    stream->slots = allocate(stream->pace.depth, sizeof *stream->slots);
    if (!stream->slots)
        return -ENOMEM;
    int status = threads_pipeline(pieces, stream->pace.depth, produce, consume, stream);
    for (size_t i = 0; i < stream->pace.depth; i++) {
        buffer_free(&stream->slots[i].text);
        cache_return(stream->slots[i].values, slot_size(stream));
    }
    free(stream->slots);
    return status;
}

static int run_in_parts(void *context, const void *values, uint64_t first, size_t count)
{
    struct stream parts = *(const struct stream *)context;
    parts.first = first;
    parts.count = count;
    parts.values = values;
    parts.pace.piece = MAX(1, MIB / 2 / parts.pace.weight);
    parts.pace.depth = 2 * (size_t)threads_count();
    return run(&parts);
}

int body_stream(const struct body *body, content_sink *sink, void *context)
{
    struct array *array = body->encoder->array;
    if (body->block_count == 0)
        return 0;
    struct stream stream = {body, 0, array->count, body->pace, .sink = sink, .context = context};
    if (!body->encoder->ops->encode || body->pace.piece * body->pace.weight <= LARGEST_ENCODED)
        return run(&stream);
    for (uint64_t first = 0; first < array->count; first += body->pace.piece)
        TRY(scan_run(array, first, MIN(body->pace.piece, array->count - first), run_in_parts,
                     &stream));
    return 0;
}
