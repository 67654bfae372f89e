#include "base/memory.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory)
        error_set("out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *allocate_uninitialised(size_t count, size_t size)
{
    size_t bytes;
    return checked(ckd_mul(&bytes, count, size) ? nullptr : malloc(MAX(bytes, 1)));
}

char *copy_text(const char *text, size_t size)
{
    char *copy = allocate_uninitialised(size + 1, 1);
    if (!copy)
        return nullptr;
    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(size < 0 ? nullptr : text);
}

int multiply_sizes(uint64_t a, uint64_t b, uint64_t *product)
{
    if (ckd_mul(product, a, b) || *product > INT64_MAX)
        return fail(EOVERFLOW, "it declares more than 8 EiB, the largest size of a file");
    return 0;
}
