/* flat.c: arrays turned into elements of a fixed size with no pointer or mask inside. */
#include "view/flat.h"

#include "array/basic.h"
#include "view/flat_steps.h"

bool flat_has_kind(const struct dtype *type, enum dtype_kind kind)
{
    if (type->kind == kind)
        return true;
    for (size_t i = 0; type->kind == DTYPE_COMPOUND && i < type->member_count; i++)
        if (flat_has_kind(type->members[i].type, kind))
            return true;
    return type->base && flat_has_kind(type->base, kind);
}

struct choice {
    bool for_numpy;
    const atomic_size_t *next_length;
};

static int choose(struct choice *choice, struct dtype *type, bool is_masked, struct dtype **out);

static int choose_fields(struct choice *choice, struct dtype *type, bool is_masked,
                         struct dtype **out)
{
    struct dtype_member *fields = allocate(type->member_count, sizeof *fields);
    if (!fields)
        return -ENOMEM;
    int status = 0;
    for (size_t i = 0; i < type->member_count && status >= 0; i++) {
        fields[i].name = type->members[i].name;
        status = choose(choice, type->members[i].type, is_masked, &fields[i].type);
    }
    if (status >= 0)
        status = dtype_new_compound(fields, type->member_count, out);
    for (size_t i = 0; i < type->member_count; i++)
        dtype_unref(fields[i].type);
    free(fields);
    return status;
}

static int choose_around(struct choice *choice, struct dtype *type, bool is_masked,
                         struct dtype **out)
{
    struct dtype *base = nullptr;
    if (type->kind == DTYPE_COMPLEX && choice->for_numpy && type->base->size == 2 &&
        !dtype_is_integer(type->base))
        base = dtype_number(DTYPE_FLOAT, 4);
    else
        TRY(choose(choice, type->base, is_masked, &base));
    int status = type->kind == DTYPE_ARRAY ? dtype_new_array(base, type->rank, type->shape, out)
                                           : dtype_new_around(DTYPE_COMPLEX, base, out);
    dtype_unref(base);
    return status;
}

static int choose(struct choice *choice, struct dtype *type, bool is_masked, struct dtype **out)
{
    switch (type->kind) {
    case DTYPE_COMPOUND:
        return choose_fields(choice, type, is_masked, out);
    case DTYPE_ARRAY:
    case DTYPE_COMPLEX:
        return choose_around(choice, type, is_masked, out);
    case DTYPE_OPTIONAL:
        return choose(choice, type->base, true, out);
    case DTYPE_STRING: {
        size_t length = choice->next_length ? atomic_load(choice->next_length++) : 0;
        TRY(dtype_new_bytes(DTYPE_OPAQUE, MAX(length, 1) * sizeof(uint32_t), out));
        (*out)->base = dtype_number(DTYPE_UINT, sizeof(uint32_t));
        return 0;
    }
    case DTYPE_SEQUENCE:
        return fail(ENOENT, "NumPy needs pickle for sequences of varying length; use .json");
    case DTYPE_OPAQUE:
        if (is_masked)
            return fail(ENOENT, "binary formats cannot mark opaque values as missing; use .json");
        break;
    case DTYPE_BFLOAT:
        if (choice->for_numpy)
            type = dtype_number(DTYPE_FLOAT, sizeof(float));
        break;
    case DTYPE_FLOAT:
    case DTYPE_CHARS:
        break;
    default:
        if (is_masked)
            type = dtype_number(DTYPE_FLOAT, sizeof(double));
    }
    *out = dtype_ref(type);
    return 0;
}

/* Both are borrowed from the converted array, which outlives the conversion. */
struct flattening {
    const struct dtype *from, *to;
};

static int convert_batch(void *context, const void *from, size_t count, void *to, struct arena *)
{
    const struct flattening *types = context;
    return flat_convert(types->from, types->to, from, count, to);
}

static int flatten(struct array *array, struct choice choice, struct array **out)
{
    struct dtype *type = nullptr;
    TRY(choose(&choice, array->type, false, &type));
    int status = 0;
    if (dtype_equal(type, array->type)) {
        *out = array_ref(array);
    } else {
        struct flattening *types = allocate(1, sizeof *types);
        if (types)
            *types = (struct flattening){array->type, type};
        status =
            types ? array_convert(array, type, (struct conversion){convert_batch, free, types}, out)
                  : -ENOMEM;
    }
    dtype_unref(type);
    return status;
}

int flat_unmask(struct array *array, struct array **out)
{
    return flatten(array, (struct choice){}, out);
}

int flat_check_for_numpy(const struct dtype *type)
{
    struct dtype *flat = nullptr;
    TRY(choose(&(struct choice){.for_numpy = true}, (struct dtype *)type, false, &flat));
    dtype_unref(flat);
    return 0;
}

int flat_for_numpy(struct array *array, struct array **out)
{
    if (!array->type->is_variable)
        return flatten(array, (struct choice){.for_numpy = true}, out);
    TRY(flat_check_for_numpy(array->type));
    atomic_size_t *lengths;
    TRY(flat_measure_strings(array, &lengths));
    int status = flatten(array, (struct choice){true, lengths}, out);
    free(lengths);
    return status;
}
