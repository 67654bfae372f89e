/* netcdf_members.c: which groups are netCDF's, and which of their datasets are variables. */
#include "convention/netcdf.h"

#define RENAMED_PREFIX "_nc4_non_coord_"

enum {
    /* Reading this many datasets' attributes is cheaper than listing a large group. */
    EXAMINED_BEFORE_PROBING = 16,
    MOST_PROBED = 256
};

enum verdict {
    UNDECIDED,
    PLAIN,
    NETCDF
};

bool netcdf_is_declared(const struct properties *root_attributes)
{
    return properties_find(root_attributes, "_NCProperties") ||
           properties_find(root_attributes, "_nc3_strict") ||
           properties_find(root_attributes, "Conventions");
}

bool netcdf_marks_bare_dimension(const struct properties *attributes)
{
    struct span name;
    return properties_get_text(attributes, "NAME", &name) &&
           span_starts_with(name, "This is a netCDF dimension but not a netCDF variable");
}

bool netcdf_is_hidden(const struct subject *dataset)
{
    return dataset->convention == &netcdf_convention &&
           netcdf_marks_bare_dimension(&dataset->attributes);
}

int netcdf_inspect(struct object *group, struct span path, struct object **out,
                   struct properties *attributes)
{
    *out = nullptr;
    struct object *object = nullptr;
    int status = path.size ? object_open_path(group, path, &object) : -ENOENT;
    if (status == 0 && object->kind == OBJECT_DATASET && object->array) {
        status = attributes ? object_attributes(object, attributes) : 0;
        if (status == 0)
            *out = object_ref(object);
    }
    object_unref(object);
    return error_is_transient(status) ? status : 0;
}

static bool netcdf_marks_dimension(const struct properties *attributes)
{
    return properties_find(attributes, "_Netcdf4Dimid") ||
           properties_find(attributes, "_Netcdf4Coordinates") ||
           netcdf_marks_bare_dimension(attributes);
}

/* Every netCDF variable that has an axis either is a dimension scale or is attached to some. */
static int netcdf_judge(struct subject *group, struct span name, enum verdict *verdict)
{
    struct object *dataset;
    struct properties attributes = {};
    int status = netcdf_inspect(group->stored, name, &dataset, &attributes);
    if (netcdf_marks_dimension(&attributes))
        *verdict = NETCDF;
    else if (dataset && dataset->array->rank && !properties_find(&attributes, "DIMENSION_LIST") &&
             !properties_find(&attributes, "REFERENCE_LIST"))
        *verdict = PLAIN;
    properties_free(&attributes);
    object_unref(dataset);
    return status;
}

struct probe {
    struct subject *group;
    const struct listing *listing; /* nullptr if the caller has none */
};

static int netcdf_probe(void *context)
{
    struct subject *group = ((struct probe *)context)->group;
    const struct listing *listing = ((struct probe *)context)->listing;
    struct listing own = {};
    int status = listing ? 0 : object_list(group->stored, &own);
    listing = listing ? listing : &own;
    enum verdict verdict = UNDECIDED;
    size_t probed = 0;
    for (size_t i = 0; status == 0 && !verdict && i < listing_count(listing); i++) {
        const struct member *member = listing_at(listing, i);
        if (member->kind != OBJECT_DATASET && member->kind != OBJECT_UNKNOWN)
            continue;
        if (probed++ == MOST_PROBED)
            break;
        status = netcdf_judge(group, member->name, &verdict);
    }
    listing_free(&own);
    group->is_netcdf = verdict == NETCDF;
    /* A group may take all its dimensions from the root. */
    if (status == 0 && !verdict && probed && group->root != group) {
        status = netcdf_holds_variables(group->root);
        group->is_netcdf = status > 0;
    }
    return error_is_transient(status) ? status : 0;
}

static int netcdf_decide(struct subject *group, const struct listing *listing)
{
    if (group->root->declares_netcdf)
        return 1;
    TRY(once_run(&group->probed, netcdf_probe, &(struct probe){group, listing}));
    return group->is_netcdf;
}

int netcdf_holds_variables(struct subject *group)
{
    return netcdf_decide(group, nullptr);
}

int netcdf_could_hold_variables(struct subject *group)
{
    if (!once_is_done(&group->probed) && group->members_examined < EXAMINED_BEFORE_PROBING) {
        group->members_examined++;
        return 1;
    }
    return netcdf_holds_variables(group);
}

/* 1 if the member is a dimension that is not a variable. */
static int netcdf_hides(struct subject *group, const struct member *member)
{
    if (member->kind != OBJECT_DATASET && member->kind != OBJECT_UNKNOWN)
        return 0;
    struct object *dataset;
    int status = object_open_member(group->stored, member->name, &dataset);
    if (status < 0)
        return error_is_transient(status) ? status : 0;
    struct properties attributes = {};
    if (dataset->kind == OBJECT_DATASET && dataset->array && dataset->array->rank <= 1)
        status = object_attributes(dataset, &attributes);
    if (!error_is_transient(status))
        status = netcdf_marks_bare_dimension(&attributes);
    properties_free(&attributes);
    object_unref(dataset);
    return status;
}

/* Takes the prefix off a name, unless another member has the rest. */
static int netcdf_restore_name(struct subject *group, struct span *name)
{
    size_t prefix = strlen(RENAMED_PREFIX);
    if (name->size <= prefix || !span_starts_with(*name, RENAMED_PREFIX))
        return 0;
    struct member other = {{name->data + prefix, name->size - prefix}, OBJECT_UNKNOWN};
    int status = netcdf_hides(group, &other);
    if (status > 0)
        *name = other.name;
    return MIN(status, 0);
}

int netcdf_edit_listing(struct subject *group, struct listing *listing)
{
    int status = netcdf_decide(group, listing);
    if (status <= 0)
        return status;
    size_t kept = 0;
    for (size_t i = 0; i < listing_count(listing); i++) {
        struct member member = *listing_at(listing, i);
        TRY(work_check());
        TRY(status = netcdf_hides(group, &member));
        TRY(netcdf_restore_name(group, &member.name));
        if (!status)
            *listing_at(listing, kept++) = member;
    }
    listing->members.size = kept * sizeof(struct member);
    return 0;
}

int netcdf_open_renamed(struct subject *group, struct span name, struct object **out)
{
    char *stored_name = format_text(RENAMED_PREFIX "%.*s", SPAN_ARGS(name));
    if (!stored_name)
        return -ENOMEM;
    int status = object_open_member(group->stored, span_of(stored_name), out);
    free(stored_name);
    if (status == -ENOENT)
        return fail(ENOENT, "%.*s is a netCDF dimension, not a variable" RAW_REMEDY,
                    SPAN_ARGS(name));
    return status;
}
