/* netcdf.c: the values of netCDF variables, unpacked and masked as the CF conventions say.
 *
 * Where CF leaves the type and the rounding open, they are xarray's. */
#include "convention/netcdf.h"

#include <float.h>
#include <math.h>

#include "array/value.h"

#define FILL "_FillValue"

static const char *const missing_attributes[] = {FILL, "missing_value"};

static bool netcdf_is_number(const struct dtype *type)
{
    return type->size <= sizeof(double) && (dtype_is_real(type) || type->kind == DTYPE_ENUM);
}

/* 1 if it changed the variable's sign. */
static int netcdf_apply_unsigned(struct subject *variable)
{
    const struct dtype *type = variable->object.array->type;
    bool is_signed = type->kind == DTYPE_INT;
    if (!dtype_is_integer(type) ||
        !subject_has_text(variable, "_Unsigned", is_signed ? "true" : "false"))
        return 0;
    struct array *array;
    TRY(retyped_array(variable->object.array,
                      dtype_number(is_signed ? DTYPE_UINT : DTYPE_INT, type->size), &array));
    subject_replace_array(variable, array, is_signed ? "unsigned" : "signed");
    subject_use(variable, "_Unsigned");
    return 1;
}

/* NumPy rounds a lone float to float32 before it meets an array of them, if it is in range. */
static double netcdf_operand(const struct array *values, const struct dtype *result,
                             const struct array *attribute, double value)
{
    bool is_rounded = result->size == sizeof(float) && values->rank > 0 &&
                      attribute->type->kind == DTYPE_FLOAT && fabs(value) < 3.4e38;
    return is_rounded ? (float)value : value;
}

/* The type that holds these values and NaN. */
static struct dtype *netcdf_float_type(const struct dtype *type)
{
    bool is_single = type->size <= (type->kind == DTYPE_FLOAT ? 4 : 2);
    return dtype_number(DTYPE_FLOAT, is_single ? sizeof(float) : sizeof(double));
}

/* Each value as a real number, and as an integer for the variables that no float holds. */
struct missing {
    size_t count;
    double reals[MOST_MISSING_VALUES];
    size_t integer_count;
    uint64_t integers[MOST_MISSING_VALUES];
};

static void netcdf_add_missing(const struct array *values, const struct array *attribute,
                               const char *element, bool follows_sign, struct missing *missing)
{
    const struct dtype *type = attribute->type;
    /* _FillValue has the stored type, so its bits are reinterpreted along with the values. */
    if (follows_sign && dtype_is_integer(type) && type->size >= values->type->size)
        type = values->type;
    double real;
    values_to_double(type, element, 1, &real);
    if (isnan(real))
        return;
    missing->reals[missing->count++] =
        netcdf_operand(values, netcdf_float_type(values->type), attribute, real);

    bool is_signed = values->type->kind == DTYPE_INT;
    if (dtype_is_integer(type)) {
        uint64_t integer = value_integer(type, element);
        if (integer <= INT64_MAX || is_signed == (type->kind == DTYPE_INT))
            missing->integers[missing->integer_count++] = integer;
    } else if (real == floor(real) && real >= (is_signed ? -0x1p63 : 0) &&
               real < (is_signed ? 0x1p63 : 0x1p64)) {
        missing->integers[missing->integer_count++] =
            is_signed ? (uint64_t)(int64_t)real : (uint64_t)real;
    }
}

static int netcdf_find_missing(struct subject *variable, bool changed_sign, struct missing *missing)
{
    for (size_t which = 0; which < COUNT_OF(missing_attributes); which++) {
        const char *name = missing_attributes[which];
        const struct property *property = properties_find(&variable->attributes, name);
        if (property && property->error)
            return fail_broken("%s cannot be read: %s", name, property->error);
        struct array *attribute = property ? property->value : nullptr;
        if (!attribute || !netcdf_is_number(attribute->type))
            continue;
        if (attribute->count > MOST_MISSING_VALUES - missing->count)
            return fail_broken("there are more than %d missing values", MOST_MISSING_VALUES);
        for (size_t i = 0; i < attribute->count; i++) {
            char element[sizeof(double)];
            TRY(array_read_run(attribute, i, 1, element, nullptr));
            netcdf_add_missing(variable->object.array, attribute, element,
                               changed_sign && which == 0, missing);
        }
        subject_use(variable, name);
    }
    return 0;
}

