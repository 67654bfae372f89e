/* mount_point.h: mount points seen from outside: preparing one, and ending a mount. */
#pragma once

/* An unlisted extended attribute that holds the daemon's pid_t. */
#define MOUNT_PID_XATTR "system.slabfs.pid"

/* Makes `path` an empty directory with nothing mounted on it: creates it if it is missing, and
 * clears a slabfs mount whose daemon has died. The caller frees `*canonical`. */
int mount_point_prepare(const char *path, char **canonical, bool *was_created);

/* Unmounts the slabfs mount at `path`, live or dead, and waits for its daemon to exit. */
int mount_point_unmount(const char *path);
