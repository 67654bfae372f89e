/* null_daemon.c: a FUSE daemon that does no work, and so shows the most that any can deliver.
 *
 * null_daemon SIZE MOUNTPOINT serves, until it is unmounted, SIZE zero bytes under every name. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define FUSE_USE_VERSION 35
#include <fuse_lowlevel.h>

static off_t file_size;
static char zeros[1 << 20];

static struct stat attributes_of(fuse_ino_t id)
{
    mode_t mode = id == FUSE_ROOT_ID ? S_IFDIR | 0555 : S_IFREG | 0444;
    return (struct stat){.st_ino = id, .st_mode = mode, .st_nlink = 1, .st_size = file_size};
}

static void on_lookup(fuse_req_t request, fuse_ino_t, const char *)
{
    static _Atomic fuse_ino_t last_id = FUSE_ROOT_ID;
    struct fuse_entry_param entry = {.ino = ++last_id, .attr_timeout = 1e9, .entry_timeout = 1e9};
    entry.attr = attributes_of(entry.ino);
    fuse_reply_entry(request, &entry);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *)
{
    struct stat attributes = attributes_of(id);
    fuse_reply_attr(request, &attributes, 1e9);
}

static void on_open(fuse_req_t request, fuse_ino_t, struct fuse_file_info *)
{
    fuse_reply_err(request, ENOSYS);
}

static void on_read(fuse_req_t request, fuse_ino_t, size_t size, off_t offset,
                    struct fuse_file_info *)
{
    size_t left = offset < file_size ? (size_t)(file_size - offset) : 0;
    fuse_reply_buf(request, zeros, size < left ? size : left);
}

int main(int count, char **arguments)
{
    static const struct fuse_lowlevel_ops operations = {
        .lookup = on_lookup, .getattr = on_getattr, .open = on_open, .read = on_read};
    if (count != 3) {
        fprintf(stderr, "usage: null_daemon SIZE MOUNTPOINT\n");
        return 2;
    }
    file_size = strtoll(arguments[1], nullptr, 10);
    struct fuse_args none = FUSE_ARGS_INIT(1, arguments);
    struct fuse_session *session = fuse_session_new(&none, &operations, sizeof operations, nullptr);
    if (!session || fuse_session_mount(session, arguments[2]) < 0 || fuse_daemonize(0) < 0)
        return 1;
    return fuse_session_loop(session) != 0;
}
