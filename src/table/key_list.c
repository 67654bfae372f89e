/* key_list.c: keys as they are collected, in row order. */
#include "table/key_list.h"

static void add_end(struct key_list *list, uint64_t end)
{
    if (list->offsets.size == 0)
        buffer_repeat(&list->offsets, 0, sizeof end);
    buffer_append(&list->offsets, &end, sizeof end);
}

void key_list_end_key(struct key_list *list)
{
    add_end(list, list->bytes.size);
}

void key_list_add(struct key_list *list, struct span key)
{
    buffer_append(&list->bytes, key.data, key.size);
    key_list_end_key(list);
}

int key_list_append(struct key_list *list, const struct key_list *more)
{
    TRY(key_list_status(more));
    for (size_t i = 1; i <= key_list_count(more); i++)
        add_end(list, list->bytes.size + ((const uint64_t *)more->offsets.data)[i]);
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
