#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_samples(fuzz_file("", data, size));
    return 0;
}
