/* repack.c: turns stored elements into ours: swaps bytes, drops padding and cuts strings. */
#include "array/basic.h"
#include "array/value.h"
#include "hdf5/routes.h"

/* `count` items, each a stride after the last. */
struct column {
    const char *from;
    size_t from_stride;
    char *to;
    size_t to_stride;
    size_t count;
};

static inline void copy_items(struct column column, size_t size)
{
    for (size_t i = 0; i < column.count; i++)
        memcpy(column.to + i * column.to_stride, column.from + i * column.from_stride, size);
}

static void copy_column(struct column column, size_t size)
{
    if (column.from_stride == size && column.to_stride == size)
        memcpy(column.to, column.from, column.count * size);
    else if (size == sizeof(uint32_t)) /* a constant size spares a call for each item */
        copy_items(column, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        copy_items(column, sizeof(uint64_t));
    else
        copy_items(column, size);
}

static void mend_item(enum stored_form form, char *item, size_t size)
{
    size_t length = size;
    if (form == STORED_SWAPPED)
        values_swap_bytes(item, 1, size);
    else if (form == STORED_TERMINATED)
        length = strnlen(item, size);
    while (form == STORED_SPACE_PADDED && length > 0 && item[length - 1] == ' ')
        length--;
    if (length < size)
        memset(item + length, 0, size - length);
}

static void repack(const struct packing *packing, struct column column);

static void repack_part(const struct packing *part, uint64_t repeats, struct column column)
{
    column.from += part->stored_offset;
    column.to += part->offset;
    if (repeats == 1) {
        repack(part, column);
        return;
    }
    for (size_t i = 0; i < column.count; i++)
        repack(part, (struct column){column.from + i * column.from_stride, part->stored_size,
                                     column.to + i * column.to_stride, part->size, repeats});
}

static void repack(const struct packing *packing, struct column column)
{
    if (packing->has_parts_to_move) {
        for (size_t i = 0; i < packing->part_count; i++)
            repack_part(&packing->parts[i], packing->repeats, column);
        return;
    }
    copy_column(column, packing->size);
    if (packing->form == STORED_SWAPPED && column.to_stride == packing->size)
        values_swap_bytes(column.to, column.count, packing->size);
    else if (packing->form != STORED_AS_IS)
        for (size_t i = 0; i < column.count; i++)
            mend_item(packing->form, column.to + i * column.to_stride, packing->size);
}

static int convert(void *context, const void *from, size_t count, void *to, struct arena *)
{
    const struct packing *packing = &((struct element *)context)->packing;
    repack(packing, (struct column){from, packing->stored_size, to, packing->size, count});
    return 0;
}

static void destroy(void *context)
{
    element_unref(context);
}

static bool needs_no_repacking(const struct element *element)
{
    return !element->is_foreign && packing_is_as_in_memory(&element->packing);
}

int repack_stored_type(const struct element *element, struct dtype **out)
{
    if (element->packing.stored_size == 0)
        return wire_malformed();
    if (!needs_no_repacking(element))
        return dtype_new_bytes(DTYPE_OPAQUE, element->packing.stored_size, out);
    *out = dtype_ref(element->type);
    return 0;
}

int repack_array(struct element *element, struct array *stored, struct array **out)
{
    if (!needs_no_repacking(element))
        return array_convert(stored, element->type,
                             (struct conversion){convert, destroy, element_ref(element)}, out);
    *out = array_ref(stored);
    return 0;
}
