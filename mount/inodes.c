/* inodes.c: the node ids that the kernel knows, one for each path. */
#include "base/clock.h"
#include "base/stats.h"
#include "base/tally.h"
#include "mount/inode_table.h"

#define FOR_EVER 1e9

enum {
    /* A source that changes under a lookup is tried again, in its new version. */
    LOOKUP_ATTEMPTS = 3
};

static struct inode *inode_new(struct inodes *inodes, struct inode *parent, const char *name,
                               struct node *node)
{
    size_t size = strlen(name) + 1;
    struct inode *inode = allocate(1, sizeof *inode + size);
    if (!inode)
        return nullptr;
    memcpy(inode->name, name, size);
    inode->parent = parent;
    inode->node = node_ref(node);
    inode->is_directory = node_type(node) == S_IFDIR;
    if (parent)
        parent->holds++;
    inode->list = &inodes->dismissed;
    TAILQ_INSERT_TAIL(inode->list, inode, by_use);
    stats_add(COUNT_NODES, 1);
    return inode;
}

static void inode_free(struct inode *inode)
{
    node_unref(inode->node);
    tally_unref(inode->tally);
    free(inode);
    stats_add(COUNT_NODES, -1);
}

int inodes_new(const struct settings *settings, struct node *root, struct inodes **out)
{
    struct inodes *inodes = allocate(1, sizeof *inodes);
    if (inodes) {
        pthread_mutex_init(&inodes->lock, nullptr);
        inodes->settings = settings;
        pthread_cond_init(&inodes->watcher_woken, nullptr);
        TAILQ_INIT(&inodes->leases);
        TAILQ_INIT(&inodes->kept);
        TAILQ_INIT(&inodes->dismissed);
        TAILQ_INIT(&inodes->waiting);
        inodes->root = inode_new(inodes, nullptr, "", root);
    }
    node_unref(root);
    if (!inodes || !inodes->root) {
        free(inodes);
        return -ENOMEM;
    }
    inodes->root->holds = UINT64_MAX / 2;
    *out = inodes;
    return 0;
}

void inodes_free(struct inodes *inodes)
{
    if (!inodes)
        return;
    TAILQ_CONCAT(&inodes->kept, &inodes->dismissed, by_use);
    TAILQ_CONCAT(&inodes->kept, &inodes->waiting, by_use);
    for (struct inode *inode = TAILQ_FIRST(&inodes->kept), *next; inode; inode = next) {
        next = TAILQ_NEXT(inode, by_use);
        inode_free(inode);
    }
    map_clear(&inodes->by_name, nullptr);
    free(inodes);
}

struct inode *inodes_get(struct inodes *inodes, fuse_ino_t id)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): an id is the inode's address. */
    return id == FUSE_ROOT_ID ? inodes->root : (struct inode *)id;
}

static uint64_t hash_of(const struct inode *parent, const char *name)
{
    return map_hash(name, strlen(name), (uintptr_t)parent);
}

/* From here to inodes_forget, functions are called with the lock held. */

static struct inode *find(struct inodes *inodes, const struct inode *parent, const char *name)
{
    for (struct map_link *link = map_first(&inodes->by_name, hash_of(parent, name)); link;
         link = map_next(link)) {
        struct inode *inode = CONTAINER_OF(link, struct inode, link);
        if (inode->parent == parent && strcmp(inode->name, name) == 0)
            return inode;
    }
    return nullptr;
}

void inodes_unname(struct inodes *inodes, struct inode *inode)
{
    if (inode->is_named)
        map_remove(&inodes->by_name, &inode->link);
    inode->is_named = false;
}

/* `node` is what a lookup of the name has just given, and `current` the node that the name had
 * before, if that is up to date. Leaves in `*replaced` a reference for the caller to drop. */
