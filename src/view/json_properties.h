/* json_properties.h: arrays and properties as JSON in memory, for the documents. */
#pragma once

#include "source/properties.h"

/* A whole array on one line, as the .json view spells its values. */
int json_append_array(struct buffer *out, struct array *array);

/* An object with a member to a line, nested `depth` levels deep, and no newline after it. A
 * property that could not be read is {"error": CAUSE}. */
int json_append_properties(struct buffer *out, const struct properties *list, int depth);

/* The same in steps, after an opening brace: members whose values the caller writes, then a list.
 */
void json_start_member(struct buffer *out, const char *name, int depth);
int json_finish_object(struct buffer *out, const struct properties *list, int depth);
