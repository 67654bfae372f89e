#include "mount/operations.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "mount/mount_point.h"
#include "mount/request.h"

static void on_init(void *, struct fuse_conn_info *connection)
{
    /* Reads refresh expired attributes, which is when a file of unknown size is measured. */
    unsigned wanted = FUSE_CAP_ASYNC_READ | FUSE_CAP_AUTO_INVAL_DATA | FUSE_CAP_READDIRPLUS |
                      FUSE_CAP_PARALLEL_DIROPS | FUSE_CAP_CACHE_SYMLINKS | FUSE_CAP_ASYNC_DIO;
    connection->want = wanted & connection->capable;
    /* With the default of 12, a few slow datasets would hold up every other reader. */
    connection->max_background = 64;
    connection->congestion_threshold = 48;
}

static void on_lookup(fuse_req_t fuse, fuse_ino_t parent, const char *name)
{
    struct request request;
    struct fuse_entry_param entry;
    request_begin(&request, fuse, parent, OPERATION_LOOKUP);
    inode_count_lookup_asked(request.inode);
    int status = inodes_lookup(request.inodes, request.inode, name, MEASURE_SMALL, &entry);
    if (status == NODE_ABSENT)
        entry = (struct fuse_entry_param){.entry_timeout = NAME_TIMEOUT};
    if (request_end(&request, status, name) && fuse_reply_entry(fuse, &entry) != 0 && entry.ino)
        inodes_forget(request.inodes, entry.ino, 1);
}

static void on_forget_multi(fuse_req_t fuse, size_t count, struct fuse_forget_data *forgets)
{
    for (size_t i = 0; i < count; i++)
        inodes_forget(fuse_req_userdata(fuse), forgets[i].ino, forgets[i].nlookup);
    fuse_reply_none(fuse);
}

static void on_forget(fuse_req_t fuse, fuse_ino_t id, uint64_t lookups)
{
    on_forget_multi(fuse, 1, &(struct fuse_forget_data){id, lookups});
}

/* Slow measuring happens here, where it blocks nobody; a slow lookup blocks its whole directory. */
static void on_getattr(fuse_req_t fuse, fuse_ino_t id, struct fuse_file_info *)
{
    struct request request;
    request_begin(&request, fuse, id, OPERATION_GETATTR);
    struct node *node;
    int status = inodes_current_node(request.inodes, request.inode, &node);
    /* A directory whose source is gone still answers, so that it can be left and unmounted. */
    if (status == -ESTALE || (status < 0 && !error_is_transient(status)))
        node = inodes_node(request.inodes, request.inode);
    if (!node) {
        request_end(&request, status, nullptr);
        return;
    }
    request_charge(&request, node);
    struct stat attributes;
    status = node_stat(node, MEASURE_ALL, &attributes);
    if (request_end(&request, status, nullptr))
        fuse_reply_attr(fuse, &attributes, inode_note_attributes(request.inode, node, status));
    node_unref(node);
}

/* Nothing here can be run; writing is refused by the kernel itself. A dismissed directory is not
 * opened again for this: its lookups will tell if it cannot be searched. */
