/* older_kernel.c: preloaded into slabfs, refuses to prune inodes as Linux before 6.18 does.
 * It makes the directory $REFUSED to show that it has. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/fuse.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum {
    NOTIFY_PRUNE = 9
};

ssize_t writev(int fd, const struct iovec *iovec, int count)
{
    const struct fuse_out_header *header = count > 0 ? iovec->iov_base : nullptr;
    if (header && iovec->iov_len >= sizeof *header && header->unique == 0 &&
        header->error == NOTIFY_PRUNE) {
        const char *mark = getenv("REFUSED");
        if (mark)
            (void)mkdir(mark, 0700);
        errno = EINVAL;
        return -1;
    }
    typeof(writev) *real = (typeof(writev) *)dlsym(RTLD_NEXT, "writev");
    return real(fd, iovec, count);
}
