/* objects.h: the groups, datasets and links of an HDF5 file, made from a worker's descriptions. */
#pragma once

#include "hdf5/protocol.h"
#include "source/object.h"

/* What every description starts with. */
struct identity {
    struct file *file;
    uint64_t address;
    bool has_attributes;
    bool is_root;
};

/* objects.c. An object that is damaged opens, with `error`. */
int objects_take(struct file *file, struct wire *description, struct object **out);
int objects_open_address(struct file *file, uint64_t address, struct object **out);
/* Turns the failure `status` into such an object, unless it is transient. */
int objects_settle(struct file *file, int status, struct object **out);
int objects_new(size_t size, const struct object_ops *ops, enum object_kind kind,
                const struct identity *identity, struct object **out);

/* attributes.c */
int attributes_read(struct object *object, struct properties *out);
/* True while a reader is asking for those of one dataset after another. */
bool attributes_are_in_demand(const struct file *file);
/* Caches what the reply to a batch ends with. Call it for every batch: demand fades with them. */
int attributes_keep(const struct file *file, struct wire *in);

/* group.c. `listing` is the protocol's, or nullptr. */
int group_new(const struct identity *identity, struct wire *listing, struct object **out);
/* `*hops` is how many more links may be followed. */
int group_open_member(struct object *object, struct span name, unsigned *hops, struct object **out);
/* Has a group of modest size describe its first members into the cache. Ignores other objects. */
int group_prepare_walk(struct object *object);

/* link.c: what the reply to REQUEST_LINK stands for. */
int link_take(struct object *group, struct wire *reply, unsigned *hops, struct object **out);
/* Opens `path` from the root of the HDF5 file that `from` calls `file_name`; nullptr is `from`. */
int link_open_in_file(struct file *from, const char *file_name, const char *path, unsigned *hops,
                      struct object **out);

enum {
    MAX_LINK_HOPS = 64 /* in all, for one name */
};

/* dataset.c */
int dataset_take(const struct identity *identity, struct wire *in, struct object **out);
/* Borrows a dataset's values, with a top-level array type still one element. */
int dataset_elements(struct object *object, struct array **out);

/* committed.c */
int committed_take(const struct identity *identity, struct wire *in, struct object **out);