static int netcdf_find_operand(struct subject *variable, const char *name,
                               const struct dtype *result, double *out)
{
    if (!properties_get_real(&variable->attributes, name, out))
        return fail_broken("%s is not one number", name);
    *out = netcdf_operand(variable->object.array, result, subject_attribute(variable, name), *out);
    subject_use(variable, name);
    return 0;
}

/* True if an offset is so large beside the scale that float32 would merge neighbouring values. */
static bool netcdf_outgrows_single(const struct subject *variable)
{
    double offset = 0, scale = 1;
    properties_get_real(&variable->attributes, "add_offset", &offset);
    properties_get_real(&variable->attributes, "scale_factor", &scale);
    return fabs(offset) * FLT_EPSILON > fabs(scale);
}

static int netcdf_unpack(struct subject *variable, const struct missing *missing)
{
    struct array *stored = variable->object.array;
    struct packing packing = {
        .type = netcdf_float_type(stored->type),
        .missing_count = missing->count,
        .has_scale = properties_find(&variable->attributes, "scale_factor") != nullptr,
        .has_offset = properties_find(&variable->attributes, "add_offset") != nullptr,
    };
    bool is_packed = packing.has_scale || packing.has_offset;
    if (!is_packed && !missing->count)
        return 0;
    memcpy(packing.missing, missing->reals, sizeof packing.missing);
    /* xarray fears a large offset, but not once masking has chosen float32, whatever is lost. */
    if (packing.has_offset && stored->type->kind != DTYPE_FLOAT &&
        (!missing->count || netcdf_outgrows_single(variable)))
        packing.type = dtype_number(DTYPE_FLOAT, sizeof(double));
    if (packing.has_scale)
        TRY(netcdf_find_operand(variable, "scale_factor", packing.type, &packing.scale));
    if (packing.has_offset)
        TRY(netcdf_find_operand(variable, "add_offset", packing.type, &packing.offset));

    struct array *array;
    if (!is_packed && dtype_is_integer(stored->type) && stored->type->size == sizeof(uint64_t))
        TRY(masked_by_value(stored, missing->integers, missing->integer_count, &array));
    else
        TRY(scaled_array(stored, &packing, &array));
    subject_replace_array(variable, array, is_packed ? "unpacked" : "masked values");
    return 0;
}

static int netcdf_decode_numbers(struct subject *variable)
{
    int changed_sign;
    TRY(changed_sign = netcdf_apply_unsigned(variable));
    struct missing missing = {};
    TRY(netcdf_find_missing(variable, changed_sign, &missing));
    TRY(netcdf_unpack(variable, &missing));
    /* netCDF has no booleans, so xarray marks its own. */
    if (subject_has_text(variable, "dtype", "bool") &&
        dtype_is_integer(variable->object.array->type)) {
        struct array *booleans;
        TRY(retyped_booleans(variable->object.array, &booleans));
        subject_replace_array(variable, booleans, "booleans");
        subject_use(variable, "dtype");
    }
    return 0;
}

static int netcdf_decode_text(struct subject *variable)
{
    struct span encoding;
    struct array *text;
    if (!properties_get_text(&variable->attributes, "_Encoding", &encoding))
        return 0;
    int is_recoded = recoded_array(variable->object.array, encoding, &text);
    if (is_recoded > 0) {
        subject_replace_array(variable, text, "strings");
        subject_use(variable, "_Encoding");
    }
    return MIN(is_recoded, 0);
}

/* Spares asking about the group, where the answer would change nothing. */
static bool netcdf_has_own_attributes(const struct subject *dataset)
{
    static const char *const names[] = {
        FILL,    "missing_value",  "scale_factor",  "add_offset", "_Unsigned", "dtype",
        "CLASS", "DIMENSION_LIST", "_Netcdf4Dimid", "NAME",       "_Encoding"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (properties_find(&dataset->attributes, names[i]))
            return true;
    return false;
}

static int netcdf_recognise_dataset(struct subject *dataset, struct subject *parent)
{
    int status = netcdf_has_own_attributes(dataset) ? netcdf_holds_variables(parent) : 0;
    if (status <= 0)
        return status;
    if (netcdf_marks_bare_dimension(&dataset->attributes))
        return 1;
    TRY(netcdf_apply_dimensions(dataset));
    TRY(netcdf_is_number(dataset->object.array->type) ? netcdf_decode_numbers(dataset)
                                                      : netcdf_decode_text(dataset));
    return 1;
}

const struct convention netcdf_convention = {
    .name = "netCDF",
    .recognise_dataset = netcdf_recognise_dataset,
};
