/* subwords.h: how fastText composes a word from its character n-grams. */
#pragma once

#include "table/rows.h"

enum {
    SUBWORDS_LONGEST = 255 /* characters of an n-gram; models use 6 or so */
};

struct subwords {
    struct array *ngrams; /* buckets x D floats; nullptr if the table has none */
    unsigned shortest, longest;
    struct placement placement; /* of `ngrams`; optional */
};

/* Refuses n-grams that do not suit a table of `dimensions`. */
int subwords_check(const struct subwords *subwords, uint64_t dimensions);

/* Sets the D values at `vectors` for each of `words` to the mean of the rows of its n-grams. If the
 * words `are_known`, their own rows are there on entry, and count too. With no rows at all the mean
 * is 0. The subwords must have `ngrams`. */
int subwords_compose(const struct subwords *subwords, const struct span *words, size_t count,
                     bool are_known, float *vectors);
