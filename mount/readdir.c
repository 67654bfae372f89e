/* readdir.c: an open directory, which lists one version of its source from start to end. */
#include "mount/operations.h"
#include "mount/request.h"
#include "mount/watcher.h"

enum {
    DOT_NAMES = 2 /* the first entries */
};

struct directory {
    LIST_ENTRY(directory) in_open;
    pthread_mutex_t lock; /* held past a reply, while the next page is prepared */
    struct node *node;    /* nullptr until it is first read */
    struct listing listing;
    /* With either, each entry is looked up, and not just those of the first page. That spares a
     * request later, which costs several times as much. */
    bool has_lasting_names, is_examined;
    uint64_t examined_past; /* this many lookups asked, by the time of the next page */
    struct buffer prepared; /* of fuse_entry_param: each lookup with an id is ours to forget */
    size_t first_prepared;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, directory) open_directories;

static struct directory *directory_of(const struct fuse_file_info *info)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is the directory's address. */
    return (struct directory *)info->fh;
}

static void unload(struct directory *directory)
{
    listing_free(&directory->listing);
    node_unref(directory->node);
    directory->node = nullptr;
}

static size_t entry_count(const struct directory *directory)
{
    return DOT_NAMES + listing_count(&directory->listing);
}

/* nullptr if that entry is not among them. */
static struct fuse_entry_param *prepared_at(const struct directory *directory, size_t index)
{
    struct fuse_entry_param *entries = (struct fuse_entry_param *)directory->prepared.data;
    index -= directory->first_prepared;
    return index < directory->prepared.size / sizeof *entries ? &entries[index] : nullptr;
}

static void forget_prepared(struct inodes *inodes, struct directory *directory)
{
    const struct fuse_entry_param *entry;
    for (size_t i = directory->first_prepared; (entry = prepared_at(directory, i)); i++)
        if (entry->ino)
            inodes_forget(inodes, entry->ino, 1);
    buffer_free(&directory->prepared);
}

static void directory_free(struct inodes *inodes, struct directory *directory)
{
    pthread_mutex_lock(&directory->lock);
    forget_prepared(inodes, directory);
    pthread_mutex_unlock(&directory->lock);
    pthread_mutex_lock(&lock);
    LIST_REMOVE(directory, in_open);
    pthread_mutex_unlock(&lock);
    unload(directory);
    free(directory);
}

void readdir_open(fuse_req_t fuse, fuse_ino_t, struct fuse_file_info *info)
{
    struct directory *directory = allocate(1, sizeof *directory);
    if (!directory) {
        fuse_reply_err(fuse, ENOMEM);
        return;
    }
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&open_directories, directory, in_open);
    pthread_mutex_unlock(&lock);
    pthread_mutex_init(&directory->lock, nullptr);
    info->fh = (uintptr_t)directory;
    struct inodes *inodes = fuse_req_userdata(fuse);
    if (fuse_reply_open(fuse, info) != 0)
        directory_free(inodes, directory);
}

void readdir_release(fuse_req_t fuse, fuse_ino_t, struct fuse_file_info *info)
{
    directory_free(fuse_req_userdata(fuse), directory_of(info));
    fuse_reply_err(fuse, 0);
}

void readdir_release_all(void *inodes)
{
    for (struct directory *directory = LIST_FIRST(&open_directories), *next; directory;
         directory = next) {
        next = LIST_NEXT(directory, in_open);
        directory_free(inodes, directory);
    }
}

static int load(struct request *request, struct directory *directory)
{
    forget_prepared(request->inodes, directory);
    unload(directory);
    TRY(inodes_current_node(request->inodes, request->inode, &directory->node));
    int status = node_list(directory->node, &directory->listing);
    if (status < 0)
        unload(directory);
    directory->is_examined = false;
    directory->has_lasting_names =
        status == 0 && watcher_has_leases_for(request->inodes, directory->node,
                                              listing_count(&directory->listing));
    return status;
}

/* Sets the inode number and the type, where that is known. */
static const char *entry_at(const struct directory *directory, size_t index,
                            struct stat *attributes)
{
    static const mode_t types[] = {[OBJECT_GROUP] = S_IFDIR,
                                   [OBJECT_DATASET] = S_IFREG,
                                   [OBJECT_LINK] = S_IFLNK,
                                   [OBJECT_FILE] = S_IFREG};
    struct member member = {span_of(index == 0 ? "." : ".."), OBJECT_GROUP};
    if (index >= DOT_NAMES)
        member = *listing_at(&directory->listing, index - DOT_NAMES);
    attributes->st_ino = node_listed_inode(directory->node, member.name);
    attributes->st_mode = types[member.kind];
    return member.name.data;
}

