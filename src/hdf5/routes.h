/* routes.h: the arrays that read a dataset, one for each way in which it can be stored.
 *
 * Each constructor takes its own references, and a `storage` is the protocol's. */
#pragma once

#include "hdf5/element.h"
#include "source/object.h"

/* A dataset with a dataspace that is not null. */
struct place {
    struct file *file;
    uint64_t address;
    struct element *element;
    int rank;
    const uint64_t *shape;
};

/* library_route.c: H5Dread in a worker. `chunk_shape` may be nullptr. */
int library_array(const struct place *place, const uint64_t *chunk_shape, struct array **out);
int library_read(struct file *file, uint64_t address, const struct dtype *type,
                 const struct selection *selection, void *out, struct arena *arena);
/* Has a worker convert the stored elements that `stored` gives. */
int library_convert(const struct place *place, struct array *stored, struct array **out);

/* repack.c: the type in which to read stored elements, and the array of what they mean. */
int repack_stored_type(const struct element *element, struct dtype **out);
int repack_array(struct element *element, struct array *stored, struct array **out);

/* heap.c: variable-length values, straight from the file's global heap. */
bool heap_can_read(const struct element *element);
int heap_stored_type(struct dtype **out);
int heap_array(const struct place *place, uint64_t base, struct array *stored, struct array **out);

/* chunking.c: how a dataset is chunked and filtered. */
struct chunking {
    struct refs refs;
    uint64_t *shape;
    bool skips_edges; /* chunks that overhang the array are stored unfiltered */
    struct span fill; /* as stored; empty for zeros */
    size_t filter_count;
    struct filter *filters;
    struct span *filter_names;
};
int chunking_take(struct wire *storage, int rank, struct chunking **out);
void chunking_unref(struct chunking *chunking);
bool chunking_is_decodable(const struct chunking *chunking);

/* chunks.c: chunks that we decode into `stored_type`, or if that is nullptr, that a worker decodes
 * into the dataset's own type. */
int chunks_array(const struct place *place, struct chunking *chunking, struct dtype *stored_type,
                 struct array **out);

/* external.c */
int external_array(const struct place *place, struct wire *storage, struct dtype *stored_type,
                   struct array **out);

/* virtual.c: the shape may come out other than the stored one, if a mapping is unlimited. */
int virtual_array(const struct place *place, struct wire *storage, struct array **out);

/* cast.c: the values of a virtual dataset's source in another type, clamped as libhdf5 does. */
int cast_array(struct array *base, struct dtype *type, struct array **out);

/* Fills `size` bytes, a whole number of items, with copies of `item`. */
static inline void repeat_item(struct span item, char *out, size_t size)
{
    memcpy(out, item.data, item.size);
    for (size_t done = item.size; done < size; done *= 2)
        memcpy(out + done, out, MIN(done, size - done));
}
