/* draft.h: a file that gets its name only once it is complete.
 *
 * Until then it has none, so a kill leaves nothing. Where the filesystem cannot do that, as NFS
 * cannot, it has a temporary name that starts with DRAFT_PREFIX. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#define DRAFT_PREFIX ".slabfs-draft-"

struct draft {
    int descriptor; /* for reading and writing; the caller closes it */
    bool is_named;
    char temporary[PATH_MAX];
};

int draft_open(const char *directory, mode_t mode, struct draft *out);

/* `path` is in the draft's directory. Unless `replace` is set, one that exists gives -EEXIST. */
int draft_publish(struct draft *draft, const char *path, bool replace);

/* Removes the temporary name. Call it for every draft that was opened, published or not. */
void draft_finish(struct draft *draft);
