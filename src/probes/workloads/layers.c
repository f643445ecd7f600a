/* The same sequential read through each layer, to name the one that limits a plain read. */
#include "probes/session.h"
#include "util/text.h"

/* A layer that keeps this share of the speed below it is not the limit. */
#define KEEPS_UP 0.7
#define CPU_BOUND 0.7

enum { NUL, ZERO, RAW, BLOCK, DIRECT, COLD, WARM, MAPPED, LAYERS };

static const struct step layers[LAYERS] = {
    [NUL] = {"null", .source = SOURCE_NULL, .mode = MODE_NONE},
    [ZERO] = {"zero", .source = SOURCE_ZERO, .mode = MODE_NONE},
    [RAW] = {"device-direct", .source = SOURCE_DEVICE, .mode = MODE_DIRECT},
    [BLOCK] = {"device-cold", .source = SOURCE_DEVICE, .mode = MODE_COLD},
    [DIRECT] = {"file-direct", .source = SOURCE_TARGET, .mode = MODE_DIRECT},
    [COLD] = {"file-cold", .source = SOURCE_TARGET, .mode = MODE_COLD},
    [WARM] = {"file-warm", .source = SOURCE_TARGET, .mode = MODE_WARM},
    [MAPPED] = {"file-mapped", &engine_mapped, .source = SOURCE_TARGET, .mode = MODE_WARM},
};

/* Each layer's rows with the smallest block and the best speed. A skipped row is all unknown. */
struct results {
    const struct probe_row *small[LAYERS], *best[LAYERS];
};

static bool run_layer(struct session *session, size_t which, uint64_t block_bytes,
                      struct results *results)
{
    struct step step = layers[which];
    step.block_bytes = block_bytes;
    step_name(&step, layers[which].name, block_bytes);
    if (step.mode != MODE_DIRECT && step.mode != MODE_COLD)
        step.time_ns = session->request.time_ns / 2;
    const struct probe_row *row = NULL;
    if (step.source == SOURCE_TARGET && session->target.kind == TARGET_DEVICE)
        row = session_add_rows(session, &step, "the file rows need a file or a directory");
    else
        row = driver_run(session, &step, NULL);
    if (row == NULL)
        return false;
    const struct probe_row **small = &results->small[which];
    const struct probe_row **best = &results->best[which];
    if (*small == NULL || (*small)->skipped ||
        (!row->skipped && row->block_bytes < (*small)->block_bytes))
        *small = row;
    if (*best == NULL || or_zero(row->kib_s) > or_zero((*best)->kib_s))
        *best = row;
    return true;
}

static double request_bytes(const struct probe_row *row)
{
    return ratio(row->device_bytes, row->device_ops);
}

static const char *name_limit(const struct results *r, const struct probe_row *plain,
                              const struct probe_row *ceiling)
{
    if (plain->kib_s >= KEEPS_UP * ceiling->kib_s)
        return "device";
    if (plain->kib_s >= KEEPS_UP * r->best[DIRECT]->kib_s)
        return "filesystem";
    if (plain->user_s + plain->sys_s >= CPU_BOUND * plain->real_s)
        return r->small[NUL]->mean_us > plain->mean_us / 2 ? "syscall" : "cache";
    if (!(request_bytes(plain) >= 0.6 * request_bytes(ceiling)))
        return "readahead";
    /* In a short step, much of what a large window fetches is still ahead of the reader. */
    if (plain->device_bytes / 1024 / plain->real_s >= KEEPS_UP * ceiling->kib_s)
        return "device";
    return plain->kib_s < KEEPS_UP * r->small[BLOCK]->kib_s ? "filesystem" : "cache";
}

static void say_limit(struct session *session, const char *limit, const struct probe_row *plain)
{
    if (text_equal(limit, "device"))
        session_say(session, "The device is the limit: the layers above it add little.");
    else if (text_equal(limit, "filesystem"))
        session_say(
            session,
            "The filesystem is the limit; 'dmon files' shows whether the file is fragmented.");
    else if (text_equal(limit, "syscall"))
        session_say(session, "The system call is the limit: read in larger blocks.");
    else if (text_equal(limit, "cache"))
        session_say(session,
                    "The page cache is the limit: filling it and copying from it takes the time.");
    else
        session_say(session,
                    "Read-ahead is the limit: its window (%s) reaches the device as requests of "
                    "only %s. Try a larger read_ahead_kb.",
                    say_bytes(session->target.read_ahead_kib * 1024).text,
                    say_bytes(request_bytes(plain)).text);
}

