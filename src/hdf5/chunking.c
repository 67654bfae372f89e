/* chunking.c: how a dataset is chunked and filtered. */
#include "codec/codec.h"
#include "hdf5/routes.h"

/* A chunking and all that it points to are one block, since a tree may hold very many. */
struct carver {
    char *block; /* nullptr while only measuring */
    size_t used;
};

static void *carve(struct carver *carver, const void *data, size_t size)
{
    char *piece = carver->block ? memcpy(carver->block + carver->used, data, size) : nullptr;
    carver->used += roundup(size, sizeof(uint64_t));
    return piece;
}

static struct span carve_span(struct carver *carver, struct span span)
{
    return (struct span){carve(carver, span.data, span.size), span.size};
}

static struct filter take_filter(struct wire *in, struct carver *carver, struct span *name)
{
    unsigned parameters[MAX_FILTER_PARAMETERS];
    struct filter filter = {.id = (unsigned)wire_take(in)};
    *name = carve_span(carver, span_of(wire_take_text(in)));
    filter.parameter_count = wire_take_at_most(in, MAX_FILTER_PARAMETERS);
    for (size_t i = 0; i < filter.parameter_count; i++)
        parameters[i] = (unsigned)wire_take(in);
    filter.parameters = carve(carver, parameters, filter.parameter_count * sizeof *parameters);
    return filter;
}

static int take_chunking(struct wire *in, int rank, struct carver *carver, struct chunking *out)
{
    uint64_t shape[MAX_RANK];
    bool is_sound = element_take_shape(in, shape) == rank && rank > 0;
    for (int axis = 0; is_sound && axis < rank; axis++)
        is_sound = shape[axis] > 0;
    if (!is_sound)
        return fail(EIO, "its chunk shape is damaged");
    out->shape = carve(carver, shape, (size_t)rank * sizeof *shape);
    out->skips_edges = wire_take(in);
    out->fill = carve_span(carver, wire_take_span(in));
    struct filter filters[MAX_FILTERS];
    struct span names[MAX_FILTERS];
    out->filter_count = wire_take_at_most(in, MAX_FILTERS);
    for (size_t i = 0; i < out->filter_count; i++)
        filters[i] = take_filter(in, carver, &names[i]);
    out->filters = carve(carver, filters, out->filter_count * sizeof *filters);
    out->filter_names = carve(carver, names, out->filter_count * sizeof *names);
    return wire_status(in);
}

int chunking_take(struct wire *storage, int rank, struct chunking **out)
{
    struct wire rehearsal = *storage;
    struct chunking measured;
    struct carver carver = {.used = sizeof measured};
    TRY(take_chunking(&rehearsal, rank, &carver, &measured));
    *out = allocate(1, carver.used);
    if (!*out)
        return -ENOMEM;
    carver = (struct carver){(char *)*out, sizeof measured};
    return take_chunking(storage, rank, &carver, *out);
}

void chunking_unref(struct chunking *chunking)
{
    if (chunking && refs_drop(&chunking->refs))
        free(chunking);
}

bool chunking_is_decodable(const struct chunking *chunking)
{
    for (size_t i = 0; i < chunking->filter_count; i++)
        if (!codec_supports(&chunking->filters[i]))
            return false;
    return true;
}
