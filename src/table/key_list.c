/* key_list.c: keys as they are collected, in row order. */
#include "table/key_list.h"

/* nullptr after a failure. */
static uint64_t *reserve_ends(struct key_list *list, size_t count)
{
    if (list->offsets.size == 0)
        buffer_repeat(&list->offsets, 0, sizeof(uint64_t));
    uint64_t *ends = (uint64_t *)buffer_reserve(&list->offsets, count * sizeof *ends);
    list->offsets.size += ends ? count * sizeof *ends : 0;
    return ends;
}

void key_list_end_key(struct key_list *list)
{
    uint64_t *end = reserve_ends(list, 1);
    if (end)
        *end = list->bytes.size;
}

void key_list_add(struct key_list *list, struct span key)
{
    buffer_append(&list->bytes, key.data, key.size);
    key_list_end_key(list);
}

int key_list_append(struct key_list *list, const struct key_list *more)
{
    TRY(key_list_status(more));
    size_t count = key_list_count(more);
    if (count == 0)
        return 0;
    const uint64_t *ends = (const uint64_t *)more->offsets.data + 1;
    uint64_t *moved = reserve_ends(list, count);
    for (size_t i = 0; moved && i < count; i++)
        moved[i] = list->bytes.size + ends[i];
    buffer_append(&list->bytes, more->bytes.data, more->bytes.size);
    return key_list_status(list);
}

int key_list_status(const struct key_list *list)
{
    TRY(buffer_status(&list->bytes));
    return buffer_status(&list->offsets);
}

void key_list_free(struct key_list *list)
{
    buffer_free(&list->bytes);
    buffer_free(&list->offsets);
}
