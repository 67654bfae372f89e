/* array.h: N-dimensional values that can be read by hyperslab, from any thread.
 *
 * Every source yields arrays and every view consumes one. An array never changes: once its source
 * does, reads give the old values or -ESTALE. */
#pragma once

#include "array/selection.h"
#include "base/arena.h"

/* What reading a selection would cost. Start from {}; each array adds its share. */
struct plan {
    const char *route; /* "direct", "chunks", "mapped", "library", "parsed" or "memory" */
    uint64_t chunks;
    uint64_t bytes_decoded;
    int failure; /* a transient one, which left something out */
};

struct array;

struct array_ops {
    /* Writes the selected elements to `out`, densely and in C order. The selection is in bounds
     * and not empty. Spans in them point into `arena`, or into memory that lives as long as the
     * array. `arena` may be nullptr if the type is not variable. */
    int (*read)(struct array *array, const struct selection *selection, void *out,
                struct arena *arena);
    /* Optional. Reads no values. Without it, a selection costs what it does in `base`. */
    void (*plan)(struct array *array, const struct selection *selection, struct plan *plan);
    /* Optional. Releases what the implementation holds, but not `base` or the array itself. */
    void (*destroy)(struct array *array);
};

/* Implementations embed this as their first member. */
struct array {
    struct refs refs;
    const struct array_ops *ops;
    struct array *base; /* the array that this one is around, or nullptr */
    struct dtype *type;
    int rank; /* 0 for a scalar */
    uint64_t count;
    uint64_t *shape;
    /* The box that costs no more to read whole than in part, such as a chunk. All 1 at first; the
     * implementation sets it. Sequential readers are served in whole bands of tiles. */
    uint64_t *tile;
    /* Even one element may take long, as a search does, so a lookup must not read any. */
    bool is_slow;
};

/* Allocates a zeroed implementation of `size` bytes with its struct array filled in. Refuses a
 * shape whose bytes would overflow a file size, so that no later product can. */
int array_new(size_t size, const struct array_ops *ops, struct dtype *type, int rank,
              const uint64_t *shape, struct array **out);
/* The same for an array around `base`, to which it takes a reference. It starts as slow as its
 * base and with as much of its tile as it has axes for. */
int array_new_around(size_t size, const struct array_ops *ops, struct array *base,
                     struct dtype *type, int rank, const uint64_t *shape, struct array **out);
struct array *array_ref(struct array *array);
void array_unref(struct array *array);

/* Accepts an empty selection. */
int array_read(struct array *array, const struct selection *selection, void *out,
               struct arena *arena);
/* Reads the elements [first, first + count) in C order. */
int array_read_run(struct array *array, uint64_t first, uint64_t count, void *out,
                   struct arena *arena);
/* Reads every element into `arena`. */
int array_load(struct array *array, struct arena *arena, void **values);

void array_plan(struct array *array, const struct selection *selection, struct plan *plan);

size_t array_tile_size(const struct array *array);
