/* hdf5_heap_fuzz.c: strings from any global heap are bytes of the file, or an error.
 *
 * The input is a file that starts with the stored form of two strings. */
#include "file_of_bytes.h"
#include "hdf5/routes.h"
#include "source/stored.h"

static void read_strings(struct file *file, struct span content)
{
    const uint64_t count = 2;
    struct element element = {.type = dtype_string()};
    struct dtype *type;
    struct array *stored;
    struct array *strings;
    if (heap_stored_type(&type) < 0 || stored_array(file, 0, type, 1, &count, &stored) < 0 ||
        heap_array(&(struct place){file, 1, &element, 1, &count}, 0, stored, &strings) < 0)
        abort();
    struct arena arena = {};
    struct span values[2];
    if (array_read_run(strings, 0, count, values, &arena) == 0)
        for (size_t i = 0; i < count; i++)
            if (!memmem(content.data, content.size, values[i].data, values[i].size))
                abort();
    arena_free(&arena);
    array_unref(strings);
    array_unref(stored);
    dtype_unref(type);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct settings settings;
    struct file *file = file_of_bytes(&settings, data, size);
    read_strings(file, (struct span){(const char *)data, size});
    file_unref(file);
    return 0;
}
