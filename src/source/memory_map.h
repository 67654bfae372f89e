/* memory_map.h: a mapped file that cannot kill the process by shrinking. */
#pragma once

#include "base/memory.h"

struct memory_map;

/* `offset` is a multiple of the page size. */
int memory_map_open(int descriptor, uint64_t offset, size_t size, struct memory_map **out);
void memory_map_close(struct memory_map *mapping); /* accepts nullptr */

const char *memory_map_data(const struct memory_map *mapping);

/* True once a page could not be read. From then on the whole mapping reads as zeros. */
bool memory_map_has_faulted(const struct memory_map *mapping);
