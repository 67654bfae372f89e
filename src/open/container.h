/* container.h: compressed files and archives, known by their signatures. */
#pragma once

#include "source/object.h"

enum container_kind {
    CONTAINER_NONE,
    CONTAINER_GZIP,
    CONTAINER_ZSTD,
    CONTAINER_BZIP2,
    CONTAINER_XZ,
    CONTAINER_ZIP,
    CONTAINER_TAR
};

/* The user's file, or something that was unpacked from it. It borrows what it points to. */
struct layer {
    struct file *origin;
    struct file *content;
    const char *name;      /* gives the extension */
    const char *directory; /* canonical: where the user found it; nullptr inside an archive */
    const char *route; /* the members that lead here from `origin`; names it in the disk cache */
    int depth;         /* how many containers are around it */
    const char
        *vectors; /* --vectors, less the members that it has chosen; nullptr if that is all */
};

int container_detect(struct file *file, enum container_kind *out);
const char *container_name(enum container_kind kind);

static inline bool container_is_archive(enum container_kind kind)
{
    return kind == CONTAINER_ZIP || kind == CONTAINER_TAR;
}
