#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "model/snapshot.h"

static void check_name(const char *name)
{
    char other[DEVICE_NAME_MAX];
    bool sure = false;
    REQUIRE(name[0] != '\0' && strlen(name) < DEVICE_NAME_MAX);
    REQUIRE(device_type_by_name(name) != TYPE_TOTAL);
    if (device_disk_of_partition(name, other, &sure) || device_head_of_path(name, other))
        REQUIRE(strlen(other) < strlen(name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    for (const char *line = text; line != NULL; line = strchr(line, '\n')) {
        struct reading reading;
        struct counters counters;
        line += *line == '\n';
        if (reading_parse(&reading, line))
            check_name(reading.name);
        if (counters_parse(&counters, line))
            REQUIRE(counters.counted <= COUNTED_FLUSHES);
    }
    free(text);
    return 0;
}
