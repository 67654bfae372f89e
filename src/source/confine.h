/* confine.h: opens the files that a source names, without leaving the allowed trees. */
#pragma once

#include "source/file.h"

/* Opens `name`, which the regular file `from` gives for an external link, external storage, a
 * virtual source or a companion. It resolves against the directory of `from`, and an absolute path
 * that is missing is tried as its base name there. The result must be a regular file inside an
 * allowed root, not hidden, and readable by everyone who may read `from`; else EACCES. Whatever the
 * outcome, `from` then depends on the path. */
int confine_open(struct file *from, const char *name, struct file **out);

/* Opens the companion `name` in the canonical `directory`, which holds the symlink that `from` was
 * reached through. A file that is itself there may lie outside the allowed roots. */
int confine_open_beside(struct file *from, const char *directory, const char *name,
                        struct file **out);

/* Follows the symlink `name` of a mirrored directory under the same rules, perhaps to a directory.
 */
int confine_open_symlink(struct file *directory, const char *name, struct file **out);

/* What is left of the canonical `path` below `directory`, or nullptr if it lies elsewhere. */
const char *path_below(const char *directory, const char *path);
