#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The first line keeps every input a capture. */
    fuzz_samples(fuzz_file("TS 1699999999\n", data, size));
    return 0;
}
