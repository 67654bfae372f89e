/* resolve.c: walks a whole path as the kernel would, for the commands that mount nothing. */
#include "tree/node.h"

enum {
    MAX_SYMLINKS = 40
};

struct walk {
    struct node *root; /* borrowed */
    struct node *at;
    char *path; /* owns `rest` */
    char *rest; /* nullptr after the last name */
    int symlinks;
};

static void move_to(struct walk *walk, struct node *node)
{
    node_unref(walk->at);
    walk->at = node;
}

static int splice_target(struct walk *walk, const struct node *link)
{
    if (++walk->symlinks > MAX_SYMLINKS)
        return fail(ELOOP, "too many levels of symbolic links");
    char *path =
        format_text("%s%s%s", link->target, walk->rest ? "/" : "", walk->rest ? walk->rest : "");
    if (!path)
        return -ENOMEM;
    free(walk->path);
    walk->path = walk->rest = path;
    return 0;
}

static int step(struct walk *walk, bool follow)
{
    const char *name = strsep(&walk->rest, "/");
    if (node_type(walk->at) != S_IFDIR)
        return fail(ENOTDIR, "not a directory");
    if (strcmp(name, "") == 0 || strcmp(name, ".") == 0)
        return 0;
    if (strcmp(name, "..") == 0) {
        if (walk->at != walk->root)
            move_to(walk, node_ref(walk->at->parent));
        return 0;
    }
    struct node *next = nullptr;
    int status = node_lookup(walk->at, name, &next);
    if (status == NODE_ABSENT)
        return walk->symlinks ? fail(ENOENT, "no such file or directory: a link leads to %s", name)
                              : fail(ENOENT, "no such file or directory");
    TRY(status);
    if (node_type(next) != S_IFLNK || !(follow || walk->rest)) {
        move_to(walk, next);
        return 0;
    }
    status = splice_target(walk, next);
    node_unref(next);
    return status;
}

int node_resolve(struct node *root, const char *path, bool follow, struct node **out)
{
    char *copy = copy_text(path, strlen(path));
    if (!copy)
        return -ENOMEM;
    struct walk walk = {.root = root, .at = node_ref(root), .path = copy, .rest = copy};
    int status = 0;
    while (walk.rest && status == 0)
        status = step(&walk, follow);
    free(walk.path);
    return node_finish(walk.at, status, out);
}
