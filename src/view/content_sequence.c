#include "view/content_sequence.h"

/* Until a sequence is established its requests must be close, or random ones would pass for it. */
#define NEIGHBOURHOOD (256 * KIB)
#define SHORTEST (384 * KIB)
/* A shuffling reader takes up to this much at each place, with the kernel's own read-ahead. */
#define LONGEST_VISIT (MIB + NEIGHBOURHOOD)

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

bool sequence_is_continued_by(const struct sequence *sequence, uint64_t offset, size_t size)
{
    if (!sequence_is_established(sequence))
        return sequence->bytes && distance(offset, sequence->latest) <= NEIGHBOURHOOD + size;
    /* One that skips more than it reads is no longer a sequence. */
    uint64_t extent = MAX(sequence->high, offset) - MIN(sequence->low, offset);
    return distance(offset, sequence_front(sequence)) <= SEQUENCE_WINDOW &&
           extent <= 2 * (sequence->bytes + size) + NEIGHBOURHOOD;
}

void sequence_add(struct sequence *sequence, uint64_t offset, size_t size)
{
    if (sequence->bytes == 0)
        sequence->origin = sequence->low = sequence->high = offset;
    sequence->latest = offset;
    sequence->low = MIN(sequence->low, offset);
    sequence->high = MAX(sequence->high, offset);
    sequence->bytes += size;
}

bool sequence_is_established(const struct sequence *sequence)
{
    return sequence->bytes >= SHORTEST;
}

bool sequence_runs_backwards(const struct sequence *sequence)
{
    return sequence->origin - sequence->low > sequence->high - sequence->origin;
}

uint64_t sequence_front(const struct sequence *sequence)
{
    return sequence_runs_backwards(sequence) ? sequence->low : sequence->high;
}

uint64_t sequence_lead(const struct sequence *sequence)
{
    /* One that began at the very start is hardly shuffling. */
    return sequence->origin == 0 || sequence->bytes > LONGEST_VISIT ? 4 * sequence->bytes : 0;
}
