/* links.c: lists a group, and says where one of its links leads, without following any. */
#include "hdf5/worker/report.h"
#include "hdf5/worker/requests.h"

enum {
    SMALLEST_STORED_LINK = 4 /* bytes */
};

struct member {
    size_t name; /* an offset in the walk's names */
    int64_t creation_order;
    uint64_t address;
    enum link_kind kind;
};

struct walk {
    struct buffer members, names;
    uint64_t count, most;
};

static enum link_kind kind_of(const H5L_info_t *link)
{
    switch (link->type) {
    case H5L_TYPE_HARD:
        return LINK_HARD;
    case H5L_TYPE_SOFT:
        return LINK_SOFT;
    case H5L_TYPE_EXTERNAL:
        return LINK_EXTERNAL;
    default:
        return LINK_USER_DEFINED;
    }
}

/* Address 0 would be taken for the root. */
static uint64_t address_of(const H5L_info_t *link)
{
    return link->u.address == ROOT_ADDRESS ? HADDR_UNDEF : link->u.address;
}

static herr_t visit_link(hid_t, const char *name, const H5L_info_t *link, void *context)
{
    struct walk *walk = context;
    if (++walk->count > walk->most)
        return H5_ITER_STOP;
    report_step();
    struct member member = {.name = walk->names.size,
                            .creation_order = link->corder_valid ? link->corder : 0,
                            .address = link->type == H5L_TYPE_HARD ? address_of(link) : 0,
                            .kind = kind_of(link)};
    buffer_append(&walk->members, &member, sizeof member);
    buffer_append(&walk->names, name, strlen(name) + 1);
    return walk->names.size > MAX_MESSAGE_SIZE ? H5_ITER_ERROR : H5_ITER_CONT;
}

/* In order of creation where the group tracks it, else by name, as h5py lists. */
static int compare_members(const void *first, const void *second, void *names)
{
    const struct member *a = first, *b = second;
    if (a->creation_order != b->creation_order)
        return a->creation_order < b->creation_order ? -1 : 1;
    return strcmp((const char *)names + a->name, (const char *)names + b->name);
}

static int put_members(const struct walk *walk, struct buffer *out)
{
    TRY(buffer_status(&walk->members));
    TRY(buffer_status(&walk->names));
    struct member *members = (struct member *)walk->members.data;
    if (walk->count > 1)
        qsort_r(members, walk->count, sizeof *members, compare_members, walk->names.data);
    wire_put(out, walk->count);
    for (size_t i = 0; i < walk->count; i++) {
        wire_put_text(out, walk->names.data + members[i].name);
        wire_put(out, members[i].kind);
        wire_put(out, members[i].address);
    }
    return 0;
}

int links_put_listing(struct source *source, hid_t group, uint64_t most, struct buffer *out)
{
    uint64_t most_possible = source->size / SMALLEST_STORED_LINK;
    struct walk walk = {.most = MIN(most, most_possible)};
    /* Any order but the native one makes libhdf5 load and sort every link before the first. */
    herr_t result = H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, visit_link, &walk);
    int status = result < 0 ? fail_library("the group is damaged") : 0;
    if (walk.count > most_possible)
        status = fail(EIO, "the group is damaged: its list of members never ends");
    wire_put(out, result == 0);
    if (result == 0)
        status = put_members(&walk, out);
    buffer_free(&walk.members);
    buffer_free(&walk.names);
    return status;
}

int answer_list(struct request request)
{
    struct kept *group;
    TRY(source_keep(request.source, request.address, &group));
    return links_put_listing(request.source, group->object, wire_take(request.arguments),
                             request.out);
}

static int put_link_value(hid_t group, const char *name, const H5L_info_t *link, struct buffer *out)
{
    size_t size = link->u.val_size;
    char *value = allocate(size + 2, 1);
    if (!value)
        return -ENOMEM;
    const char *file = nullptr;
    const char *path = value;
    int status = 0;
    if (H5Lget_val(group, name, value, size, H5P_DEFAULT) < 0 ||
        (link->type == H5L_TYPE_EXTERNAL &&
         H5Lunpack_elink_val(value, size, nullptr, &file, &path) < 0))
        status = fail_library("the link is damaged");
    if (file)
        wire_put_text(out, file);
    wire_put_text(out, path);
    free(value);
    return status;
}

uint64_t links_find(struct source *source, uint64_t group, const char *name)
{
    struct kept *kept;
    H5L_info_t link;
    /* libhdf5 would follow the links along a path. */
    if (strchr(name, '/') || source_keep(source, group, &kept) < 0 ||
        H5Lget_info(kept->object, name, &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_HARD)
        return HADDR_UNDEF;
    return address_of(&link);
}

int answer_link(struct request request)
{
    const char *name = wire_take_text(request.arguments);
    struct kept *group;
    TRY(source_keep(request.source, request.address, &group));
    htri_t exists = H5Lexists(group->object, name, H5P_DEFAULT);
    if (exists == 0)
        return fail(ENOENT, "there is no member named \"%s\"", name);
    H5L_info_t link;
    if (exists < 0 || H5Lget_info(group->object, name, &link, H5P_DEFAULT) < 0)
        return fail_library("the group is damaged");
    enum link_kind kind = kind_of(&link);
    wire_put(request.out, kind);
    if (kind == LINK_HARD) {
        request.address = address_of(&link);
        return answer_describe(request);
    }
    return kind == LINK_USER_DEFINED ? 0 : put_link_value(group->object, name, &link, request.out);
}
