/* dataset.h: the regular files that show a dataset. */
#pragma once

#include "tree/name.h"
#include "tree/node.h"

/* A file name, taken apart. */
struct dataset_name {
    struct span whole;
    struct suffix suffix; /* its stem is the member's name alone */
    struct span clauses;  /* after the first @; without data if there are none */
    const char *used;     /* the clause that has already picked a group's columns, or nullptr */
};

/* `object` is a dataset, or a file under its bare name. One that cannot be read still opens. */
int dataset_open(struct node *directory, const struct dataset_name *name, struct object *object,
                 struct node **out);

/* 1 if `array`, which is `object`'s or a part of it, can be shown in `view`; 0 if not. */
int dataset_has_view(const struct object *object, struct array *array, const struct view *view);

/* The view of a bare name. */
const struct view *dataset_bare_view(void);
