/* describe.c: says what the object at an address is. */
#include "hdf5/worker/lookalikes.h"
#include "hdf5/worker/report.h"
#include "hdf5/worker/requests.h"

enum {
    SMALL_GROUP = 32 /* its listing comes with its description, which saves a round trip */
};

static void put_small_listing(struct source *source, hid_t group, struct buffer *out)
{
    size_t mark = out->size;
    /* Damage is reported when the listing is asked for; a member may still open by name. */
    if (links_put_listing(source, group, SMALL_GROUP, out) < 0) {
        out->size = mark;
        wire_put(out, false);
    }
}

static int put_object(struct source *source, hid_t object, bool is_root, struct buffer *out)
{
    H5O_info_t facts;
    bool may_have_attributes = true;
    if (H5Oget_info2(object, &facts, H5O_INFO_BASIC | H5O_INFO_NUM_ATTRS) >= 0)
        may_have_attributes = facts.num_attrs > 0;
    else if (H5Oget_info2(object, &facts, H5O_INFO_BASIC) < 0)
        return fail_library("the object is damaged");
    static const enum description_kind kinds[] = {[H5O_TYPE_GROUP] = DESCRIBES_GROUP,
                                                  [H5O_TYPE_DATASET] = DESCRIBES_DATASET,
                                                  [H5O_TYPE_NAMED_DATATYPE] = DESCRIBES_TYPE};
    if ((size_t)facts.type >= COUNT_OF(kinds))
        return fail(EIO, "it is neither a group, a dataset nor a datatype");
    wire_put(out, kinds[facts.type]);
    wire_put(out, facts.addr);
    wire_put(out, may_have_attributes);
    if (facts.type == H5O_TYPE_GROUP) {
        if (is_root)
            source->root_address = facts.addr;
        wire_put(out, facts.addr == source_root_address(source));
        put_small_listing(source, object, out);
    } else if (facts.type == H5O_TYPE_DATASET) {
        storage_put_dataset(source, object, out);
    } else {
        struct type *type;
        TRY(type_translate(object, out, &type));
        type_free(type);
    }
    return 0;
}

/* `object` is invalid if it could not be opened, for the latest cause. */
static int describe(struct source *source, hid_t object, bool is_root, struct buffer *out)
{
    size_t mark = wire_begin_outcome(out);
    wire_settle_outcome(out, mark, object < 0 ? -EIO : put_object(source, object, is_root, out));
    report_step();
    return buffer_status(out);
}

/* Questions about an object tend to follow, so it stays open. */
int answer_describe(struct request request)
{
    bool is_root = request.address == ROOT_ADDRESS;
    struct kept *kept;
    if (source_keep(request.source, request.address, &kept) < 0)
        return describe(request.source, H5I_INVALID_HID, is_root, request.out);
    int status = describe(request.source, kept->object, is_root, request.out);
    /* From now on the root is asked for by its address. */
    if (is_root)
        kept->address = request.source->root_address;
    return status;
}

/* `attributes` is nullptr unless they are wanted. */
static int describe_member(struct source *source, uint64_t address, struct lookalikes *lookalikes,
                           struct buffer *out, struct buffer *attributes)
{
    struct header header;
    header_read(source, address, &header);
    bool is_known = lookalikes_describe(lookalikes, &header, out);
    hid_t object = H5I_INVALID_HID;
    if (!is_known || attributes)
        (void)source_open_object(source, address, H5P_DEFAULT, &object);
    if (!is_known && describe(source, object, false, out) == 0)
        lookalikes_learn(lookalikes, &header, buffer_span(out));
    if (attributes && object >= 0)
        attributes_put_if_small(source, address, object, attributes);
    source_close_object(object);
    return buffer_status(out);
}

int answer_batch(struct request request)
{
    bool wants_attributes = wire_take(request.arguments);
    size_t room = wire_take(request.arguments);
    size_t count = wire_take_count(request.arguments);
    struct buffer description = {}, attributes = {};
    struct lookalikes lookalikes = {};
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        uint64_t address = wire_take(request.arguments);
        /* Each one to come needs at least the byte that says that it is left out. */
        size_t reserved = request.out->size + (count - i) + WIRE_NUMBER_ROOM;
        description.size = 0;
        if (address != ROOT_ADDRESS && reserved < room)
            status = describe_member(request.source, address, &lookalikes, &description,
                                     wants_attributes ? &attributes : nullptr);
        if (reserved + description.size > room)
            description.size = 0;
        wire_put_span(request.out, buffer_span(&description));
    }
    if (attributes.data && buffer_status(&attributes) == 0)
        buffer_append(request.out, attributes.data, attributes.size);
    lookalikes_free(&lookalikes);
    buffer_free(&description);
    buffer_free(&attributes);
    return status;
}
