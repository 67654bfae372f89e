/* element.c: turns the protocol's types into dtypes, and shares the equal ones. */
#include "hdf5/element.h"

#include "base/map.h"

enum {
    SHARED_SLOTS = 256
};

static struct {
    pthread_mutex_t lock;
    struct element *slots[SHARED_SLOTS]; /* by hash; a newcomer takes the place */
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct parser {
    struct wire in;
    int depth;
    bool is_foreign;
};

static int take_type(struct parser *parser, struct packing *packing, struct dtype **out);

int element_take_shape(struct wire *in, uint64_t shape[MAX_RANK])
{
    int rank = (int)wire_take_at_most(in, MAX_RANK);
    for (int axis = 0; axis < rank; axis++)
        shape[axis] = wire_take(in);
    return rank;
}

static int make_parts(struct packing *packing, size_t count)
{
    if (count == 0)
        return wire_malformed();
    packing->parts = allocate(count, sizeof *packing->parts);
    packing->part_count = packing->parts ? count : 0;
    return packing->parts ? 0 : -ENOMEM;
}

static int take_base(struct parser *parser, struct packing *packing, struct dtype **base)
{
    TRY(make_parts(packing, 1));
    return take_type(parser, packing->parts, base);
}

static int take_sequence(struct parser *parser, struct packing *packing, struct dtype **out)
{
    struct dtype *base;
    TRY(take_base(parser, packing, &base));
    int status = dtype_new_around(DTYPE_SEQUENCE, base, out);
    dtype_unref(base);
    return status;
}

static int take_array(struct parser *parser, struct packing *packing, struct dtype **out)
{
    uint64_t shape[MAX_RANK];
    int rank = element_take_shape(&parser->in, shape);
    struct dtype *base;
    TRY(take_base(parser, packing, &base));
    int status = dtype_new_array(base, rank, shape, out);
    if (status == 0)
        packing->repeats = (*out)->size / base->size;
    dtype_unref(base);
    return status;
}

static int take_enum(struct parser *parser, struct packing *packing, struct dtype **out)
{
    struct dtype *base;
    TRY(take_base(parser, packing, &base));
    size_t count = wire_take_count(&parser->in);
    struct dtype_member *members = allocate(count + 1, sizeof *members);
    for (size_t i = 0; members && i < count; i++) {
        members[i].name = wire_take_text(&parser->in);
        members[i].value = wire_take(&parser->in);
    }
    int status = -ENOMEM;
    if (members)
        status =
            dtype_is_integer(base) ? dtype_new_enum(base, members, count, out) : wire_malformed();
    free(members);
    dtype_unref(base);
    return status;
}

static int take_compound(struct parser *parser, bool may_be_complex, struct packing *packing,
                         struct dtype **out)
{
    size_t count = wire_take_count(&parser->in);
    TRY(make_parts(packing, count));
    struct dtype_member *members = allocate(count, sizeof *members);
    if (!members)
        return -ENOMEM;
    int status = 0;
    size_t offset = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct packing *part = &packing->parts[i];
        members[i].name = wire_take_text(&parser->in);
        part->stored_offset = wire_take_at_most(&parser->in, MAX_ELEMENT_SIZE);
        part->offset = offset;
        status = take_type(parser, part, &members[i].type);
        offset += part->size;
    }
    /* NumPy has no complex number of two halves. */
    struct dtype *first = members[0].type;
    if (status == 0 && may_be_complex && count == 2 && first == members[1].type &&
        first->kind == DTYPE_FLOAT && first->size >= sizeof(float))
        status = dtype_new_around(DTYPE_COMPLEX, first, out);
    else if (status == 0)
        status = dtype_new_compound(members, count, out);
    for (size_t i = 0; i < count; i++)
        dtype_unref(members[i].type);
    free(members);
    return status;
}

static int take_by_kind(struct parser *parser, enum dtype_kind kind, struct packing *packing,
                        struct dtype **out)
{
    switch (kind) {
    case DTYPE_OPAQUE:
    case DTYPE_CHARS:
        return packing->size ? dtype_new_bytes(kind, packing->size, out) : wire_malformed();
    case DTYPE_STRING:
        *out = wire_take(&parser->in) ? dtype_reference() : dtype_string();
        return 0;
    case DTYPE_SEQUENCE:
        return take_sequence(parser, packing, out);
    case DTYPE_ARRAY:
        return take_array(parser, packing, out);
    case DTYPE_ENUM:
        return take_enum(parser, packing, out);
    case DTYPE_COMPLEX:
    case DTYPE_COMPOUND:
        return take_compound(parser, kind == DTYPE_COMPLEX, packing, out);
    default:
        *out = dtype_number(kind, packing->size);
        return *out ? 0 : wire_malformed();
    }
}

