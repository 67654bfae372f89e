/* hdf5_reply_fuzz.c: nothing that a worker sends makes the daemon step outside its memory. */
#include "array/basic.h"
#include "hdf5/region.h"
#include "hdf5/routes.h"
#include "hdf5/unpack.h"

static void load(struct array *array)
{
    struct arena arena = {};
    void *values;
    if (array && array->count * array->type->size < MIB)
        (void)array_load(array, &arena, &values);
    arena_free(&arena);
    array_unref(array);
}

static void repack_one(struct element *element, struct span bytes)
{
    struct dtype *type;
    if (element->is_foreign || bytes.size < element->packing.stored_size ||
        repack_stored_type(element, &type) < 0)
        return;
    struct array *stored = nullptr;
    struct array *repacked = nullptr;
    if (array_in_memory(type, 0, nullptr, bytes.data, nullptr, &stored) == 0)
        (void)repack_array(element, stored, &repacked);
    load(repacked);
    array_unref(stored);
    dtype_unref(type);
}

static void take_values(struct wire in)
{
    struct contents contents;
    if (element_take_contents(&in, &contents) < 0)
        return;
    struct span values = wire_take_rest(&in);
    struct array *array = nullptr;
    (void)unpack_array(values, contents.element->type, contents.rank, contents.shape, &array);
    load(array);
    repack_one(contents.element, values);
    element_unref(contents.element);
}

static void take_region(struct wire in)
{
    struct arena arena = {};
    struct region region;
    size_t budget = 1000;
    if (region_take(&in, &arena, &budget, &region) == 0 && region.box_count && region.rank) {
        const struct pattern *pattern = region.boxes->axes;
        struct range range = {wire_take_at_most(&in, UINT32_MAX), 50, 3};
        struct range indexes;
        struct range ordinals;
        for (uint64_t next = 0; pattern_next_match(pattern, &range, &next, &indexes, &ordinals);)
            if (pattern_position(pattern, ordinals.start) != range.start + indexes.start * 3)
                abort();
    }
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct wire in = wire_of((struct span){(const char *)data, size});
    take_values(in);
    take_region(in);
    struct chunking *chunking = nullptr;
    (void)chunking_take(&in, 2, &chunking);
    chunking_unref(chunking);
    element_forget_all();
    return 0;
}
