/* content_sequence.h: tells from a run of requests whether their reader keeps to one direction. */
#pragma once

#include "base/memory.h"

/* A sequence may double back or skip ahead by this much. Requests overtake each other, and memcpy
 * reads each block of a mapped file from its end. */
#define SEQUENCE_WINDOW (2 * MIB)

/* All in bytes. Start from {}, which no request continues. */
struct sequence {
    uint64_t origin, latest; /* where its first and its last request began */
    uint64_t low, high;      /* the furthest that any began, either way */
    uint64_t bytes;
};

bool sequence_is_continued_by(const struct sequence *sequence, uint64_t offset, size_t size);
void sequence_add(struct sequence *sequence, uint64_t offset, size_t size);

/* True once it is more than `head` reads, or than a few neighbouring page faults. */
bool sequence_is_established(const struct sequence *sequence);
bool sequence_runs_backwards(const struct sequence *sequence);
/* The furthest offset that a request began at, in its direction. */
uint64_t sequence_front(const struct sequence *sequence);
/* How far ahead it deserves work. This grows as it goes, so one that stops early has cost little.
 */
uint64_t sequence_lead(const struct sequence *sequence);
