/* watcher.c: the thread that takes names back from the kernel. No request may do that itself, since
 * it waits for any lookup in the name's directory. */
#include "mount/watcher.h"

#include <linux/fuse.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/threads.h"
#include "base/work.h"
#include "mount/inode_table.h"

#define VERSION_CHECK_INTERVAL (200 * MILLISECOND)
#define QUIET_AFTER (200 * MILLISECOND)
/* A forgotten file's pages are gone too, so whoever asks for a larger cache keeps more files. */
#define CACHE_BYTES_PER_SOURCE (256 * KIB)

enum {
    MOST_LEASES = 1 << 17, /* so that revoking them all takes about a second */
    MOST_KEPT = 2 * MOST_LEASES,
    FEWEST_KEPT_SOURCES = 256,
    DISMISSED_AT_ONCE = 128,
    NOTIFY_PRUNE = 9 /* newer than libfuse, and some kernel headers */
};

/* From here to watcher_let_go, functions are called with the lock held. */

/* Only where watching the root's file is enough to know when the names go stale. */
static bool can_lease(const struct inodes *inodes, const struct file *file, size_t count)
{
    return file == node_file(inodes->root->node) && S_ISREG(file->stat.st_mode) &&
           count <= MOST_LEASES - inodes->lease_count;
}

bool watcher_lease(struct inodes *inodes, struct inode *inode)
{
    if (inode->is_leased || inode->is_directory || !can_lease(inodes, node_file(inode->node), 1) ||
        inode->parent_version != node_file(inode->node)->serial)
        return inode->is_leased;
    TAILQ_INSERT_TAIL(&inodes->leases, inode, in_leases);
    inodes->lease_count++;
    return inode->is_leased = true;
}

static void end_lease(struct inodes *inodes, struct inode *inode)
{
    if (inode->is_leased) {
        TAILQ_REMOVE(&inodes->leases, inode, in_leases);
        inodes->lease_count--;
    }
    inode->is_leased = false;
}

static void move_to_end(struct inodes *inodes, struct inode *inode, struct inode_list *list)
{
    TAILQ_REMOVE(inode->list, inode, by_use);
    TAILQ_INSERT_TAIL(list, inode, by_use);
    size_t change = (size_t)(list == &inodes->kept) - (inode->list == &inodes->kept);
    inodes->kept_count += change;
    inodes->kept_sources += inode->is_source ? change : 0;
    inode->list = list;
}

static bool keeps_too_many(const struct inodes *inodes, size_t grace)
{
    size_t sources = inodes->settings->cache_size / CACHE_BYTES_PER_SOURCE;
    return inodes->kept_sources > MAX(sources, FEWEST_KEPT_SOURCES) + grace ||
           inodes->kept_count > MAX(sources, MOST_KEPT) + grace;
}

void watcher_note_use(struct inodes *inodes, struct inode *inode)
{
    for (; inode->parent; inode = inode->parent)
        move_to_end(inodes, inode, &inodes->kept);
    if (keeps_too_many(inodes, DISMISSED_AT_ONCE / 2))
        pthread_cond_signal(&inodes->watcher_woken);
}

void watcher_let_go(struct inodes *inodes, struct inode *inode)
{
    end_lease(inodes, inode);
    move_to_end(inodes, inode, &inodes->dismissed);
}

bool watcher_has_leases_for(struct inodes *inodes, const struct node *directory, size_t count)
{
    pthread_mutex_lock(&inodes->lock);
    bool has_room = can_lease(inodes, node_file(directory), count);
    pthread_mutex_unlock(&inodes->lock);
    return has_room;
}

static void take_name_back(struct fuse_session *session, const struct inode *inode)
{
    fuse_lowlevel_notify_inval_entry(session, inode_id(inode->parent), inode->name,
                                     strlen(inode->name));
}

/* nullptr if the list is empty. The caller forgets it once. */
static struct inode *hold_first(struct inodes *inodes, const struct inode_list *list)
{
    pthread_mutex_lock(&inodes->lock);
    struct inode *first = TAILQ_FIRST(list);
    if (first)
        first->holds++;
    pthread_mutex_unlock(&inodes->lock);
    return first;
}

/* True if there was one. */
static bool revoke_stale_lease(struct inodes *inodes, struct fuse_session *session)
{
    struct inode *oldest = hold_first(inodes, &inodes->leases);
    if (!oldest)
        return false;

    bool is_stale = !file_is_current(node_file(oldest->node));
    if (is_stale) {
        pthread_mutex_lock(&inodes->lock);
        end_lease(inodes, oldest);
        inodes_unname(inodes, oldest);
        pthread_mutex_unlock(&inodes->lock);
        take_name_back(session, oldest);
    }
    inodes_forget(inodes, inode_id(oldest), 1);
    return is_stale;
}

