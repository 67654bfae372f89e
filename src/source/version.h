/* version.h: what stands behind a struct file. Private to this folder. */
#pragma once

#include "base/map.h"
#include "base/work.h"
#include "source/handles.h"

/* Start from {}. They are never removed while their owner lives. */
struct dependencies {
    struct map by_path;
    _Atomic(struct dependency *) newest;
    uint64_t visited_by; /* the latest search for a cycle */
};

struct version {
    struct file file;
    struct refs refs;
    struct map_link link;
    struct handle handle;
    atomic_bool is_stale;    /* a lookup would now give something else */
    atomic_bool has_changed; /* its own bytes are gone */
    atomic_int_fast64_t checked_at;
    struct once mapped;
    struct memory_map *mapping;
    struct dependencies dependencies;
    char path[];
};

static inline struct version *version_of(struct file *file)
{
    return (struct version *)file;
}

/* file_read.c: whether the open descriptor still has this version's bytes. */
bool version_is_intact(const struct version *version);

/* dependencies.c */
bool dependencies_are_current(const struct dependencies *dependencies);
void dependencies_free(struct dependencies *dependencies);
