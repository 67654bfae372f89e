/* attributes.c: an object's attributes, each of which can fail alone. */
#include "array/basic.h"
#include "array/cache.h"
#include "hdf5/call.h"
#include "hdf5/objects.h"
#include "hdf5/unpack.h"

#define CACHE_INDEX UINT64_MAX

enum {
    DEMAND_LASTS = 16 /* batches, which is more than are fetched ahead of one reader */
};

/* The latest request for a dataset's attributes. A torn pair only misjudges one batch. */
static _Atomic uint64_t demanded_serial;
static _Atomic uint64_t batches_since_demand;

/* `*out` stays nullptr for a null dataspace. */
static int take_value(struct wire *in, struct array **out)
{
    TRY(wire_take_outcome(in));
    struct contents contents;
    int status = element_take_contents(in, &contents);
    struct span values = wire_take_span(in);
    TRY(status);
    struct array *folded = nullptr;
    if (!contents.is_null)
        status =
            unpack_array(values, contents.element->type, contents.rank, contents.shape, &folded);
    if (folded)
        status = array_unfold(folded, out);
    array_unref(folded);
    element_unref(contents.element);
    return status;
}

/* `status` is that of the request, which `in` answers if it succeeded. */
static int add_attribute(const char *name, int status, struct wire *in, struct properties *out)
{
    struct array *value = nullptr;
    if (status == 0)
        status = take_value(in, &value);
    if (error_is_transient(status))
        return status;
    if (status < 0)
        properties_add_error(out, name, error_text());
    else
        properties_add(out, name, value);
    array_unref(value);
    return 0;
}

static int add_alone(struct object *object, const char *name, struct properties *out)
{
    struct call call = call_begin(object->file, REQUEST_ATTRIBUTE, object->address);
    wire_put_text(&call.arguments, name);
    int status = call_run(&call);
    return call_end(&call, add_attribute(name, status, &call.reply, out));
}

static int add_each(struct object *object, bool are_together, struct wire *in,
                    struct properties *out)
{
    while (wire_left(in) > 0) {
        const char *name = wire_take_text(in);
        TRY(wire_status(in));
        TRY(are_together ? add_attribute(name, 0, in, out) : add_alone(object, name, out));
    }
    return 0;
}

static int add_all(struct object *object, bool are_together, struct properties *out)
{
    struct call call = call_begin(object->file, REQUEST_ATTRIBUTES, object->address);
    wire_put(&call.arguments, are_together);
    int status = call_run(&call);
    if (call.broke_worker && are_together)
        return call_end(&call, add_all(object, false, out));
    if (status == 0)
        status = add_each(object, are_together, &call.reply, out);
    return call_end(&call, status);
}

static struct cache_key key_of(const struct file *file, uint64_t address)
{
    return (struct cache_key){file->serial, address, CACHE_INDEX};
}

int attributes_read(struct object *object, struct properties *out)
{
    if (!object->has_attributes)
        return properties_status(out);
    if (object->kind == OBJECT_DATASET) {
        demanded_serial = object->file->serial;
        batches_since_demand = 0;
    }
    struct cache_entry *kept = cache_find(key_of(object->file, object->address));
    struct wire in = wire_of(kept ? (struct span){kept->data, kept->size} : span_of(""));
    int status = kept ? add_each(object, true, &in, out) : add_all(object, true, out);
    cache_release(kept);
    TRY(status);
    return properties_status(out);
}

bool attributes_are_in_demand(const struct file *file)
{
    return demanded_serial == file->serial && batches_since_demand < DEMAND_LASTS;
}

int attributes_keep(const struct file *file, struct wire *in)
{
    batches_since_demand++;
    while (wire_left(in) > 0) {
        uint64_t address = wire_take(in);
        struct span results = wire_take_span(in);
        TRY(wire_status(in));
        TRY(cache_put(key_of(file, address), results.data, results.size));
    }
    return 0;
}
