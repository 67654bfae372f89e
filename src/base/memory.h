/* memory.h: checked allocation, checked sizes and reference counts. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/error.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define CACHE_LINE ((size_t)64)
#define COUNT_OF(items) (sizeof(items) / sizeof((items)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

/* These return nullptr with the cause recorded; the caller returns -ENOMEM. Release with free(). */
void *allocate(size_t count, size_t size); /* zeroed */
void *allocate_uninitialised(size_t count, size_t size);
char *copy_text(const char *text, size_t size); /* adds a NUL */
PRINTF_LIKE(1) char *format_text(const char *format, ...);

/* Fails with EOVERFLOW past INT64_MAX, the largest size of a file. */
int multiply_sizes(uint64_t a, uint64_t b, uint64_t *product);

static inline uint64_t divide_up(uint64_t a, uint64_t b)
{
    return a / b + (a % b != 0);
}

static inline void raise_to(atomic_int_fast64_t *peak, int64_t value)
{
    int_fast64_t seen = *peak;
    while (value > seen && !atomic_compare_exchange_weak(peak, &seen, value)) {
    }
}

/* A zeroed count stands for the one reference that its creator holds. */
struct refs {
    atomic_long others;
};

static inline void refs_take(struct refs *refs)
{
    atomic_fetch_add_explicit(&refs->others, 1, memory_order_relaxed);
}

/* True if that was the last reference. */
static inline bool refs_drop(struct refs *refs)
{
    return atomic_fetch_sub_explicit(&refs->others, 1, memory_order_acq_rel) == 0;
}

/* For a registry that holds no reference of its own: fails if the last one is already gone. */
static inline bool refs_take_if_alive(struct refs *refs)
{
    long others = atomic_load(&refs->others);
    while (others >= 0)
        if (atomic_compare_exchange_weak(&refs->others, &others, others + 1))
            return true;
    return false;
}
