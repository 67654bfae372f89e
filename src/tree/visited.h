/* visited.h: tells one object from another, so that walks notice loops and bombs of links. */
#pragma once

#include "base/map.h"
#include "tree/node.h"

/* Equal for two objects only if they are one. */
struct identity {
    uint64_t device, inode, address;
};

/* False if the object has no identity beyond its path. */
bool visited_identify(const struct object *object, struct identity *out);

/* The nearest of `directory` and its ancestors that shows `group`, or nullptr. */
const struct node *visited_find_ancestor(const struct node *directory, const struct object *group);

/* Adds `group` to a set that starts from {}. Returns 1 if it is new, else 0. */
int visited_add(struct map *set, const struct object *group);
void visited_free(struct map *set);
