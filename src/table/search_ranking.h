/* search_ranking.h: one query's best rows so far, shared by the threads that scan for it.
 *
 * Once `count` rows are known to reach some similarity, that is the floor, and a row whose upper
 * bound is below it is out. The rows that stay in are read from the table and scored in float64. */
#pragma once

#include "table/search.h"
#include "table/search_copy.h"

/* The best `capacity` of the rows that were offered, with the worst of them first. */
struct best {
    struct neighbour *heap;
    size_t count, capacity;
};

struct ranking {
    struct probe probe;
    struct search_query *query;
    enum vector_kind kind; /* only a unit vector needs a scan */
    const struct compact_copy *copy;
    struct array *vectors;

    pthread_mutex_t lock;     /* for what follows, and for raising the floor */
    struct best assured;      /* by lower bound */
    struct best scored;       /* lies in query->found */
    struct buffer candidates; /* of struct neighbour, with upper bounds; not yet scored */
};

/* Rows that one thread gathers, with both their bounds, so that it seldom needs the lock. */
struct finds {
    size_t count;
    struct neighbour upper[2 * BLOCK_ROWS], lower[2 * BLOCK_ROWS];
};

/* `ranking` is zeroed, and the query's count is not 0. Call ranking_free after a failure too. */
int ranking_start(struct ranking *ranking, struct search_query *query,
                  const struct compact_copy *copy, struct array *vectors);

/* Adds what a kernel found in one block to `finds`, and takes them unless another block's fit. */
int ranking_offer(struct ranking *ranking, struct finds *finds, size_t block, unsigned hits,
                  const float *bounds);
/* Empties `finds` into the ranking. */
int ranking_take(struct ranking *ranking, struct finds *finds);

/* Completes the query's result, once every block has been screened. */
int ranking_finish(struct ranking *ranking);
void ranking_free(struct ranking *ranking);
