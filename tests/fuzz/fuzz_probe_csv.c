#include <stdlib.h>

#include "fuzz.h"
#include "output/probe_compare.h"
#include "output/probe_output.h"
#include "util/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct probe_result *old = memory_new(2, sizeof *old);
    struct probe_result *now = old + 1;
    struct error error = {0};
    struct buf out = {0};
    if (compare_load(fuzz_file("", data, size), "seqread", old, &error)) {
        *now = *old;
        compare_setups(now, old);
        compare_add_text(&out, now, old);
        probe_add_csv(&out, now, old);
        probe_add_json(&out, now, old);
    } else {
        REQUIRE(error.text[0] != '\0');
    }
    buf_free(&out);
    free(old);
    return 0;
}
