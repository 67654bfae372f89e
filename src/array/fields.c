/* fields.c: some of the fields of a compound. */
#include "array/basic.h"

struct picking {
    size_t from_size, to_size;
    size_t count;
    struct dtype_member fields[]; /* offsets in the base's elements, whose type outlives us */
};

static int pick(void *context, const void *from, size_t count, void *to, struct arena *)
{
    const struct picking *picking = context;
    struct box_copy box = {.rank = 1,
                           .count = {count},
                           .from_stride = {picking->from_size},
                           .to_stride = {picking->to_size}};
    char *target = to;
    for (size_t i = 0; i < picking->count; i++) {
        box.item_size = picking->fields[i].type->size;
        box_copy_run(&box, (const char *)from + picking->fields[i].offset, target);
        target += box.item_size;
    }
    return 0;
}

/* A name that is no member's may be a nested one, spelled as in a CSV header: pos.x. */
static bool find_field(const struct dtype *type, struct span name, struct dtype_member *out)
{
    if (type->kind != DTYPE_COMPOUND)
        return false;
    const struct dtype_member *member = dtype_find_member(type, name);
    if (member) {
        *out = *member;
        return true;
    }
    for (size_t dot = 0; dot < name.size; dot++) {
        if (name.data[dot] != '.')
            continue;
        member = dtype_find_member(type, (struct span){name.data, dot});
        struct span rest = {name.data + dot + 1, name.size - dot - 1};
        if (member && find_field(member->type, rest, out)) {
            out->offset += member->offset;
            return true;
        }
    }
    return false;
}

static int find_fields(const struct dtype *type, const struct span *names, struct picking *picking,
                       struct arena *arena)
{
    if (type->kind != DTYPE_COMPOUND)
        return fail(ENOENT, "\"%.*s\" is not a slice, and this dataset has no fields",
                    SPAN_ARGS(names[0]));
    for (size_t i = 0; i < picking->count; i++) {
        struct dtype_member *field = &picking->fields[i];
        if (!find_field(type, names[i], field))
            return fail(ENOENT, "there is no field \"%.*s\"", SPAN_ARGS(names[i]));
        for (size_t j = 0; j < i; j++)
            if (span_equal(names[i], names[j]))
                return fail(ENOENT, "the field \"%.*s\" is named twice", SPAN_ARGS(names[i]));
        if (!(field->name = arena_copy(arena, names[i].data, names[i].size)))
            return -ENOMEM;
        picking->to_size += field->type->size;
    }
    return 0;
}

int array_pick_fields(struct array *base, const struct span *names, size_t count,
                      struct array **out)
{
    struct picking *picking = allocate(1, sizeof *picking + count * sizeof *picking->fields);
    if (!picking)
        return -ENOMEM;
    picking->from_size = base->type->size;
    picking->count = count;
    struct dtype *type = nullptr;
    struct arena arena = {};
    int status = find_fields(base->type, names, picking, &arena);
    if (status == 0 && count == 1)
        type = dtype_ref(picking->fields[0].type);
    else if (status == 0)
        status = dtype_new_compound(picking->fields, count, &type);
    arena_free(&arena);
    if (status < 0) {
        free(picking);
        return status;
    }

    struct array *picked = nullptr;
    status = array_convert(base, type, (struct conversion){pick, free, picking}, &picked);
    if (status == 0)
        status = array_unfold(picked, out);
    array_unref(picked);
    dtype_unref(type);
    return status;
}
