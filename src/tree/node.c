/* node.c: the life, path and status of a node, whatever its kind. */
#include "tree/node.h"

#include <unistd.h>
#include <xxhash.h>

#include "base/work.h"
#include "tree/members.h"
#include "tree/visited.h"

enum {
    /* The kernel's readahead. Buffered readers fetch this much after every seek, so more would
     * make each small read decode chunks that nobody wants. */
    PREFERRED_READ_SIZE = 128 * 1024,
    STAT_BLOCK_SIZE = 512,
    ROOT_INODE = 1
};

/* Positive as a signed number, and neither 0 nor the root's. */
static uint64_t inode_of(const void *data, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, size, seed) >> 1 | 2;
}

uint64_t node_listed_inode(const struct node *directory, struct span name)
{
    return inode_of(name.data, name.size, directory->inode);
}

void node_share_inode(struct node *node, const struct view *view)
{
    struct identity identity;
    if (visited_identify(node->object, &identity))
        node->inode =
            inode_of(&identity, sizeof identity, inode_of(view->name, strlen(view->name), 0));
}

int node_new(const struct node_ops *ops, struct node *parent, struct span name,
             struct object *object, struct node **out)
{
    unsigned depth = parent ? parent->depth + 1 : 0;
    if (ops->type == S_IFDIR && depth > MAX_DEPTH)
        return fail(ENAMETOOLONG, "groups are nested more than %d deep", MAX_DEPTH);
    struct node *node = allocate(1, sizeof *node + name.size + 1);
    if (!node)
        return -ENOMEM;
    node->ops = ops;
    node->parent = parent ? node_ref(parent) : nullptr;
    node->object = object_ref(object);
    node->inode = parent ? node_listed_inode(parent, name) : ROOT_INODE;
    node->depth = depth;
    node->stem_size = name.size;
    memcpy(node->name, name.data, name.size);
    *out = node;
    return 0;
}

int node_finish(struct node *node, int status, struct node **out)
{
    if (status < 0) {
        node_unref(node);
        return status;
    }
    *out = node;
    return 0;
}

struct node *node_ref(struct node *node)
{
    refs_take(&node->refs);
    return node;
}

void node_unref(struct node *node)
{
    while (node && refs_drop(&node->refs)) {
        struct node *parent = node->parent;
        struct buffer *xattrs = node->xattrs;
        if (xattrs)
            buffer_free(xattrs);
        free(xattrs);
        free(node->failure);
        free(node->target);
        content_unref(node->content);
        if (node->ops->destroy)
            node->ops->destroy(node);
        array_unref(node->array);
        members_unref(node->members);
        object_unref(node->object);
        free(node);
        node = parent;
    }
}

int node_lookup(struct node *directory, const char *name, struct node **out)
{
    if (!directory->ops->lookup)
        return fail(ENOTDIR, "not a directory");
    return directory->ops->lookup(directory, span_of(name), out);
}

int node_list(struct node *directory, struct listing *out)
{
    if (!directory->ops->list)
        return fail(ENOTDIR, "not a directory");
    return directory->ops->list(directory, out);
}

mode_t node_type(const struct node *node)
{
    return node->ops->type;
}

const char *node_link_target(const struct node *node)
{
    return node->target;
}

struct file *node_file(const struct node *node)
{
    return node->object->file;
}

bool node_is_volatile(const struct node *node)
{
    return node->is_volatile;
}

bool node_is_current(const struct node *node)
{
    if (node->ops->is_control)
        return true;
    struct file *checked = node_file(node);
    if (!file_is_current(checked))
        return false;
    for (node = node->parent; node; node = node->parent) {
        if (node_file(node) == checked || is_mirrored(node->object))
            continue;
        checked = node_file(node);
        if (!file_is_current(checked))
            return false;
    }
    return true;
}

int node_keep_failure(struct node *node, int status)
{
    if (status >= 0 || error_is_transient(status))
        return status;
    char *cause = copy_text(error_text(), strlen(error_text()));
    if (!cause)
        return -ENOMEM;
    char *none = nullptr;
    if (!atomic_compare_exchange_strong(&node->failure, &none, cause))
        free(cause);
    return 0;
}