/* False if repacking would reach outside a stored element. */
static bool settle_packing(struct packing *packing)
{
    if (packing->part_count == 0)
        return packing->stored_size == packing->size;
    packing->has_parts_to_move = packing->stored_size != packing->size;
    for (size_t i = 0; i < packing->part_count; i++) {
        const struct packing *part = &packing->parts[i];
        if (part->stored_offset + part->stored_size * packing->repeats > packing->stored_size)
            return false;
        if (part->stored_offset != part->offset || !packing_is_as_in_memory(part))
            packing->has_parts_to_move = true;
    }
    return true;
}

static int take_type(struct parser *parser, struct packing *packing, struct dtype **out)
{
    enum dtype_kind kind = wire_take_at_most(&parser->in, DTYPE_COMPOUND);
    packing->size = wire_take_at_most(&parser->in, MAX_ELEMENT_SIZE);
    packing->stored_size = wire_take_at_most(&parser->in, MAX_ELEMENT_SIZE);
    packing->form = wire_take_at_most(&parser->in, STORED_FOREIGN);
    packing->repeats = 1;
    if (parser->in.failed || parser->depth > MAX_TYPE_DEPTH)
        return wire_malformed();
    struct dtype *type = nullptr;
    parser->depth++;
    TRY(take_by_kind(parser, kind, packing, &type));
    parser->depth--;
    if (!type)
        return wire_malformed();
    packing->size = type->size;
    parser->is_foreign |= packing->form == STORED_FOREIGN || type->is_variable;
    if (type->size > MAX_ELEMENT_SIZE || (!settle_packing(packing) && !parser->is_foreign)) {
        dtype_unref(type);
        return fail(EIO, "its datatype is damaged");
    }
    *out = type;
    return 0;
}

static int parse_element(struct span encoded, struct element **out)
{
    struct element *element = allocate(1, sizeof *element + encoded.size);
    if (!element)
        return -ENOMEM;
    element->encoded_size = encoded.size;
    memcpy(element->encoded, encoded.data, encoded.size);
    struct parser parser = {.in = wire_of(encoded)};
    element->is_bitfield = wire_take(&parser.in);
    int status = take_type(&parser, &element->packing, &element->type);
    element->is_foreign = parser.is_foreign;
    if (status == 0)
        status = wire_status(&parser.in);
    if (status < 0)
        element_unref(element);
    else
        *out = element;
    return status;
}

int element_take(struct wire *in, struct element **out)
{
    struct span encoded = wire_take_span(in);
    TRY(wire_status(in));
    struct element **slot = &shared.slots[map_hash(encoded.data, encoded.size, 0) % SHARED_SLOTS];
    pthread_mutex_lock(&shared.lock);
    struct element *known = *slot;
    bool is_known =
        known && span_equal(encoded, (struct span){known->encoded, known->encoded_size});
    int status = is_known ? 0 : parse_element(encoded, slot);
    if (status == 0)
        *out = element_ref(*slot);
    pthread_mutex_unlock(&shared.lock);
    if (status == 0 && !is_known)
        element_unref(known);
    return status;
}

struct element *element_ref(struct element *element)
{
    refs_take(&element->refs);
    return element;
}

static void free_parts(struct packing *packing)
{
    for (size_t i = 0; i < packing->part_count; i++)
        free_parts(&packing->parts[i]);
    free(packing->parts);
}

void element_unref(struct element *element)
{
    if (!element || !refs_drop(&element->refs))
        return;
    free_parts(&element->packing);
    dtype_unref(element->type);
    free(element);
}

void element_forget_all(void)
{
    pthread_mutex_lock(&shared.lock);
    for (size_t i = 0; i < SHARED_SLOTS; i++) {
        element_unref(shared.slots[i]);
        shared.slots[i] = nullptr;
    }
    pthread_mutex_unlock(&shared.lock);
}

int element_take_contents(struct wire *in, struct contents *out)
{
    out->is_null = wire_take(in);
    out->rank = element_take_shape(in, out->shape);
    return element_take(in, &out->element);
}
