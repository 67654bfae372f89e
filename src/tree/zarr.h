/* zarr.h: DIR/.zarr/, a group as a Zarr version 2 store. */
#pragma once

#include "base/work.h"
#include "tree/documents.h"

int zarr_open(struct node *directory, struct span name, struct node **out);

/* Opens a member of a Zarr group. ENOENT, with the cause, for one that the store leaves out. */
int zarr_open_member(struct node *group, struct span name, struct node **out);

/* The state of the directory of one array. */
struct zarr_array {
    uint64_t chunk[MAX_RANK];
    struct once flattened;
    struct array *flat;
};

/* `name` is the file name of `dataset`. ENOENT, with the cause, if Zarr has no such type. */
int zarr_array_open(struct node *group, struct span name, struct object *dataset,
                    struct node **out);

/* Strings are stored with their lengths, by the codec vlen-utf8, and need no flat type. */
bool zarr_array_holds_strings(const struct node *directory);
/* Borrows the array as its chunks hold it. The first call may read every value. */
int zarr_array_flat(const struct node *directory, struct array **out);

/* Names the axes of an array whose convention does not. The names lie in `arena`.
 */
int zarr_name_axes(const struct node *directory, const struct properties *attributes,
                   struct arena *arena, struct span *names);

/* `node` is the directory of an array or a group, or one of its documents. */
static inline const struct node *zarr_directory_of(const struct node *node)
{
    return node_type(node) == S_IFDIR ? node : node->parent;
}

/* These describe that directory in ASCII, which is all that zarr-python reads. */
document_writer zarr_write_array;      /* .zarray */
document_writer zarr_write_attributes; /* .zattrs */
document_writer zarr_write_group;      /* .zgroup */
document_writer zarr_write_store;      /* .zmetadata */

/* A file that every directory of one kind holds. Lists of them end in a null name. */
struct zarr_document {
    const char *name;
    document_writer *write;
};

int zarr_lookup_document(const struct zarr_document *documents, struct node *directory,
                         struct span name, struct node **out);
int zarr_list_documents(const struct zarr_document *documents, struct listing *out);
