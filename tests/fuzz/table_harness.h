/* table_harness.h: what the fuzzers of the embedding formats share. */
#pragma once

#include <unistd.h>

#include "file_of_bytes.h"
#include "formats/formats.h"

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

/* Every key that is there must be found, at its own row or an earlier one. */
static inline void check_keys(struct keys *keys)
{
    struct array *array;
    require(keys_array(keys, &array) == 0);
    for (uint64_t row = 0; row < MIN(array->count, 64); row++) {
        struct arena arena = {};
        struct span key;
        uint64_t found;
        require(array_read_run(array, row, 1, &key, &arena) == 0);
        require(keys_find(keys, &key, 1, &found) == 0 && found <= row);
        arena_free(&arena);
    }
    array_unref(array);
}

static inline void read_some(struct array *array)
{
    static char values[4096 * sizeof(double)];
    uint64_t count = MIN(array->count, sizeof values / sizeof(double));
    (void)array_read_run(array, 0, count, values, nullptr);
    (void)array_read_run(array, array->count - count, count, values, nullptr);
}

static inline void read_members(struct object *group)
{
    struct listing members = {};
    require(object_list(group, &members) == 0);
    for (size_t i = 0; i < listing_count(&members); i++) {
        struct object *member;
        if (object_open_member(group, listing_at(&members, i)->name, &member) < 0)
            continue;
        if (member->array && !member->error && !member->array->type->is_variable)
            read_some(member->array);
        object_unref(member);
    }
    listing_free(&members);
}

/* Opens the bytes as a table and reads it. `format` may be nullptr. */
static inline void fuzz_table(const char *format, const uint8_t *data, size_t size)
{
    static const char *roots[] = {"/"};
    struct settings settings = {.format = format, .allowed_roots = roots, .allowed_root_count = 1};
    /* Makes a table of tensors that have no vocabulary beside them. */
    if (format && strcmp(format, "safetensors") == 0)
        settings.vectors = "embeddings";
    struct file *file = file_of_bytes(&settings, data, size);
    struct object *group;
    /* Stands for an archive, so that there is a directory to look for companions in. */
    struct file *origin;
    require(file_open(&settings, "/proc/self/exe", &origin) == 0);
    if (formats_open(origin, file, "table", "/", origin->settings->vectors, &group) == 0) {
        struct table *table = table_of_group(group);
        if (table)
            check_keys(table->parts.keys);
        read_members(group);
        object_unref(group);
    }
    file_unref(origin);
    file_unref(file);
}
