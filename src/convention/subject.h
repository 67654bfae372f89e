/* subject.h: a stored object together with what a convention makes of it. */
#pragma once

#include "base/map.h"
#include "base/work.h"
#include "convention/frame.h"

enum group_form {
    GROUP_PLAIN,
    GROUP_MATRIX, /* one array */
    GROUP_COLUMN, /* one array, which can be a column of its parent */
    GROUP_FRAME,  /* columns that its convention declares */
};

struct subject {
    struct object object;
    struct object *stored;
    struct subject *root;   /* of its file; owned, unless it is this subject */
    struct subject *parent; /* owned, and only kept by a link */
    int depth;              /* below the root; a link counts as one step from it */
    bool is_linked;         /* reached by a link, so that its own group is unknown */

    /* A dataset is studied as it opens, and a group only when something depends on it. */
    struct once studied;
    struct properties attributes; /* as stored */
    const struct convention *convention;
    const char *meaning;       /* what it is decoded as, or nullptr if it reads as stored */
    struct properties decoded; /* the attributes that were used up, and other findings */
    struct properties facts;   /* further entries of .info */

    /* Of a group. */
    bool has_encoded_members; /* its convention gives meaning to its datasets' attributes */
    enum group_form form;
    atomic_int members_examined;
    struct once probed;
    bool is_netcdf; /* once probed */

    /* Of the root, once studied. */
    bool declares_netcdf, declares_matlab;
    pthread_mutex_t lock;
    struct map dimensions; /* what netcdf_dimensions.c has found */
};

/* Every method is optional. The `recognise` methods return 1 for their own objects, else 0. */
struct convention {
    const char *name;
    /* Sets the group's `form` and `meaning` from its attributes. Reads no values. */
    int (*recognise_group)(struct subject *group);
    /* Replaces the array of its own datasets with what it means. */
    int (*recognise_dataset)(struct subject *dataset, struct subject *parent);
    /* The array of a GROUP_MATRIX or GROUP_COLUMN. */
    int (*group_array)(struct subject *group, struct array **out);
    /* Adds the columns of a GROUP_FRAME, in their order. */
    int (*group_columns)(struct subject *group, struct frame *frame);
};

extern const struct convention anndata_convention, matlab_convention, netcdf_convention,
    pandas_convention, tenx_convention;

/* MATLAB declares itself in the header of the file, and not by an attribute. */
int matlab_detect(struct file *file, bool *is_matlab);

/* nullptr for an object that is as it is stored. */
struct subject *subject_of(struct object *object);
int subject_study(struct subject *subject);
/* A dataset with no array yet, that has the attributes and findings of a studied group. */
int subject_new_group_dataset(struct subject *group, struct subject **out);

/* For the conventions' own use (subject_parts.c). */

bool subject_has_text(const struct subject *subject, const char *attribute, const char *text);
/* Moves those of the named attributes that are there under `decoded`. */
#define subject_use(subject, ...) subject_use_all(subject, (const char *[]){__VA_ARGS__, nullptr})
void subject_use_all(struct subject *subject, const char *const *attributes);
/* Sets what a group is, and returns 1. */
int subject_claim_group(struct subject *group, enum group_form form, const char *meaning);
/* Gives a dataset a new array, and takes over the reference. */
void subject_replace_array(struct subject *dataset, struct array *array, const char *meaning);

/* 1 if the group has this member, 0 if not, or a failure. */
int subject_has_member(struct subject *group, const char *name);
/* The array of the stored dataset at `path`. One that is missing is a broken convention. */
int subject_stored_array(struct subject *group, struct span path, struct array **out);
/* Reads `count` integers, none of them negative, that are all of `array`, which may be nullptr. */
int subject_read_sizes(struct array *array, const char *what, size_t count, uint64_t *out);
/* The value of an attribute, or nullptr. */
struct array *subject_attribute(const struct subject *subject, const char *name);
/* The type that NumPy calls `name`, such as uint8; nullptr unless it is real or boolean. */
struct dtype *subject_named_type(struct span name);
/* A sparse matrix whose parts have SciPy's names. `shape` may be nullptr, which is an error. */
int subject_scipy_matrix(struct subject *group, struct array *shape, int compressed_axis,
                         struct array **out);
