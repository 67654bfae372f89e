/* objects.c: opens HDF5 files, and makes objects from a worker's descriptions. */
#include "hdf5/objects.h"

#include "hdf5/ahead.h"
#include "hdf5/element.h"
#include "hdf5/hdf5_source.h"
#include "hdf5/script.h"
#include "hdf5/workers.h"

int objects_new(size_t size, const struct object_ops *ops, enum object_kind kind,
                const struct identity *identity, struct object **out)
{
    TRY(object_new(size, ops, kind, identity->file, out));
    (*out)->address = identity->address;
    (*out)->has_attributes = identity->has_attributes;
    (*out)->is_root = identity->is_root;
    return 0;
}

int objects_settle(struct file *file, int status, struct object **out)
{
    return status == 0 || error_is_transient(status) ? status : object_of_error(file, out);
}

static int take_description(struct file *file, struct wire *in, struct object **out)
{
    TRY(wire_take_outcome(in));
    enum description_kind kind = wire_take_at_most(in, DESCRIBES_TYPE);
    struct identity identity = {.file = file, .address = wire_take(in)};
    identity.has_attributes = wire_take(in);
    identity.is_root = kind == DESCRIBES_GROUP && wire_take(in);
    TRY(wire_status(in));
    if (kind == DESCRIBES_GROUP)
        return group_new(&identity, wire_take(in) ? in : nullptr, out);
    if (kind == DESCRIBES_DATASET)
        return dataset_take(&identity, in, out);
    return committed_take(&identity, in, out);
}

int objects_take(struct file *file, struct wire *description, struct object **out)
{
    return objects_settle(file, take_description(file, description, out), out);
}

static int describe(struct file *file, uint64_t address, struct object **out)
{
    struct call call = call_begin(file, REQUEST_DESCRIBE, address);
    int status = call_run(&call);
    if (status == 0)
        status = take_description(file, &call.reply, out);
    return call_end(&call, status);
}

int objects_open_address(struct file *file, uint64_t address, struct object **out)
{
    return objects_settle(file, describe(file, address, out), out);
}

int hdf5_detect(struct file *file)
{
    static const char signature[8] = {'\x89', 'H', 'D', 'F', '\r', '\n', '\x1a', '\n'};
    int descriptor = file_borrow(file);
    TRY(descriptor);
    int result = 0;
    for (uint64_t offset = 0;
         result == 0 && offset + sizeof signature <= (uint64_t)file->stat.st_size;
         offset = MAX(2 * offset, SMALLEST_USER_BLOCK)) {
        char found[sizeof signature];
        result = file_read_borrowed(descriptor, offset, sizeof found, found);
        if (result == 0)
            result = memcmp(found, signature, sizeof found) == 0;
    }
    return file_return(file, result);
}

int hdf5_open(struct file *file, struct object **root)
{
    struct object *object = nullptr;
    TRY(describe(file, ROOT_ADDRESS, &object));
    if (!object || object->kind != OBJECT_GROUP) {
        object_unref(object);
        return fail(EIO, "the file is damaged: its root is not a group");
    }
    script_note_link(file, ROOT_ADDRESS, span_of(""), object->address);
    *root = object;
    return 0;
}

void hdf5_stop(void)
{
    ahead_stop();
    workers_stop();
    element_forget_all();
}
