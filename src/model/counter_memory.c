#include "model/counter_memory.h"

void counter_memory_subtract(struct counter_memory *memory, const char *key, double *values,
                             size_t count)
{
    bool added = false;
    memory->last.record_size = count * sizeof(double);
    double *last = name_map_obtain(&memory->last, key, &added);
    for (size_t i = 0; i < count; i++) {
        const double grown = values[i] - last[i];
        last[i] = values[i];
        values[i] = !added && grown >= 0 ? grown : UNKNOWN;
    }
}

bool counter_memory_has(const struct counter_memory *memory, const char *key)
{
    return name_map_find(&memory->last, key) != NULL;
}

void counter_memory_sweep(struct counter_memory *memory)
{
    name_map_sweep(&memory->last);
}

void counter_memory_free(struct counter_memory *memory)
{
    name_map_clear(&memory->last);
}
