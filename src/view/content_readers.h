/* content_readers.h: notices who reads a body in sequence, and renders whole pieces ahead of them.
 *
 * Pieces live in the cache. A piece is whole bands of chunks, so each chunk is decoded once and
 * straight into the bytes that will be served. */
#pragma once

#include "array/cache.h"
#include "view/content_body.h"

struct readers;

/* `content` owns `body` and the result. Work in the background holds a reference to it. */
int readers_new(struct content *content, const struct body *body, struct readers **out);
void readers_free(struct readers *readers);

/* Notes a read of the body. Returns the reader that it continues, if that one is far enough into a
 * sequence to be served from pieces; else nullptr. */
struct reader *readers_note(struct readers *readers, uint64_t offset, size_t size);

/* Holds the piece around `offset`, which starts at `*start`. Sets `*out` to nullptr if something in
 * the piece is damaged: the range itself may still be sound. */
int reader_piece(struct reader *reader, uint64_t offset, struct cache_entry **out, uint64_t *start);
