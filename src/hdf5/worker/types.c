/* types.c: HDF5 datatypes, as libhdf5 is to deliver them and as the daemon is to see them. */
#include "hdf5/worker/types.h"

#include "hdf5/worker/numbers.h"

/* One level of a translation. */
struct level {
    hid_t stored;
    struct type *type;
    struct buffer *out;
    int depth;
};

static int translate(struct level level);

static int fail_damaged(void)
{
    return fail(EIO, "its datatype is damaged");
}

static void put_heading(struct level level, enum dtype_kind kind, size_t size,
                        enum stored_form form)
{
    wire_put(level.out, kind);
    wire_put(level.out, size);
    wire_put(level.out, H5Tget_size(level.stored));
    wire_put(level.out, form);
    level.type->is_foreign = form == STORED_FOREIGN;
}

static int make_parts(struct type *type, size_t count)
{
    type->parts = allocate(count, sizeof *type->parts);
    type->part_count = type->parts ? count : 0;
    return type->parts ? 0 : -ENOMEM;
}

/* Takes over `stored`. */
static int translate_part(struct level level, size_t index, hid_t stored)
{
    struct type *type = level.type;
    struct type *part = &type->parts[index];
    int status = translate((struct level){stored, part, level.out, level.depth + 1});
    library_release(stored);
    type->is_variable |= part->is_variable;
    type->is_foreign |= part->is_foreign;
    if (part->delivery != DELIVERS_BYTES && type->delivery == DELIVERS_BYTES)
        type->delivery = DELIVERS_PARTS;
    return status;
}

static int translate_base(struct level level)
{
    TRY(make_parts(level.type, 1));
    return translate_part(level, 0, H5Tget_super(level.stored));
}

static int translate_number(struct level level)
{
    struct number number = number_choose(level.stored);
    level.type->memory = number.memory;
    if (number.kind == DTYPE_FLOAT && number.size > sizeof(double))
        level.type->delivery = DELIVERS_LONG_DOUBLE;
    put_heading(level, number.kind, number.size, number.form);
    return 0;
}

static int translate_opaque(struct level level)
{
    level.type->memory = H5Tcopy(level.stored);
    put_heading(level, DTYPE_OPAQUE, H5Tget_size(level.stored), STORED_AS_IS);
    return 0;
}

static void put_variable(struct level level, enum dtype_kind kind, enum delivery delivery)
{
    put_heading(level, kind, sizeof(struct span), STORED_FOREIGN);
    level.type->delivery = delivery;
    level.type->is_variable = true;
    if (kind == DTYPE_STRING)
        wire_put(level.out, delivery != DELIVERS_STRING);
}

static int translate_string(struct level level)
{
    level.type->memory = H5Tcopy(level.stored);
    if (H5Tis_variable_str(level.stored) > 0) {
        put_variable(level, DTYPE_STRING, DELIVERS_STRING);
        return 0;
    }
    static const enum stored_form forms[] = {[H5T_STR_NULLTERM] = STORED_TERMINATED,
                                             [H5T_STR_NULLPAD] = STORED_AS_IS,
                                             [H5T_STR_SPACEPAD] = STORED_SPACE_PADDED};
    H5T_str_t padding = H5Tget_strpad(level.stored);
    if ((size_t)padding >= COUNT_OF(forms) ||
        H5Tset_strpad(level.type->memory, H5T_STR_NULLPAD) < 0)
        return fail_damaged();
    put_heading(level, DTYPE_CHARS, H5Tget_size(level.stored), forms[padding]);
    return 0;
}

static int translate_reference(struct level level)
{
    enum delivery delivery = DELIVERS_OBJECT_REFERENCE;
    hid_t memory = H5T_STD_REF_OBJ;
    if (H5Tequal(level.stored, H5T_STD_REF_DSETREG) > 0) {
        delivery = DELIVERS_REGION_REFERENCE;
        memory = H5T_STD_REF_DSETREG;
    } else if (H5Tequal(level.stored, H5T_STD_REF_OBJ) <= 0) {
#if H5_VERSION_GE(1, 12, 0)
        delivery = DELIVERS_REVISED_REFERENCE;
        memory = H5T_STD_REF;
#else
        return fail(EIO, "its kind of reference needs slabfs built with libhdf5 1.12 or later");
#endif
    }
    level.type->memory = H5Tcopy(memory);
    put_variable(level, DTYPE_STRING, delivery);
    return 0;
}