/* Has the kernel forget those of the ids that are not in use. False before Linux 6.18. */
static bool prune(struct fuse_session *session, uint64_t *ids, size_t count)
{
    struct {
        struct fuse_out_header header;
        uint32_t count, unused[3];
    } notice = {{(uint32_t)(sizeof notice + count * sizeof *ids), NOTIFY_PRUNE, 0},
                .count = (uint32_t)count};
    struct iovec parts[] = {{&notice, sizeof notice}, {ids, count * sizeof *ids}};
    return writev(fuse_session_fd(session), parts, COUNT_OF(parts)) >= 0;
}

struct dismissal {
    struct inode *inode;
    struct node *directory; /* which is opened again if it is wanted */
};

static size_t choose_oldest(struct inodes *inodes, struct dismissal *out)
{
    size_t count = 0;
    pthread_mutex_lock(&inodes->lock);
    while (count < DISMISSED_AT_ONCE && keeps_too_many(inodes, 0)) {
        struct inode *inode = TAILQ_FIRST(&inodes->kept);
        move_to_end(inodes, inode, &inodes->dismissed);
        inode->holds++;
        out[count++] = (struct dismissal){inode, inode->is_directory ? inode->node : nullptr};
        if (inode->is_directory)
            inode->node = nullptr;
    }
    pthread_mutex_unlock(&inodes->lock);
    return count;
}

/* Taking a name back waits for the lookups in its directory, where older kernels let nothing kill
 * us. If we died meanwhile, nobody would answer them, and the mount would hang for good. */
static bool is_quiet(const struct inode *directory)
{
    return directory->searches == 0 &&
           (!directory->node || clock_now() - directory->searched_at > QUIET_AFTER);
}

/* Does for a file what pruning would. False if that must wait for a quiet directory. Not for a
 * directory, since that would take a shell's place from it: its bare id stays. */
static bool expel(struct inodes *inodes, struct fuse_session *session, struct inode *inode)
{
    pthread_mutex_lock(&inodes->lock);
    bool is_wanted = inode->list == &inodes->kept;
    bool is_due = !is_wanted && !inode->is_directory && inode->is_named;
    bool must_wait = is_due && !is_quiet(inode->parent);
    if (!is_wanted)
        move_to_end(inodes, inode, must_wait ? &inodes->waiting : &inodes->dismissed);
    pthread_mutex_unlock(&inodes->lock);
    if (is_due && !must_wait)
        take_name_back(session, inode);
    return !must_wait;
}

/* True if any of the first few could go. */
static bool expel_waiting(struct inodes *inodes, struct fuse_session *session)
{
    bool has_gone = false;
    for (int tried = 0; tried < DISMISSED_AT_ONCE; tried++) {
        struct inode *first = hold_first(inodes, &inodes->waiting);
        if (!first)
            break;
        has_gone |= expel(inodes, session, first);
        inodes_forget(inodes, inode_id(first), 1);
    }
    return has_gone;
}

/* True if there may be more to dismiss. */
static bool dismiss_oldest(struct inodes *inodes, struct fuse_session *session)
{
    struct dismissal chosen[DISMISSED_AT_ONCE];
    uint64_t ids[DISMISSED_AT_ONCE];
    size_t count = choose_oldest(inodes, chosen);
    for (size_t i = 0; i < count; i++)
        ids[i] = inode_id(chosen[i].inode);
    bool is_pruned = count > 0 && prune(session, ids, count);
    for (size_t i = 0; i < count; i++) {
        if (!is_pruned)
            expel(inodes, session, chosen[i].inode);
        node_unref(chosen[i].directory);
        inodes_forget(inodes, ids[i], 1);
    }
    return count == DISMISSED_AT_ONCE;
}

static void *watch(void *context)
{
    struct inodes *inodes = context;
    pthread_mutex_lock(&inodes->lock);
    for (struct fuse_session *session; (session = inodes->session);) {
        pthread_mutex_unlock(&inodes->lock);
        while (work_check() == 0 &&
               (revoke_stale_lease(inodes, session) || dismiss_oldest(inodes, session) ||
                expel_waiting(inodes, session))) {
        }
        pthread_mutex_lock(&inodes->lock);
        if (inodes->session)
            clock_wait(&inodes->watcher_woken, &inodes->lock, VERSION_CHECK_INTERVAL);
    }
    pthread_mutex_unlock(&inodes->lock);
    return nullptr;
}

int watcher_start(struct inodes *inodes, struct fuse_session *session)
{
    inodes->session = session;
    return threads_spawn(&inodes->watcher, watch, inodes);
}

void watcher_stop(struct inodes *inodes)
{
    pthread_mutex_lock(&inodes->lock);
    inodes->session = nullptr;
    pthread_cond_signal(&inodes->watcher_woken);
    pthread_mutex_unlock(&inodes->lock);
    pthread_join(inodes->watcher, nullptr);
}