static double at_least_zero(double figure)
{
    return figure < 0 ? 0 : figure;
}

/* What each layer adds to one block of a plain read. */
static void say_costs(struct session *session, const struct results *r,
                      const struct probe_row *plain, const struct probe_row *ceiling)
{
    const double block_kib = plain->block_bytes / 1024;
    const double device_us = 1e6 * ratio(block_kib, ceiling->kib_s);
    const double direct_us = 1e6 * ratio(block_kib, r->best[DIRECT]->kib_s);
    const struct {
        const char *key, *name;
        double us;
    } costs[] = {
        {"syscall_us", "call", r->small[NUL]->mean_us},
        {"copy_us", "copy", at_least_zero(r->small[ZERO]->mean_us - r->small[NUL]->mean_us)},
        {"cache_us", "cache", at_least_zero(r->small[WARM]->mean_us - r->small[ZERO]->mean_us)},
        {"filesystem_us", "filesystem",
         r->best[RAW]->skipped ? UNKNOWN : at_least_zero(direct_us - device_us)},
        {"readahead_us", "filling the cache",
         at_least_zero(plain->mean_us - max_known(direct_us, device_us) -
                       or_zero(r->small[WARM]->mean_us))},
        {"device_us", "device", device_us},
    };
    char list[400] = "";
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        probe_figure_set(&session->result.summary, costs[i].key, costs[i].us);
        if (known(costs[i].us))
            text_append(list, sizeof list, "%s%s %s", list[0] != '\0' ? ", " : "", costs[i].name,
                        costs[i].us > 0 ? say_seconds(costs[i].us / 1e6).text : "nothing");
    }
    session_say(session, "Per block: %s.", list);
}

static void conclude(struct session *session, const struct results *r)
{
    const struct probe_row *plain = r->small[COLD]->skipped ? r->small[BLOCK] : r->small[COLD];
    const struct probe_row *ceiling = or_zero(r->best[RAW]->kib_s) > or_zero(r->best[DIRECT]->kib_s)
                                          ? r->best[RAW]
                                          : r->best[DIRECT];
    if (plain->skipped || ceiling->skipped || !session->result.trusted) {
        session_say(session, "Too many rows were skipped to name the limit.");
        return;
    }
    const char *limit = name_limit(r, plain, ceiling);
    probe_figure_set_text(&session->result.summary, "limit", limit);
    session_say(session, "A plain cold read in blocks of %s gets %s, and the device can give %s.",
                say_bytes(plain->block_bytes).text, say_speed(plain->kib_s).text,
                say_speed(ceiling->kib_s).text);
    say_limit(session, limit, plain);
    say_costs(session, r, plain, ceiling);
}

static bool run(struct session *session)
{
    const struct number_list *blocks = &session->request.blocks;
    struct results results = {0};
    uint64_t largest = 0;
    session->result.planned_rows = LAYERS * blocks->count;
    for (size_t layer = 0; layer < LAYERS; layer++) {
        for (size_t i = 0; i < blocks->count; i++) {
            largest = MAX(largest, blocks->at[i]);
            if (!run_layer(session, layer, blocks->at[i], &results))
                return false;
        }
        /* Only large direct reads show what the device can give. */
        if (layers[layer].mode == MODE_DIRECT && largest < MIB &&
            !run_layer(session, layer, MIB, &results))
            return false;
    }
    conclude(session, &results);
    return true;
}

const struct probe probe_layers = {
    .about = {"layers", "One read through each layer: call, cache, filesystem, device", false},
    .takes = TAKES_BLOCK,
    .size_bytes = 128 * MIB,
    .time_ns = 500 * NS_PER_MS,
    .blocks = {{4 * KIB, 64 * KIB, MIB}, 3},
    .evicts = true,
    .also = "it also reads the device under it, if permitted",
    .columns = "step,kib_s,mean_us,device_ops,device_size_bytes,spread_pct",
    .bar = "kib_s",
    .spans_magnitudes = true,
    .word_key = "limit",
    .summary_keys = "limit,syscall_us,copy_us,cache_us,filesystem_us,readahead_us,device_us",
    .run = run,
};
