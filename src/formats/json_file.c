/* json_file.c: reads a bounded piece of a file, as text or as jansson's tree. */
#include "formats/json_file.h"

#include "formats/json_scan.h"

/* Twice the largest tokenizer in common use. */
#define LARGEST_DOCUMENT (64 * MIB)

int json_file_load(struct file *file, uint64_t offset, uint64_t size, char **out)
{
    if (size > LARGEST_DOCUMENT)
        return fail(EFBIG, "its JSON is larger than the limit of %zu MiB", LARGEST_DOCUMENT / MIB);
    *out = allocate(size + JSON_SCAN_PADDING, 1);
    if (!*out)
        return -ENOMEM;
    int status = file_read(file, offset, size, *out);
    if (status < 0)
        free(*out);
    return status;
}

int json_file_read(struct file *file, uint64_t offset, uint64_t size, json_t **out)
{
    char *text;
    TRY(json_file_load(file, offset, size, &text));
    json_error_t error;
    *out = json_loadb(text, size, JSON_ALLOW_NUL, &error);
    free(text);
    /* jansson gives no cause for some of its failures to allocate. */
    if (!*out && (!error.text[0] || json_error_code(&error) == json_error_out_of_memory))
        return fail(ENOMEM, "out of memory for its JSON");
    if (!*out)
        return fail(EINVAL, "its JSON is damaged at byte %d: %s", error.position, error.text);
    if (json_is_object(*out))
        return 0;
    json_decref(*out);
    return fail(EINVAL, "its JSON is not an object");
}

bool json_to_count(const json_t *value, uint64_t *count)
{
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

struct span json_to_span(const json_t *value)
{
    return (struct span){json_is_string(value) ? json_string_value(value) : "",
                         json_string_length(value)};
}