static int translate_sequence(struct level level)
{
    put_variable(level, DTYPE_SEQUENCE, DELIVERS_SEQUENCE);
    TRY(translate_base(level));
    level.type->memory = H5Tvlen_create(level.type->parts->memory);
    return 0;
}

static int translate_array(struct level level)
{
    hsize_t shape[H5S_MAX_RANK];
    int rank = H5Tget_array_ndims(level.stored);
    if (rank < 1 || rank > H5S_MAX_RANK || H5Tget_array_dims2(level.stored, shape) < 0)
        return fail_damaged();
    put_heading(level, DTYPE_ARRAY, 0, STORED_AS_IS);
    library_put_shape(level.out, rank, shape);
    TRY(translate_base(level));
    for (int axis = 0; axis < rank; axis++)
        TRY(multiply_sizes(level.type->repeats, shape[axis], &level.type->repeats));
    level.type->memory = H5Tarray_create2(level.type->parts->memory, (unsigned)rank, shape);
    return 0;
}

static bool member_is_named(hid_t stored, unsigned index, const char *expected)
{
    char *name = H5Tget_member_name(stored, index);
    bool is_named = name && strcmp(name, expected) == 0;
    H5free_memory(name);
    return is_named;
}

static int put_member_name(struct level level, unsigned index)
{
    char *name = H5Tget_member_name(level.stored, index);
    if (!name)
        return fail_damaged();
    wire_put_text(level.out, name);
    H5free_memory(name);
    return 0;
}

/* h5py stores booleans so. */
static bool is_boolean(hid_t stored)
{
    uint8_t no = 1;
    uint8_t yes = 0;
    return H5Tget_size(stored) == 1 && H5Tget_nmembers(stored) == 2 &&
           H5Tenum_valueof(stored, "FALSE", &no) >= 0 &&
           H5Tenum_valueof(stored, "TRUE", &yes) >= 0 && no == 0 && yes == 1;
}

static int put_enum_members(struct level level, hid_t base)
{
    int count = H5Tget_nmembers(level.stored);
    hid_t widest = H5Tget_sign(base) == H5T_SGN_2 ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
    if (count < 0 || H5Tget_size(base) > sizeof(uint64_t))
        return fail(EIO, "its enum type is damaged or wider than 64 bits");
    wire_put(level.out, (uint64_t)count);
    for (unsigned i = 0; i < (unsigned)count; i++) {
        uint64_t value = 0;
        TRY(put_member_name(level, i));
        if (H5Tget_member_value(level.stored, i, &value) < 0 ||
            H5Tconvert(base, widest, 1, &value, nullptr, H5P_DEFAULT) < 0)
            return fail_damaged();
        wire_put(level.out, value);
    }
    return 0;
}

/* It is read as its integer: converting between enums would lose the values that have no name. */
static int translate_enum(struct level level)
{
    hid_t base = H5Tget_super(level.stored);
    int status = 0;
    if (H5Tget_class(base) != H5T_INTEGER || H5Tget_size(base) != H5Tget_size(level.stored)) {
        status = fail_damaged();
    } else if (H5Tget_precision(base) == 8 && is_boolean(level.stored)) {
        level.type->memory = H5Tcopy(base);
        put_heading(level, DTYPE_BOOL, 1, STORED_AS_IS);
    } else {
        put_heading(level, DTYPE_ENUM, 0, STORED_AS_IS);
        translate_number((struct level){base, level.type, level.out, level.depth});
        status = put_enum_members(level, base);
    }
    library_release(base);
    return status;
}

/* h5py stores complex numbers so. */
static bool is_complex(hid_t stored)
{
    if (H5Tget_nmembers(stored) != 2 || H5Tget_member_class(stored, 0) != H5T_FLOAT ||
        !member_is_named(stored, 0, "r") || !member_is_named(stored, 1, "i"))
        return false;
    hid_t real = H5Tget_member_type(stored, 0);
    hid_t imaginary = H5Tget_member_type(stored, 1);
    bool are_alike = H5Tequal(real, imaginary) > 0;
    library_release(real);
    library_release(imaginary);
    return are_alike;
}

