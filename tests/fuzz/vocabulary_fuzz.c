/* vocabulary_fuzz.c: keys files and tokenizer.json. */
#include "formats/keys_file.h"
#include "formats/tokenizer.h"
#include "tests/fuzz/table_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct settings settings = {};
    struct file *file = file_of_bytes(&settings, data, size);
    struct buffer warnings = {};
    struct keys *keys;
    if (tokenizer_read(file, 16, &warnings, &keys) == 0 || keys_file_read(file, 16, &keys) == 0) {
        check_keys(keys);
        keys_unref(keys);
    }
    buffer_free(&warnings);
    file_unref(file);
    return 0;
}
