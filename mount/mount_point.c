#include "mount/mount_point.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/memory.h"

enum {
    EXIT_WAIT_SECONDS = 30
};

enum occupant {
    NOTHING_MOUNTED,
    OTHER_MOUNT,
    LIVE_MOUNT,
    DEAD_MOUNT
};

/* A trailing slash would make realpath look inside, which a dead mount refuses. */
static int canonicalise(const char *path, char *out)
{
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    char *trimmed = copy_text(path, size);
    if (!trimmed)
        return -ENOMEM;
    int status = realpath(trimmed, out) ? 0 : fail_errno("%s", path);
    free(trimmed);
    return status;
}

static int find_occupant(const char *path)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return fail_errno("/proc/self/mounts");
    enum occupant occupant = NOTHING_MOUNTED;
    struct mntent entry;
    char line[8 * PATH_MAX];
    while (getmntent_r(table, &entry, line, sizeof line))
        if (strcmp(entry.mnt_dir, path) == 0 && strcmp(entry.mnt_type, "autofs") != 0)
            occupant = strcmp(entry.mnt_type, "fuse.slabfs") == 0 ? LIVE_MOUNT : OTHER_MOUNT;
    endmntent(table);
    struct statfs answer;
    if (occupant == LIVE_MOUNT && statfs(path, &answer) < 0 &&
        (errno == ENOTCONN || errno == ECONNABORTED))
        return DEAD_MOUNT;
    return (int)occupant;
}

/* Ordinary users unmount through libfuse's setuid helper, whose complaint becomes the cause. */
static int run_fusermount(const char *path, bool is_lazy)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno("cannot run fusermount3");
    char *arguments[] = {"fusermount3", is_lazy ? "-uz" : "-u", "--", (char *)path, nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    errno = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments, environ);
    int status = errno ? fail_errno("cannot run fusermount3") : 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    char complaint[ERROR_TEXT_SIZE] = "";
    int outcome = 0;
    if (status == 0 && read(ends[0], complaint, sizeof complaint - 1) >= 0)
        waitpid(child, &outcome, 0);
    close(ends[0]);
    return outcome ? fail(EIO, "%.*s", (int)strcspn(complaint, "\n"), complaint) : status;
}

/* A dead mount goes even while it is in use, since it is of no use to anyone. */
static int detach(const char *path, bool is_dead)
{
    if (umount2(path, UMOUNT_NOFOLLOW | (is_dead ? MNT_DETACH : 0)) == 0)
        return 0;
    if (errno == EPERM)
        return run_fusermount(path, is_dead);
    if (errno == EBUSY)
        return fail(EBUSY, "%s is busy: a process has a file or its working directory there", path);
    return fail_errno("cannot unmount %s", path);
}

static int check_empty(const char *path, const char *shown)
{
    DIR *directory = opendir(path);
    if (!directory)
        return fail_errno("%s: cannot be a mount point", shown);
    const struct dirent *entry;
    do
        entry = readdir(directory);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    bool is_empty = !entry;
    closedir(directory);
    return is_empty ? 0
                    : fail(ENOTEMPTY, "%s is not empty, and a mount would hide its files", shown);
}

int mount_point_prepare(const char *path, char **canonical, bool *was_created)
{
    char found[PATH_MAX];
    *was_created = false;
    if (canonicalise(path, found) == -ENOENT && !(*was_created = mkdir(path, 0777) == 0))
        return fail_errno("cannot create the mount point %s", path);
    TRY(canonicalise(path, found));
    int occupant;
    while ((occupant = find_occupant(found)) == DEAD_MOUNT)
        TRY(detach(found, true));
    TRY(occupant);
    if (occupant != NOTHING_MOUNTED)
        return fail(EBUSY, "%s is in use: %s", path,
                    occupant == LIVE_MOUNT ? "slabfs is mounted there; slabfs unmount ends that"
                                           : "another filesystem is mounted there");
    TRY(check_empty(found, path));
    *canonical = copy_text(found, strlen(found));
    return *canonical ? 0 : -ENOMEM;
}

static int await_exit(int process, pid_t pid, const char *path)
{
    struct pollfd exited = {process, POLLIN, 0};
    if (poll(&exited, 1, EXIT_WAIT_SECONDS * 1000) == 0)
        return fail(ETIMEDOUT,
                    "%s is unmounted, but its daemon (process %d) is still running, "
                    "perhaps for a copy of the mount elsewhere",
                    path, pid);
    /* Give its parent a moment to reap it, so that it is gone from ps as well. */
    for (int i = 0; i < 100 && kill(pid, 0) == 0; i++)
        poll(nullptr, 0, 1);
    return 0;
}

int mount_point_unmount(const char *path)
{
    char found[PATH_MAX];
    TRY(canonicalise(path, found));
    int occupant = find_occupant(found);
    TRY(occupant);
    if (occupant != LIVE_MOUNT && occupant != DEAD_MOUNT)
        return fail(EINVAL, "%s is not a slabfs mount", path);

    pid_t pid = 0;
    int process = -1;
    if (getxattr(found, MOUNT_PID_XATTR, &pid, sizeof pid) == sizeof pid)
        process = (int)syscall(SYS_pidfd_open, pid, 0);
    int status = detach(found, occupant == DEAD_MOUNT);
    if (process >= 0) {
        if (status == 0)
            status = await_exit(process, pid, path);
        close(process);
    }
    return status;
}
