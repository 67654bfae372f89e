/* search.h: exact nearest neighbours by cosine.
 *
 * A zero vector has similarity 0 to every other. Else one that holds NaN or an infinity has
 * similarity NaN, which ranks last. Ties go by row, and a key's later rows are never found. */
#pragma once

#include "table/table.h"

enum {
    SEARCH_MOST_EXCLUDED = 3
};

struct neighbour {
    uint64_t row;
    double similarity;
};

struct search_query {
    double *vector; /* the search scales it to unit length */
    uint64_t excluded[SEARCH_MOST_EXCLUDED];
    size_t excluded_count;
    struct neighbour *found; /* filled in, best first */
    size_t count;            /* of `found` */
};

/* Cheap: the compact copy is built by the first search. */
int search_new(struct search **out);
void search_free(struct search *search);

static inline bool search_is_excluded(const struct search_query *query, uint64_t row)
{
    for (size_t i = 0; i < query->excluded_count; i++)
        if (query->excluded[i] == row)
            return true;
    return false;
}

/* Keeps the row that table_query_vector gave out of the result. */
void search_exclude(struct search_query *query, uint64_t row);
/* The `count` for a query that wants this many: fewer if the table has no more keys. */
size_t search_result_count(const struct table *table, const struct search_query *query,
                           size_t wanted);

/* Answers all the queries in one pass over the table. */
int search_run(struct table *table, struct search_query *queries, size_t count);

/* The groups nearest/ and analogy/ of a table. */
int search_nearest_group(struct table *table, struct object **out);
int search_analogy_group(struct table *table, struct object **out);
