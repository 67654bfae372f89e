/* attributes.c: reads an object's attributes, each of which can fail alone. */
#include "hdf5/worker/report.h"
#include "hdf5/worker/requests.h"
#include "hdf5/worker/values.h"

#define SMALL_ATTRIBUTES (2 * KIB)

enum {
    FEW_ATTRIBUTES = 16
};

struct walk {
    struct request request;
    bool wants_values;
    size_t most_bytes;
};

static int put_value(struct source *source, hid_t attribute, struct buffer *out)
{
    hid_t space = H5Aget_space(attribute);
    hid_t stored_type = H5Aget_type(attribute);
    struct type *type = nullptr;
    struct buffer values = {};
    uint64_t count;
    int status = values_put_contents(space, stored_type, out, &type, &count);
    if (status == 0)
        status = values_of_attribute(source, attribute, type, count, &values);
    if (status == 0)
        status = buffer_status(&values);
    wire_put_span(out, buffer_span(&values));
    buffer_free(&values);
    type_free(type);
    library_release(stored_type);
    library_release(space);
    return status;
}

static void put_attribute(struct request request, hid_t object, const char *name)
{
    size_t mark = wire_begin_outcome(request.out);
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    int status = attribute < 0 ? fail_library("the attribute is damaged")
                               : put_value(request.source, attribute, request.out);
    wire_settle_outcome(request.out, mark, status);
    library_release(attribute);
}

static herr_t visit_attribute(hid_t object, const char *name, const H5A_info_t *, void *context)
{
    struct walk *walk = context;
    report_step();
    wire_put_text(walk->request.out, name);
    if (walk->wants_values)
        put_attribute(walk->request, object, name);
    return walk->request.out->size > walk->most_bytes ? H5_ITER_STOP : H5_ITER_CONT;
}

/* In order of creation where the object tracks it, else by name, as h5py lists. */
static H5_index_t order_of(hid_t object)
{
    H5O_info_t facts;
    bool is_tracked = H5Oget_info2(object, &facts, H5O_INFO_HDR) >= 0 &&
                      (facts.hdr.flags & H5O_HDR_ATTR_CRT_ORDER_TRACKED);
    return is_tracked ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME;
}

int answer_attributes(struct request request)
{
    struct walk walk = {request, wire_take(request.arguments), MAX_MESSAGE_SIZE};
    struct kept *kept;
    TRY(source_keep(request.source, request.address, &kept));
    hid_t object = kept->object;
    if (H5Aiterate2(object, order_of(object), H5_ITER_INC, nullptr, visit_attribute, &walk) < 0)
        return fail_library("its attributes are damaged, or too new for this libhdf5");
    return 0;
}

void attributes_put_if_small(struct source *source, uint64_t address, hid_t object,
                             struct buffer *out)
{
    struct buffer found = {};
    struct walk walk = {{source, address, nullptr, &found}, true, SMALL_ATTRIBUTES};
    H5O_info_t facts;
    if (H5Oget_info2(object, &facts, H5O_INFO_NUM_ATTRS) >= 0 && facts.num_attrs > 0 &&
        facts.num_attrs <= FEW_ATTRIBUTES &&
        H5Aiterate2(object, order_of(object), H5_ITER_INC, nullptr, visit_attribute, &walk) == 0 &&
        buffer_status(&found) == 0) {
        wire_put(out, address);
        wire_put_span(out, buffer_span(&found));
    }
    buffer_free(&found);
}

int answer_attribute(struct request request)
{
    struct kept *kept;
    TRY(source_keep(request.source, request.address, &kept));
    put_attribute(request, kept->object, wire_take_text(request.arguments));
    return 0;
}
