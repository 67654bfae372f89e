/* table.h: a matrix with a key for each row, whatever format it came from. */
#pragma once

#include "source/object.h"
#include "table/keys.h"
#include "table/subwords.h"
#include "table/unknown.h"

#define TABLE_MOST_DIMENSIONS (UINT64_C(1) << 20)

/* What a format's reader provides. Start from {}; it owns what it points to. */
struct table_parts {
    const char *format;         /* static */
    struct array *vectors;      /* N x D, of a real type */
    struct placement placement; /* of `vectors`; optional */
    struct object *dataset;     /* optional: shows `vectors`, with its own attributes and facts */
    struct keys *keys;          /* nullptr: the row numbers */
    struct subwords subwords;
    char *unknown;          /* the file's own choice for --unknown, or nullptr */
    struct buffer warnings; /* a line each */
};

void table_parts_free(struct table_parts *parts);

struct table {
    struct refs refs;
    struct file *file;
    struct table_parts parts; /* `keys` is never nullptr */
    struct array *key_array;
    uint64_t rows, dimensions;
    struct unknown unknown;
    struct search *search;
};

int table_check_key_count(uint64_t keys, uint64_t rows);

/* Takes over the contents of `parts`, also on failure. Refuses a key count unlike the rows'. */
int table_new(struct file *file, struct table_parts *parts, struct table **out);
struct table *table_ref(struct table *table);
void table_unref(struct table *table);

/* Gives the warnings one by one, from `*position` 0. False after the last. */
bool table_next_warning(const struct table *table, size_t *position, struct span *out);

/* The vector that a search uses for `key`: its row's, or one composed from subwords, and then
 * `*row` is KEY_UNKNOWN. Else ENOENT, whatever --unknown says. With `vector` nullptr, only checks.
 */
int table_query_vector(struct table *table, struct span key, uint64_t *row, double *vector);

/* The rows that answer for `keys`, as --unknown says: KEY_UNKNOWN where there is a stand-in. On
 * ENOENT, `*found` tells how many came before the key that has no answer. */
int table_find(struct table *table, const struct span *keys, size_t count, uint64_t *rows,
               size_t *found);

/* The count x D matrix of the vectors of `keys`, whose `rows` table_find gave. Copies both, and
 * reads nothing yet. */
int table_pick(struct table *table, const struct span *keys, const uint64_t *rows, size_t count,
               struct array **out);

/* The group that shows a table: vectors, keys, by-key, nearest and analogy. The members of
 * `beside`, which may be nullptr, stand next to these. */
int table_group(struct table *table, struct object *beside, struct object **out);
/* Borrows the table that `object` shows, or nullptr. */
struct table *table_of_group(struct object *object);