/* Leaves `entry` alone after a failure, and the kernel's own lookup will tell the cause. */
static void look_up(const struct request *request, const struct directory *directory, size_t index,
                    const char *name, struct fuse_entry_param *entry)
{
    struct fuse_entry_param found, *prepared = prepared_at(directory, index);
    if (prepared && prepared->ino && inodes_entry_holds(request->inodes, prepared)) {
        *entry = *prepared;
        prepared->ino = 0;
    } else if (index >= DOT_NAMES && work_check() == 0 &&
               inodes_lookup(request->inodes, request->inode, name, MEASURE_NONE, &found) == 0) {
        *entry = found;
    }
}

static bool looks_all_up(const struct directory *directory)
{
    return directory->has_lasting_names || directory->is_examined;
}

/* Returns the bytes of `page` that were filled, and moves `*next` past their entries. */
static size_t fill_page(const struct request *request, struct directory *directory, size_t *next,
                        char *page, size_t size)
{
    bool with_lookups = *next == 0 || looks_all_up(directory);
    size_t used = 0, first = *next, lasting = 0;
    for (; *next < entry_count(directory); ++*next) {
        struct fuse_entry_param entry = {};
        const char *name = entry_at(directory, *next, &entry.attr);
        size_t needed = fuse_add_direntry_plus(request->fuse, nullptr, 0, name, nullptr, 0);
        if (needed > size - used)
            break;
        if (with_lookups)
            look_up(request, directory, *next, name, &entry);
        lasting += entry.entry_timeout > NAME_TIMEOUT;
        used += fuse_add_direntry_plus(request->fuse, page + used, needed, name, &entry,
                                       (off_t)*next + 1);
    }
    size_t count = *next - first;
    /* Those of subdirectories and of other files' objects do not last. */
    directory->has_lasting_names &= lasting >= count / 2;
    directory->examined_past = inode_lookups_asked(request->inode) + count / 8;
    return used;
}

/* Opens the entries [first, end) while the kernel and the caller take in those before. */
static void prepare_entries(const struct request *request, struct directory *directory,
                            size_t first, size_t end)
{
    directory->first_prepared = first;
    for (size_t i = first; i < MIN(end, entry_count(directory)); i++) {
        struct fuse_entry_param entry = {};
        if (!buffer_reserve(&directory->prepared, sizeof entry))
            break;
        look_up(request, directory, i, entry_at(directory, i, &entry.attr), &entry);
        buffer_append(&directory->prepared, &entry, sizeof entry);
    }
}

/* Brings what was kept from the page before up to date. */
static void resume(const struct request *request, struct directory *directory)
{
    if (!node_is_current(directory->node))
        forget_prepared(request->inodes, directory);
    directory->is_examined |= inode_lookups_asked(request->inode) > directory->examined_past;
}

void readdir_read(fuse_req_t fuse, fuse_ino_t id, size_t size, off_t offset,
                  struct fuse_file_info *info)
{
    struct directory *directory = directory_of(info);
    struct request request;
    request_begin(&request, fuse, id, OPERATION_READDIR);
    pthread_mutex_lock(&directory->lock);
    char *page = allocate_uninitialised(size, 1);
    int status = page ? 0 : -ENOMEM;
    if (status == 0 && (offset == 0 || !directory->node))
        status = load(&request, directory);
    else if (status == 0)
        resume(&request, directory);
    size_t next = (size_t)offset;
    size_t used = status == 0 ? fill_page(&request, directory, &next, page, size) : 0;
    forget_prepared(request.inodes, directory);
    bool prepares = status == 0 && looks_all_up(directory) && work_check() == 0;
    /* The kernel keeps the directory's inode until it is released, which waits for our lock. */
    if (request_end(&request, status, nullptr) && fuse_reply_buf(fuse, page, used) == 0 && prepares)
        prepare_entries(&request, directory, next, 2 * next - (size_t)offset);
    pthread_mutex_unlock(&directory->lock);
    free(page);
}
