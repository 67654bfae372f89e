/* scan.h: cuts an array into the pieces in which it is best read from end to end. */
#pragma once

#include "array/array.h"

struct pace {
    uint64_t piece; /* elements; whole bands of tiles where the cache allows */
    size_t weight;  /* the bytes that one element is expected to take */
    size_t depth;   /* how many pieces may be in memory at once */
    size_t tile;    /* the bytes of one */
};

/* `output_size` is what the caller keeps for each element, or 0 if it keeps the values. Reads a few
 * elements of a variable type, to learn their size. */
int scan_pace(struct array *array, size_t output_size, struct pace *out);

/* The same for elements of a known `weight`. */
struct pace scan_pace_for(const struct array *array, size_t weight);

/* `values` are the elements [first, first + count), and last until the call returns. */
typedef int scan_visitor(void *context, const void *values, uint64_t first, size_t count);

/* Reads one run into temporary memory and shows it to `visit`. */
int scan_run(struct array *array, uint64_t first, size_t count, scan_visitor *visit, void *context);

/* Shows every piece to `visit`, on all cores and in no order, within the cache's size. */
int scan_array(struct array *array, scan_visitor *visit, void *context);
