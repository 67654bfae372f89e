/* content_body.h: the part of a content between its header and its footer.
 *
 * The body is a row of blocks: runs of elements whose place in the output is known. Where every
 * element has the same width, each is a block. Otherwise a measuring pass finds a checkpoint for
 * every few thousand. No block crosses a piece of the array's pace. */
#pragma once

#include "array/scan.h"
#include "view/content.h"

struct body {
    const struct encoder *encoder;
    struct pace pace;
    uint64_t block_elements, blocks_each_piece, block_count;
    /* Where each block ends; nullptr for a fixed width. While measuring: its size + 1, or 0. */
    uint64_t *ends;
    uint64_t size; /* once measured */
    /* Where measuring is most of the work of encoding, it encodes, and leaves the text of each
     * block in the cache for as long as there is room. */
    uint64_t cache_owner;
    _Atomic int64_t room;
};

/* For a prepared encoder, which outlives the body. */
int body_plan(struct body *body, const struct encoder *encoder);
/* Keeps what it has done when it fails, and goes on from there when called again. */
int body_measure(struct body *body);
void body_free(struct body *body);

/* These are for a measured body. `block` may be the block count. */
uint64_t body_offset_of(const struct body *body, uint64_t block);
uint64_t body_block_at(const struct body *body, uint64_t offset);
/* Writes the bytes of the blocks [first, end). */
int body_render(const struct body *body, uint64_t first, uint64_t end, char *out);
/* The bytes that rendering these blocks would decode. */
uint64_t body_cost(const struct body *body, uint64_t first, uint64_t end);

/* True if the bytes come straight from a file. Handing those from one thread to another costs more
 * than reading them, and the kernel reads the file ahead by itself. */
bool body_is_plain_copy(const struct body *body);

/* For a planned body, measured or not. */
int body_stream(const struct body *body, content_sink *sink, void *context);

/* Runs the encoder, and also reports a failure of the buffer. */
int body_encode(const struct body *body, const void *values, uint64_t first, size_t count,
                struct buffer *out);
