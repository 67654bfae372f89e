/* view.h: the formats in which an array can be shown. A view only encodes; content.h does the
 * reading, measuring, seeking and threading for all of them. */
#pragma once

#include "source/object.h"

struct encoder;

struct encoder_ops {
    /* Optional: slow work that must come first, such as finding the longest string or drawing a
     * picture. It may set any member of the encoder, and is run again after a failure. */
    int (*prepare)(struct encoder *encoder);
    /* Appends the bytes of the elements [first, first + count), each with the punctuation that
     * belongs to it, so that any runs join up. Runs on many threads at once. nullptr if the bytes
     * are the elements themselves. */
    int (*encode)(const struct encoder *encoder, const void *values, uint64_t first, size_t count,
                  struct buffer *out);
    /* Optional: how many bytes `encode` would append, where that is quicker to find. */
    int (*measure)(const struct encoder *encoder, const void *values, uint64_t first, size_t count,
                   uint64_t *size);
    /* Optional. Releases what the implementation holds, but not the common members. */
    void (*destroy)(struct encoder *encoder);
};

/* A file is the header, every element of `array` in C order, and the footer. Implementations embed
 * this as their first member. */
struct encoder {
    const struct encoder_ops *ops;
    struct array *array; /* owned; nullptr if the header is all there is */
    struct buffer header, footer;
    size_t width; /* the bytes of every element; 0 if that depends on the values */
};

struct view {
    const char *name; /* the suffix, without its dot */
    /* Cheap, and reads no values. ENOENT, with the cause, if the array has no such view. */
    int (*open)(struct array *array, struct text_style style, struct encoder **out);
};

/* "bin" is also the bare name. nullptr if there is no such view, or past the last. */
const struct view *view_find(struct span name);
const struct view *view_at(size_t index);

/* Allocates a zeroed implementation of `size` bytes. Its array is `array` unfolded, or nullptr. */
int encoder_new(size_t size, const struct encoder_ops *ops, struct array *array,
                struct encoder **out);
/* Hands `encoder` over if `status` and its header and footer are good, and frees it if not. */
int encoder_finish(struct encoder *encoder, int status, struct encoder **out);
void encoder_free(struct encoder *encoder);
