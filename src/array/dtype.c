#include "array/dtype.h"

/* libhdf5's own limit is 4 GiB; a read holds at least one whole element in memory. */
#define LARGEST_ELEMENT GIB

static struct dtype shared[] = {
    {.kind = DTYPE_STRING, .size = sizeof(struct span), .is_variable = true},
    {.kind = DTYPE_STRING, .size = sizeof(struct span), .is_variable = true},
    {.kind = DTYPE_INT, .size = 1},
    {.kind = DTYPE_INT, .size = 2},
    {.kind = DTYPE_INT, .size = 4},
    {.kind = DTYPE_INT, .size = 8},
    {.kind = DTYPE_UINT, .size = 1},
    {.kind = DTYPE_UINT, .size = 2},
    {.kind = DTYPE_UINT, .size = 4},
    {.kind = DTYPE_UINT, .size = 8},
    {.kind = DTYPE_FLOAT, .size = 2},
    {.kind = DTYPE_FLOAT, .size = 4},
    {.kind = DTYPE_FLOAT, .size = 8},
    {.kind = DTYPE_FLOAT, .size = sizeof(long double)},
    {.kind = DTYPE_BFLOAT, .size = 2},
    {.kind = DTYPE_BOOL, .size = 1},
};

struct dtype *dtype_string(void)
{
    return &shared[0];
}

struct dtype *dtype_reference(void)
{
    return &shared[1];
}

struct dtype *dtype_number(enum dtype_kind kind, size_t size)
{
    for (size_t i = 2; i < COUNT_OF(shared); i++)
        if (shared[i].kind == kind && shared[i].size == size)
            return &shared[i];
    return nullptr;
}

static bool is_shared(const struct dtype *type)
{
    return (uintptr_t)type - (uintptr_t)shared < sizeof shared;
}

struct dtype *dtype_ref(struct dtype *type)
{
    if (type && !is_shared(type))
        refs_take(&type->refs);
    return type;
}

void dtype_unref(struct dtype *type)
{
    if (!type || is_shared(type) || !refs_drop(&type->refs))
        return;
    dtype_unref(type->base);
    for (size_t i = 0; i < type->member_count; i++)
        dtype_unref(type->members[i].type);
    free(type);
}

static void contain(struct dtype *type, const struct dtype *part)
{
    type->is_variable |= part->is_variable;
    type->depth = MAX(type->depth, part->depth + 1);
}

static int check_limits(const struct dtype *type)
{
    if (type->size == 0)
        return fail(EINVAL, "its type has no bytes");
    if (type->size > LARGEST_ELEMENT)
        return fail(EOVERFLOW, "one element takes more than the limit of 1 GiB");
    if (type->depth >= MAX_TYPE_DEPTH)
        return fail(EOVERFLOW, "its type is nested more than %d deep", MAX_TYPE_DEPTH - 1);
    return 0;
}

/* Copies `draft`, with its shape, members and names, into one allocation. */
static int create(struct dtype draft, const uint64_t *shape, const struct dtype_member *members,
                  struct dtype **out)
{
    if (draft.base)
        contain(&draft, draft.base);
    TRY(check_limits(&draft));

    size_t size = sizeof draft + (size_t)draft.rank * sizeof *shape;
    for (size_t i = 0; i < draft.member_count; i++)
        size += sizeof *members + strlen(members[i].name) + 1;
    struct dtype *type = allocate(1, size);
    if (!type)
        return -ENOMEM;
    *type = draft;
    dtype_ref(type->base);
    type->shape = (uint64_t *)(type + 1);
    for (int i = 0; i < draft.rank; i++)
        type->shape[i] = shape[i];
    type->members = (struct dtype_member *)(type->shape + draft.rank);
    char *names = (char *)(type->members + draft.member_count);
    size_t offset = 0;
    for (size_t i = 0; i < draft.member_count; i++) {
        struct dtype *field = draft.kind == DTYPE_COMPOUND ? dtype_ref(members[i].type) : nullptr;
        type->members[i] = (struct dtype_member){names, field, offset, members[i].value};
        names = stpcpy(names, members[i].name) + 1;
        offset += field ? field->size : 0;
    }
    *out = type;
    return 0;
}

int dtype_new_bytes(enum dtype_kind chars_or_opaque, size_t size, struct dtype **out)
{
    return create((struct dtype){.kind = chars_or_opaque, .size = size}, nullptr, nullptr, out);
}

int dtype_new_around(enum dtype_kind complex_sequence_or_optional, struct dtype *base,
                     struct dtype **out)
{
    struct dtype draft = {.kind = complex_sequence_or_optional, .base = base};
    draft.is_variable = draft.kind == DTYPE_SEQUENCE;
    if (draft.kind == DTYPE_SEQUENCE)
        draft.size = sizeof(struct span);
    else
        draft.size = draft.kind == DTYPE_COMPLEX ? 2 * base->size : base->size + 1;
    return create(draft, nullptr, nullptr, out);
}

int dtype_new_array(struct dtype *base, int rank, const uint64_t *shape, struct dtype **out)
{
    if (rank > MAX_RANK)
        return fail(EOVERFLOW, "its type has more than %d dimensions", MAX_RANK);
    uint64_t size = base->size;
    for (int i = 0; i < rank; i++)
        TRY(multiply_sizes(size, shape[i], &size));
    struct dtype draft = {.kind = DTYPE_ARRAY, .size = size, .base = base, .rank = rank};
    return create(draft, shape, nullptr, out);
}

int dtype_new_enum(struct dtype *base, const struct dtype_member *members, size_t count,
                   struct dtype **out)
{
    struct dtype draft = {
        .kind = DTYPE_ENUM, .size = base->size, .base = base, .member_count = count};
    return create(draft, nullptr, members, out);
}

int dtype_new_compound(const struct dtype_member *members, size_t count, struct dtype **out)
{
    struct dtype draft = {.kind = DTYPE_COMPOUND, .member_count = count};
    for (size_t i = 0; i < count; i++) {
        draft.size += members[i].type->size;
        contain(&draft, members[i].type);
    }
    return create(draft, nullptr, members, out);
}

bool dtype_equal(const struct dtype *a, const struct dtype *b)
{
    if (a == b)
        return true;
    if (!a || !b || is_shared(a) || is_shared(b) || a->kind != b->kind || a->size != b->size ||
        a->rank != b->rank || a->member_count != b->member_count || !dtype_equal(a->base, b->base))
        return false;
    for (size_t i = 0; i < a->member_count; i++) {
        const struct dtype_member *x = &a->members[i];
        const struct dtype_member *y = &b->members[i];
        if (strcmp(x->name, y->name) != 0 || !dtype_equal(x->type, y->type) ||
            (a->kind == DTYPE_ENUM && x->value != y->value))
            return false;
    }
    return memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

const struct dtype_member *dtype_find_member(const struct dtype *type, struct span name)
{
    for (size_t i = 0; i < type->member_count; i++)
        if (span_is(name, type->members[i].name))
            return &type->members[i];
    return nullptr;
}
