/* text_decimals.h: parses the numbers that nearly every table is made of, several at once. */
#pragma once

#include "base/span.h"

/* Takes up to `most` fields off the front of `*rest`, and returns how many. It may stop anywhere,
 * and does before a field that is not a bare number ended by `separator` or by the end. Writes
 * their floats to `out`, which may be unaligned, or nullptr. */
size_t text_take_decimals(struct span *rest, char separator, size_t most, void *out);

/* The same without vector instructions. It costs nothing to start, and so suits broken runs. */
size_t text_take_decimals_singly(struct span *rest, char separator, size_t most, void *out);