static struct inode *bind_name(struct inodes *inodes, struct inode *parent, const char *name,
                               struct node *node, const struct node *current,
                               struct node **replaced)
{
    struct inode *inode = find(inodes, parent, name);
    /* A change elsewhere in a mirrored directory, or another thread was quicker. */
    if (inode && current && inode->node == current && node_type(current) == node_type(node) &&
        node_file(current) == node_file(node))
        return inode;
    if (inode && inode->is_directory && node_type(node) == S_IFDIR) {
        *replaced = inode->node;
        inode->node = node_ref(node);
        return inode;
    }
    if (inode)
        inodes_unname(inodes, inode);
    inode = inode_new(inodes, parent, name, node);
    if (inode && !node_is_volatile(node)) {
        map_insert(&inodes->by_name, &inode->link, hash_of(parent, name));
        inode->is_named = true;
    }
    return inode;
}

void inodes_forget(struct inodes *inodes, fuse_ino_t id, uint64_t lookups)
{
    for (struct inode *inode = inodes_get(inodes, id), *parent; inode;
         inode = parent, lookups = 1) {
        pthread_mutex_lock(&inodes->lock);
        bool is_unused = (inode->holds -= lookups) == 0;
        if (is_unused) {
            inodes_unname(inodes, inode);
            watcher_let_go(inodes, inode);
            TAILQ_REMOVE(&inodes->dismissed, inode, by_use);
        }
        pthread_mutex_unlock(&inodes->lock);
        if (!is_unused)
            return;
        parent = inode->parent;
        inode_free(inode);
    }
}

struct node *inodes_node(struct inodes *inodes, struct inode *inode)
{
    pthread_mutex_lock(&inodes->lock);
    struct node *node = inode->node ? node_ref(inode->node) : nullptr;
    watcher_note_use(inodes, inode);
    pthread_mutex_unlock(&inodes->lock);
    return node;
}

static int reopen_directory(struct inodes *inodes, struct inode *inode, struct node **out)
{
    if (!inode->parent)
        return tree_open(inodes->settings, out);
    struct node *parent;
    TRY(inodes_current_node(inodes, inode->parent, &parent));
    int status = node_lookup(parent, inode->name, out);
    node_unref(parent);
    TRY(status);
    if (status == 0 && node_type(*out) == S_IFDIR)
        return 0;
    if (status == 0)
        node_unref(*out);
    return fail(ENOENT, "the source has changed, and no longer has this directory");
}

int inodes_current_node(struct inodes *inodes, struct inode *inode, struct node **out)
{
    pthread_mutex_lock(&inodes->lock);
    *out = inode->node ? node_ref(inode->node) : nullptr;
    pthread_mutex_unlock(&inodes->lock);
    if (*out && (!inode->is_directory || node_is_current(*out)))
        return 0;
    node_unref(*out);
    int status = reopen_directory(inodes, inode, out);
    if (status < 0) {
        *out = nullptr;
        return status;
    }
    pthread_mutex_lock(&inodes->lock);
    struct node *previous = inode->node;
    inode->node = node_ref(*out);
    watcher_note_use(inodes, inode);
    pthread_mutex_unlock(&inodes->lock);
    node_unref(previous);
    return 0;
}

const struct settings *inodes_settings(const struct inodes *inodes)
{
    return inodes->settings;
}

void inode_append_path(const struct inode *inode, struct buffer *out)
{
    if (!inode->parent)
        return;
    inode_append_path(inode->parent, out);
    buffer_printf(out, "/%s", inode->name);
}

bool inode_shows_placeholder(const struct inode *inode)
{
    return inode->shows_placeholder;
}

double inode_note_attributes(struct inode *inode, const struct node *node, int stat_result)
{
    inode->shows_placeholder = stat_result > 0;
    if (stat_result != 0)
        return 0;
    return node_type(node) == S_IFDIR ? NAME_TIMEOUT : FOR_EVER;
}

/* One lookup under way. It holds a reference to each node. */
struct lookup {
    struct inode *parent;
    const char *name;
    enum measuring measuring;
    struct node *directory; /* the parent's */
    struct node *current;   /* what the name had before, if that is up to date */
    struct node *found;
};

static int open_directory(struct inodes *inodes, struct lookup *lookup)
{
    if (lookup->parent == inodes->root) {
        lookup->directory = inodes_node(inodes, inodes->root);
        if (!node_lookup_needs_source(lookup->directory, lookup->name))
            return 0;
        node_unref(lookup->directory);
    }
    return inodes_current_node(inodes, lookup->parent, &lookup->directory);
}