static int assemble_compound(struct level level, size_t size)
{
    struct type *type = level.type;
    type->memory = H5Tcreate(H5T_COMPOUND, size);
    size_t offset = 0;
    for (unsigned i = 0; i < type->part_count; offset += type->parts[i++].size) {
        char *name = H5Tget_member_name(level.stored, i);
        herr_t result = H5Tinsert(type->memory, name, offset, type->parts[i].memory);
        H5free_memory(name);
        if (result < 0)
            return fail_damaged();
    }
    return 0;
}

static int translate_compound(struct level level)
{
    int count = H5Tget_nmembers(level.stored);
    if (count < 1)
        return fail_damaged();
    put_heading(level, is_complex(level.stored) ? DTYPE_COMPLEX : DTYPE_COMPOUND, 0, STORED_AS_IS);
    wire_put(level.out, (uint64_t)count);
    TRY(make_parts(level.type, (size_t)count));
    size_t size = 0;
    for (unsigned i = 0; i < (unsigned)count; i++) {
        TRY(put_member_name(level, i));
        wire_put(level.out, H5Tget_member_offset(level.stored, i));
        TRY(translate_part(level, i, H5Tget_member_type(level.stored, i)));
        size += level.type->parts[i].size;
    }
    return assemble_compound(level, size);
}

#if H5_VERSION_GE(2, 0, 0)
static int translate_complex(struct level level)
{
    put_heading(level, DTYPE_COMPLEX, 0, STORED_AS_IS);
    wire_put(level.out, 2);
    TRY(make_parts(level.type, 2));
    for (size_t i = 0; i < 2; i++) {
        wire_put_text(level.out, i ? "i" : "r");
        wire_put(level.out, i * H5Tget_size(level.stored) / 2);
        TRY(translate_part(level, i, H5Tget_super(level.stored)));
    }
    level.type->memory = H5Tcomplex_create(level.type->parts->memory);
    return 0;
}
#endif

static int translate(struct level level)
{
    static int (*const translators[H5T_NCLASSES])(struct level) = {
        [H5T_INTEGER] = translate_number,    [H5T_FLOAT] = translate_number,
        [H5T_BITFIELD] = translate_number,   [H5T_TIME] = translate_opaque,
        [H5T_OPAQUE] = translate_opaque,     [H5T_STRING] = translate_string,
        [H5T_COMPOUND] = translate_compound, [H5T_REFERENCE] = translate_reference,
        [H5T_ENUM] = translate_enum,         [H5T_VLEN] = translate_sequence,
        [H5T_ARRAY] = translate_array,
#if H5_VERSION_GE(2, 0, 0)
        [H5T_COMPLEX] = translate_complex,
#endif
    };
    if (level.depth >= MAX_TYPE_DEPTH)
        return fail(EIO, "its datatype is nested more than %d deep", MAX_TYPE_DEPTH);
    H5T_class_t class = H5Tget_class(level.stored);
    if ((size_t)class >= COUNT_OF(translators) || !translators[class])
        return fail_damaged();
    level.type->repeats = 1;
    TRY(translators[class](level));
    level.type->size = H5Tget_size(level.type->memory);
    if (MAX(level.type->size, H5Tget_size(level.stored)) > MAX_ELEMENT_SIZE)
        return fail(EIO, "one element takes more than the limit of %zu MiB",
                    MAX_ELEMENT_SIZE / MIB);
    return level.type->size ? 0 : fail_damaged();
}

static void release_type(struct type *type)
{
    for (size_t i = 0; i < type->part_count; i++)
        release_type(&type->parts[i]);
    free(type->parts);
    library_release(type->memory);
}

int type_translate(hid_t stored, struct buffer *out, struct type **type)
{
    *type = allocate(1, sizeof **type);
    if (!*type)
        return -ENOMEM;
    struct buffer encoded = {};
    wire_put(&encoded, H5Tget_class(stored) == H5T_BITFIELD);
    int status = translate((struct level){stored, *type, &encoded, 0});
    if (status == 0)
        status = buffer_status(&encoded);
    if (status == 0 && out)
        wire_put_span(out, buffer_span(&encoded));
    buffer_free(&encoded);
    if (status < 0) {
        type_free(*type);
        *type = nullptr;
    }
    return status;
}

void type_free(struct type *type)
{
    if (type)
        release_type(type);
    free(type);
}
