/* visited.c: objects' identities, and sets of them. */
#include "tree/visited.h"

struct visit {
    struct map_link link;
    struct identity identity;
};

bool visited_identify(const struct object *object, struct identity *out)
{
    const struct stat *file = &object->file->stat;
    *out = (struct identity){file->st_dev, file->st_ino, object->address};
    return object->address != 0 || is_mirrored(object);
}

const struct node *visited_find_ancestor(const struct node *directory, const struct object *group)
{
    struct identity wanted;
    if (!visited_identify(group, &wanted))
        return nullptr;
    for (const struct node *at = directory; at; at = at->parent) {
        struct identity identity;
        /* A mirrored file's root has no address, since the file is not opened to list it. */
        bool is_same = visited_identify(at->object, &identity)
                           ? identity.address == wanted.address
                           : at->object->is_root && group->is_root;
        if (is_same && identity.device == wanted.device && identity.inode == wanted.inode)
            return at;
    }
    return nullptr;
}

static struct visit *visit_of(struct map_link *link)
{
    return CONTAINER_OF(link, struct visit, link);
}

int visited_add(struct map *set, const struct object *group)
{
    struct identity identity;
    if (!visited_identify(group, &identity))
        return 1;
    uint64_t hash = map_hash(&identity, sizeof identity, 0);
    for (struct map_link *link = map_first(set, hash); link; link = map_next(link))
        if (memcmp(&visit_of(link)->identity, &identity, sizeof identity) == 0)
            return 0;
    struct visit *visit = allocate(1, sizeof *visit);
    if (!visit)
        return -ENOMEM;
    visit->identity = identity;
    map_insert(set, &visit->link, hash);
    return 1;
}

static void free_visit(struct map_link *link)
{
    free(visit_of(link));
}

void visited_free(struct map *set)
{
    map_clear(set, free_visit);
}
