/* digit_batch.h: the text of many numbers at once, on vector instructions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    DIGIT_BATCH = 64,
    DIGIT_BATCH_ROOM = 16
};

/* The texts are those of number.h. A size of 0 leaves that value to it. */
struct digit_batch {
    char texts[DIGIT_BATCH][DIGIT_BATCH_ROOM];
    int32_t sizes[DIGIT_BATCH];
};

/* Each reads DIGIT_BATCH values, and returns false if this processor cannot do it. */

/* Of the bits of float32 values. Covers zero, and magnitudes from 1e-4 up to 2^24. */
bool digit_batch_of_floats(struct digit_batch *batch, const int32_t *values, bool sizes_only);
/* Covers magnitudes of up to nine digits. */
bool digit_batch_of_integers(struct digit_batch *batch, const int32_t *values, bool sizes_only);
