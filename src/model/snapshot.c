#include "model/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum { OLD_PARTITION_FIELDS = 4, BASIC_FIELDS = 11, DISCARD_FIELDS = 15, FLUSH_FIELDS = 17 };

void snapshot_reset(struct snapshot *snapshot)
{
    snapshot->count = 0;
    snapshot->host = NULL;
    for (size_t i = 0; i < HOST_FIGURES; i++)
        *host_figure(&snapshot->machine, i) = UNKNOWN;
}

struct reading *snapshot_add(struct snapshot *snapshot)
{
    struct reading *reading = ARRAY_PUSH(snapshot->readings, snapshot->count, snapshot->capacity);
    reading->calls = NULL;
    reading->info = NULL;
    reading->wanted = false;
    return reading;
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->readings);
    *snapshot = (struct snapshot){0};
}

bool counters_all_zero(const struct counters *counters)
{
    uint64_t any = counters->in_flight | counters->busy_ms | counters->queue_ms;
    for (size_t i = 0; i < OP_KINDS; i++)
        any |= counters->op[i].requests | counters->op[i].sectors;
    return any == 0;
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static struct op_counters op_at(const uint64_t *field)
{
    return (struct op_counters){field[0], field[1], field[2], (uint32_t)field[3]};
}

bool counters_parse(struct counters *counters, const char *numbers)
{
    /* An unused device, of which there can be thousands. */
    static const char unused[] = " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n";
    if (strncmp(numbers, unused, strlen(unused)) == 0) {
        *counters = (struct counters){.counted = COUNTED_FLUSHES};
        return true;
    }
    uint64_t field[FLUSH_FIELDS] = {0};
    size_t count = 0;
    /* Lines have grown twice and may grow again: take the complete groups of whatever comes. */
    for (uint64_t value = 0; scan_u64(&numbers, &value); count++)
        if (count < FLUSH_FIELDS)
            field[count] = value;
    numbers = skip_blanks(numbers);
    if (*numbers != '\n' && *numbers != '\0')
        return false;
    *counters = (struct counters){.counted = COUNTED_TRANSFERS};
    if (count == OLD_PARTITION_FIELDS) {
        counters->op[OP_READ] = (struct op_counters){.requests = field[0], .sectors = field[1]};
        counters->op[OP_WRITE] = (struct op_counters){.requests = field[2], .sectors = field[3]};
        return true;
    }
    counters->op[OP_READ] = op_at(&field[0]);
    counters->op[OP_WRITE] = op_at(&field[4]);
    /* Old kernels let the in-flight count go negative, and print it unsigned. */
    counters->in_flight = field[8] > INT32_MAX ? 0 : (uint32_t)field[8];
    counters->busy_ms = (uint32_t)field[9];
    counters->queue_ms = (uint32_t)field[10];
    counters->counted = COUNTED_TIMES;
    if (count >= DISCARD_FIELDS) {
        counters->op[OP_DISCARD] = op_at(&field[11]);
        counters->counted = COUNTED_DISCARDS;
    }
    if (count >= FLUSH_FIELDS) {
        counters->op[OP_FLUSH] =
            (struct op_counters){.requests = field[15], .ms = (uint32_t)field[16]};
        counters->counted = COUNTED_FLUSHES;
    }
    return count >= BASIC_FIELDS;
}

bool reading_parse(struct reading *reading, const char *line)
{
    uint64_t major = 0;
    uint64_t minor = 0;
    if (!scan_u64(&line, &major) || !scan_u64(&line, &minor) || skip_blanks(line) == line)
        return false;
    line = skip_blanks(line);
    size_t length = 0;
    while ((uint8_t)line[length] > ' ')
        length++;
    if (length == 0 || length >= sizeof reading->name)
        return false;
    memcpy(reading->name, line, length);
    reading->name[length] = '\0';
    reading->major = (uint32_t)major;
    reading->minor = (uint32_t)minor;
    return counters_parse(&reading->counters, line + length);
}