static void on_access(fuse_req_t fuse, fuse_ino_t id, int mask)
{
    struct inodes *inodes = fuse_req_userdata(fuse);
    struct node *node = inodes_node(inodes, inodes_get(inodes, id));
    struct stat attributes;
    bool is_refused = node && (mask & X_OK) && node_stat(node, MEASURE_NONE, &attributes) >= 0 &&
                      !(attributes.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
    fuse_reply_err(fuse, is_refused ? EACCES : 0);
    node_unref(node);
}

static void on_readlink(fuse_req_t fuse, fuse_ino_t id)
{
    struct request request;
    request_begin(&request, fuse, id, OPERATION_READLINK);
    struct node *node = inodes_node(request.inodes, request.inode);
    if (request_end(&request, 0, nullptr))
        fuse_reply_readlink(fuse, node_link_target(node));
    node_unref(node);
}

/* ENOSYS has the kernel open and close every file by itself from now on, and keep its pages. */
static void on_open(fuse_req_t fuse, fuse_ino_t, struct fuse_file_info *)
{
    fuse_reply_err(fuse, ENOSYS);
}

static void reply_with_runs(void *context, const struct iovec *runs, int count)
{
    struct request *request = context;
    if (request_end(request, 0, nullptr))
        fuse_reply_iov(request->fuse, runs, count);
}

/* sendfile and splice read without asking for the size. The kernel then takes the first short
 * answer for the end, and if that is one from further on, it fills the gap with zeros. A refused
 * read-ahead is repeated page by page, which meets the real end first. */
static int check_end_is_safe(struct content *content, uint64_t offset, size_t size)
{
    uint64_t total;
    TRY(content_size(content, &total));
    if (offset + size <= total || (offset <= total && size <= (size_t)getpagesize()))
        return 0;
    return fail(EINTR, "read ahead past the end");
}

static void on_read(fuse_req_t fuse, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *info)
{
    struct request request;
    request_begin(&request, fuse, id, OPERATION_READ);
    struct node *node = inodes_node(request.inodes, request.inode);
    request_charge(&request, node);
    struct content *content;
    int status = node_content(node, &content);
    if (status == 0 && inode_shows_placeholder(request.inode) && !(info->flags & O_DIRECT))
        status = check_end_is_safe(content, (uint64_t)offset, size);
    if (status == 0)
        status = content_read(content, (uint64_t)offset, size, reply_with_runs, &request);
    if (status < 0)
        request_end(&request, status, nullptr);
    node_unref(node);
}

/* Gets the attribute `name`, or with nullptr lists them all. */
static void answer_xattr(fuse_req_t fuse, fuse_ino_t id, const char *name, size_t room)
{
    struct request request;
    request_begin(&request, fuse, id, OPERATION_XATTR);
    struct buffer bytes = {};
    struct node *node;
    int status = inodes_current_node(request.inodes, request.inode, &node);
    if (status == 0)
        status = name ? node_get_xattr(node, name, &bytes) : node_list_xattrs(node, &bytes);
    if (request_end(&request, status, nullptr)) {
        if (room == 0)
            fuse_reply_xattr(fuse, bytes.size);
        else if (room < bytes.size)
            fuse_reply_err(fuse, ERANGE);
        else
            fuse_reply_buf(fuse, bytes.data, bytes.size);
    }
    buffer_free(&bytes);
    node_unref(node);
}

static void on_getxattr(fuse_req_t fuse, fuse_ino_t id, const char *name, size_t room)
{
    pid_t self = getpid();
    if (span_starts_with(span_of(name), "user."))
        answer_xattr(fuse, id, name, room);
    else if (strcmp(name, MOUNT_PID_XATTR) == 0 && room >= sizeof self)
        fuse_reply_buf(fuse, (const char *)&self, sizeof self);
    else /* Unlike ENODATA, this stops `ls -l` from asking for ACLs and labels file by file. */
        fuse_reply_err(fuse, EOPNOTSUPP);
}

static void on_listxattr(fuse_req_t fuse, fuse_ino_t id, size_t room)
{
    answer_xattr(fuse, id, nullptr, room);
}

/* The size is the source's, and never 0, since df hides a filesystem without blocks. */
static void on_statfs(fuse_req_t fuse, fuse_ino_t)
{
    struct inodes *inodes = fuse_req_userdata(fuse);
    struct node *root = inodes_node(inodes, inodes_get(inodes, FUSE_ROOT_ID));
    struct statvfs summary = {.f_bsize = 4096, .f_frsize = 4096, .f_namemax = NAME_MAX};
    summary.f_blocks = MAX(1, divide_up((uint64_t)node_file(root)->stat.st_size, summary.f_frsize));
    summary.f_files = (fsfilcnt_t)stats_get(COUNT_NODES);
    fuse_reply_statfs(fuse, &summary);
    node_unref(root);
}

const struct fuse_lowlevel_ops operations = {
    .init = on_init,
    .destroy = readdir_release_all,
    .lookup = on_lookup,
    .forget = on_forget,
    .forget_multi = on_forget_multi,
    .getattr = on_getattr,
    .access = on_access,
    .readlink = on_readlink,
    .open = on_open,
    .read = on_read,
    .opendir = readdir_open,
    .readdirplus = readdir_read,
    .releasedir = readdir_release,
    .getxattr = on_getxattr,
    .listxattr = on_listxattr,
    .statfs = on_statfs,
};