int node_content(struct node *node, struct content **out)
{
    if (node_type(node) != S_IFREG)
        return node_type(node) == S_IFDIR ? fail(EISDIR, "is a directory")
                                          : fail(EINVAL, "is a symbolic link");
    const char *failure = node->failure;
    if (failure)
        return fail(EIO, "%s", failure);
    *out = node->content;
    return 0;
}

static void try_measuring(struct content *content)
{
    struct work *patient = work_bind(&(struct work){.is_impatient = true});
    uint64_t size;
    /* A failure is either remembered, or leaves the content unmeasured. */
    (void)content_size(content, &size);
    work_bind(patient);
}

/* A file whose size cannot be found stays unreadable: if its first bytes did read, the placeholder
 * would make it a short file. */
static int find_size(struct node *node, enum measuring measuring, off_t *out)
{
    *out = NODE_UNREADABLE_SIZE;
    if (node->failure)
        return 0;
    if (measuring == MEASURE_SMALL && node->is_small && !content_size_is_quick(node->content))
        try_measuring(node->content);
    if (measuring != MEASURE_ALL && !content_size_is_quick(node->content)) {
        *out = NODE_UNMEASURED_SIZE;
        return 1;
    }
    uint64_t size = 0;
    int status = content_size(node->content, &size);
    if (status == 0)
        *out = (off_t)size;
    return status == -EFBIG ? status : node_keep_failure(node, status);
}

static mode_t permissions(const struct node *node)
{
    mode_t source = node_file(node)->origin->stat.st_mode;
    if (node_type(node) == S_IFLNK)
        return 0777;
    /* The errors and statistics name objects in files that other users may not read. */
    if (node->ops->is_control)
        return node_type(node) == S_IFDIR ? 0555 : node->is_volatile ? 0400 : 0444;
    mode_t readable = source & 0444;
    if (node_type(node) == S_IFREG)
        return readable;
    return S_ISDIR(source) ? source & 0555 : readable | readable >> 2;
}

int node_stat(struct node *node, enum measuring measuring, struct stat *out)
{
    const struct stat *source = &node_file(node)->origin->stat;
    *out = (struct stat){
        .st_ino = node->inode,
        .st_mode = node_type(node) | permissions(node),
        .st_nlink = 1, /* of a directory: tells find that the subdirectories are not counted */
        .st_uid = node->ops->is_control ? getuid() : source->st_uid,
        .st_gid = node->ops->is_control ? getgid() : source->st_gid,
        .st_size = node->target ? (off_t)strlen(node->target) : 0,
        .st_blksize = PREFERRED_READ_SIZE,
        .st_atim = source->st_atim,
        .st_mtim = source->st_mtim,
        .st_ctim = source->st_ctim,
    };
    if (node_type(node) != S_IFREG)
        return 0;
    int status = find_size(node, measuring, &out->st_size);
    /* With fewer blocks, cp and tar would take the file for a sparse one. */
    out->st_blocks = (blkcnt_t)divide_up((uint64_t)out->st_size, STAT_BLOCK_SIZE);
    return status;
}

/* How many bytes of a node's name go into a path; 0 leaves it out. */
typedef size_t name_part(const struct node *node);

static void append_path(const struct node *node, name_part *part, struct buffer *out)
{
    size_t size = 0;
    for (const struct node *at = node; at->parent; at = at->parent)
        size += part(at) ? part(at) + 1 : 0;
    if (size == 0) {
        buffer_append_byte(out, '/');
        return;
    }
    char *start = buffer_reserve(out, size);
    if (!start)
        return;
    out->size += size;
    for (const struct node *at = node; at->parent; at = at->parent) {
        size_t used = part(at);
        if (used == 0)
            continue;
        size -= used + 1;
        start[size] = '/';
        memcpy(start + size + 1, at->name, used);
    }
}

static size_t member_name(const struct node *node)
{
    return node->stem_size;
}

/* All the keys of a directory count as one dataset. */
static size_t dataset_name(const struct node *node)
{
    return node->parent->object->naming == NAMING_PLAIN ? node->stem_size : 0;
}

void node_append_member_path(const struct node *node, struct buffer *out)
{
    append_path(node, member_name, out);
}

void node_append_dataset_path(const struct node *node, struct buffer *out)
{
    append_path(node, dataset_name, out);
}
