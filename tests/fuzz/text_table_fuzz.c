/* text_table_fuzz.c: detection, and through it every text format. */
#include "tests/fuzz/table_harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_table(nullptr, data, size);
    return 0;
}