static int open_name(struct inodes *inodes, struct lookup *lookup)
{
    pthread_mutex_lock(&inodes->lock);
    const struct inode *known = find(inodes, lookup->parent, lookup->name);
    struct node *node = known && known->node ? node_ref(known->node) : nullptr;
    bool has_same_parent = known && known->parent_version == node_file(lookup->directory)->serial;
    pthread_mutex_unlock(&inodes->lock);
    if (node && node_is_current(node))
        lookup->current = node;
    else
        node_unref(node);
    if (lookup->current && has_same_parent) {
        lookup->found = node_ref(lookup->current);
        return 0;
    }
    int status = node_lookup(lookup->directory, lookup->name, &node);
    lookup->found = status == 0 ? node : nullptr;
    return status;
}

static int count_lookup(struct inodes *inodes, const struct lookup *lookup,
                        struct fuse_entry_param *entry)
{
    const struct file *above = node_file(lookup->directory);
    struct node *replaced = nullptr, *node = nullptr;
    pthread_mutex_lock(&inodes->lock);
    struct inode *inode =
        bind_name(inodes, lookup->parent, lookup->name, lookup->found, lookup->current, &replaced);
    if (inode) {
        node = node_ref(inode->node);
        inode->holds++;
        inode->parent_version = above->serial;
        if (inode->list != &inodes->kept)
            inode->is_source = node_file(node) != above;
        watcher_note_use(inodes, inode);
        *entry = (struct fuse_entry_param){.ino = inode_id(inode)};
        if (inode->is_named)
            entry->entry_timeout = watcher_lease(inodes, inode) ? FOR_EVER : NAME_TIMEOUT;
    }
    pthread_mutex_unlock(&inodes->lock);
    node_unref(replaced);
    if (!inode)
        return -ENOMEM;

    int status = node_stat(node, lookup->measuring, &entry->attr);
    entry->attr_timeout = inode_note_attributes(inode, node, status);
    node_unref(node);
    if (status < 0)
        inodes_forget(inodes, entry->ino, 1);
    return MIN(status, 0);
}

int inodes_lookup(struct inodes *inodes, struct inode *parent, const char *name,
                  enum measuring measuring, struct fuse_entry_param *entry)
{
    int status = -ESTALE;
    parent->searches++;
    for (int attempt = 0; status == -ESTALE && attempt < LOOKUP_ATTEMPTS; attempt++) {
        struct lookup lookup = {.parent = parent, .name = name, .measuring = measuring};
        status = open_directory(inodes, &lookup);
        if (status == 0)
            status = open_name(inodes, &lookup);
        if (status == 0)
            status = count_lookup(inodes, &lookup, entry);
        node_unref(lookup.found);
        node_unref(lookup.current);
        node_unref(lookup.directory);
    }
    parent->searched_at = clock_now();
    parent->searches--;
    return status;
}

bool inodes_entry_holds(struct inodes *inodes, const struct fuse_entry_param *entry)
{
    const struct inode *inode = inodes_get(inodes, entry->ino);
    pthread_mutex_lock(&inodes->lock);
    bool is_live = inode->is_leased && inode->is_named && inode->list == &inodes->kept;
    pthread_mutex_unlock(&inodes->lock);
    return is_live && entry->attr_timeout == FOR_EVER;
}

void inode_count_lookup_asked(struct inode *inode)
{
    inode->lookups_asked++;
}

uint64_t inode_lookups_asked(const struct inode *inode)
{
    return inode->lookups_asked;
}

struct tally *inode_tally(struct inode *inode, const struct node *node)
{
    if (!inode->tally && node_type(node) == S_IFREG && !node_is_volatile(node)) {
        struct buffer path = {};
        node_append_dataset_path(node, &path);
        struct tally *tally = buffer_text(&path) ? tally_open(path.data) : nullptr;
        struct tally *none = nullptr;
        if (!atomic_compare_exchange_strong(&inode->tally, &none, tally))
            tally_unref(tally);
        buffer_free(&path);
    }
    return inode->tally;
}
