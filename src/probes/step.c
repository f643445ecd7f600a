#include "probes/step.h"

#include <inttypes.h>

#include "util/text.h"

uint32_t step_depth(const struct step *step)
{
    return MAX(step->depth, 1);
}

uint32_t step_jobs(const struct step *step)
{
    return MAX(step->jobs, 1);
}

uint64_t step_request_bytes(const struct step *step, enum op op)
{
    return step->op_bytes[op] > 0 ? step->op_bytes[op] : step->block_bytes;
}

bool step_makes(const struct step *step, enum op op)
{
    return op == OP_WRITE ? step->write_pct > 0 : step->write_pct < ALL_WRITES;
}

bool step_any_writes(const struct step *step)
{
    for (; step != NULL; step = step->beside)
        if (step_makes(step, OP_WRITE))
            return true;
    return false;
}

void step_name(struct step *step, const char *prefix, uint64_t bytes)
{
    if (bytes % KIB != 0 || bytes == 0)
        text_format(step->name, sizeof step->name, "%s-%" PRIu64, prefix, bytes);
    else if (bytes % MIB != 0)
        text_format(step->name, sizeof step->name, "%s-%" PRIu64 "k", prefix, bytes / KIB);
    else
        text_format(step->name, sizeof step->name, "%s-%" PRIu64 "M", prefix, bytes / MIB);
}

void step_name_load(struct step *step)
{
    if (step->depth > 1)
        text_append(step->name, sizeof step->name, "-depth-%u", step->depth);
    if (step->jobs > 1)
        text_append(step->name, sizeof step->name, "-jobs-%u", step->jobs);
}
