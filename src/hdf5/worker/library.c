/* library.c: libhdf5's failures in words, and small things that every request needs. */
#include "hdf5/worker/library.h"

#include <stdio.h>

enum {
    CAUSE_SIZE = 300
};

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause)
{
    if (depth == 0 && error->desc)
        snprintf(cause, CAUSE_SIZE, "%s", error->desc);
    return 0;
}

void library_explain(const char *what)
{
    char cause[CAUSE_SIZE] = "libhdf5 gives no cause";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    if (strstr(cause, "bad version number"))
        error_set("%s: %s; if a libhdf5 newer than %d.%d wrote it, build slabfs with that one",
                  what, cause, H5_VERS_MAJOR, H5_VERS_MINOR);
    else
        error_set("%s: %s", what, cause);
}

bool library_blames(const char *words)
{
    char cause[CAUSE_SIZE] = "";
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    return strstr(cause, words) != nullptr;
}

void library_release(hid_t identifier)
{
    if (identifier > 0)
        H5Idec_ref(identifier);
}

void library_put_shape(struct buffer *out, int rank, const hsize_t *lengths)
{
    wire_put(out, (uint64_t)rank);
    for (int axis = 0; axis < rank; axis++)
        wire_put(out, lengths[axis]);
}
