/* key_list.h: keys as they are collected, in row order. Start from {}; a failure sticks. */
#pragma once

#include "base/buffer.h"

struct key_list {
    struct buffer bytes;
    struct buffer offsets; /* of uint64_t: 0, and where each key ends; empty without keys */
};

static inline uint64_t key_list_count(const struct key_list *list)
{
    return MAX(list->offsets.size / sizeof(uint64_t), 1) - 1;
}

/* Makes a key of what was appended to `bytes` since the last one. */
void key_list_end_key(struct key_list *list);
void key_list_add(struct key_list *list, struct span key);
int key_list_append(struct key_list *list, const struct key_list *more);

int key_list_status(const struct key_list *list);
void key_list_free(struct key_list *list);
