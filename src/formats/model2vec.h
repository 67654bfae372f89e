/* model2vec.h: an embedding whose tokens share rows and scale them. */
#pragma once

#include "table/table.h"

/* Replaces the vectors of `parts` with vectors[mapping] * weights. Either may be nullptr. */
int model2vec_apply(struct array *mapping, struct array *weights, struct table_parts *parts);
