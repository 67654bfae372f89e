/* mapping.h: a mapped file that cannot kill the process by shrinking. */
#pragma once

#include "base/memory.h"

struct mapping;

/* `offset` is a multiple of the page size. */
int mapping_open(int descriptor, uint64_t offset, size_t size, struct mapping **out);
void mapping_close(struct mapping *mapping); /* accepts NULL */

const char *mapping_data(const struct mapping *mapping);

/* True once a page could not be read. From then on the whole mapping reads as zeros. */
bool mapping_has_faulted(const struct mapping *mapping);
