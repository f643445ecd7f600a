#include "cli/probe_load.h"

#include <stdlib.h>

#include "cli/inputs.h"
#include "model/load_summary.h"
#include "util/text.h"

struct search {
    const char *wanted; /* a name, a label or a mount point; NULL if none was given */
    struct load_summary summary;
    struct name_map busy; /* the devices that made any request */
    char device[DEVICE_NAME_MAX], host[256];
    bool found, has_many_hosts;
};

static bool is_wanted(const struct search *search, const struct disk_row *row)
{
    const char *name = text_or(text_after(search->wanted, "/dev/mapper/"),
                               text_or(text_after(search->wanted, "/dev/"), search->wanted));
    return text_equal(name, row->device) || text_equal(name, text_or(row->label, "")) ||
           text_equal(name, text_or(row->mount, ""));
}

static void take_frame(struct search *search, const struct frame *frame, const char *host)
{
    const struct disk_row *match = NULL;
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        if (row->op[OP_READ].per_s + row->op[OP_WRITE].per_s > 0 && row->type != TYPE_TOTAL)
            name_map_obtain(&search->busy, row->device, NULL);
        if (match == NULL && search->wanted != NULL && is_wanted(search, row))
            match = row;
    }
    if (match == NULL)
        return;
    search->has_many_hosts |=
        search->host[0] != '\0' && host[0] != '\0' && !text_equal(host, search->host);
    if (host[0] != '\0')
        text_copy(search->host, sizeof search->host, host);
    text_copy(search->device, sizeof search->device, match->device);
    search->found = true;
    /* A paste without a clock does not tell its interval, but its blocks weigh the same. */
    struct load_sample sample = load_sample_of(match);
    sample.seconds = known(sample.seconds) ? sample.seconds : 1;
    if (match->state != STATE_SINCE_BOOT)
        load_summary_take(&search->summary, sample);
}

static bool read_input(struct options *options, struct search *search, struct error *error)
{
    struct options reading = *options;
    struct inputs inputs;
    struct series series = {0};
    enum next next = NEXT_FAILED;
    reading.argument_count = 0; /* those are the probe's name and its target */
    reading.all = true;
    bool ok = inputs_from_path(&reading, options->input, &inputs, error);
    inputs.files.can_restart = true;
    ok = ok && series_open(&series, &inputs.files, true, error);
    while (ok && (next = series_next(&series, error)) == NEXT_FOUND) {
        if (series.restarted)
            search->summary = (struct load_summary){0};
        take_frame(search, series.frame, join_check_host(&series.joins));
    }
    ok = ok && next == NEXT_END && series_check_samples(&series, error) &&
         inputs_conclude(&inputs, &series, error);
    series_close(&series);
    inputs_free(&inputs);
    return ok;
}

static bool refuse_device(const struct search *search, struct error *error)
{
    enum { MOST_NAMED = 12 };
    char names[512] = "";
    for (size_t i = 0; i < MIN(search->busy.count, MOST_NAMED); i++)
        text_append(names, sizeof names, " %s", name_map_name(name_map_at(&search->busy, i)));
    if (search->wanted == NULL)
        error_set(error, 0, true, "name the device whose load is meant, with --device");
    else
        error_set(error, 0, true, "the input has no device '%s'", search->wanted);
    if (search->busy.count > 0)
        error_hint(error, "these had a load:%s%s", names,
                   search->busy.count > MOST_NAMED ? " and more" : "");
    return false;
}

static bool shape_load(const struct search *search, struct probe_request *request,
                       struct error *error)
{
    const struct load_summary *summary = &search->summary;
    const struct demand shape = load_summary_demand(summary);
    if (search->has_many_hosts)
        return fail(error, "the input has %s of several hosts; give one host's", search->device);
    if (summary->samples == 0)
        return fail(error,
                    "the input has only the average of %s since boot, which hides its peaks; give "
                    "samples, as from 'iostat -x 1 60'",
                    search->device);
    if (shape.ops_s.p99 == 0)
        return fail(error,
                    "%s was idle for 99%% of that time; choose a busy stretch with --from and --to",
                    search->device);
    if (!known(shape.ops_s.p99 + shape.kib_s.p99 + shape.read_pct + shape.request_kib))
        return fail(error,
                    "the input does not give the reads and writes of %s apart, with their bytes; "
                    "'iostat -x' does",
                    search->device);
    /* The mean sizes are scaled, so that the bytes a second are at their own p99 too. */
    const double scale = ratio(shape.kib_s.p99, shape.ops_s.p99 * shape.request_kib);
    const double flushes_per_write =
        ratio(shape.flushes_s, ratio(summary->writes.amount, summary->writes.seconds));
    request->load = (struct recorded_load){
        .ops_s = shape.ops_s.p99,
        .size_kib = {scale * shape.read_size_kib, scale * shape.write_size_kib},
        .flushes_per_write = flushes_per_write > 1 ? 1 : flushes_per_write};
    text_copy(request->load.device, sizeof request->load.device, search->device);
    request->mix = (struct probe_mix){true, (uint32_t)rounded(shape.read_pct)};
    return true;
}

bool probe_load_read(struct options *options, struct error *error)
{
    struct search *search = memory_new(1, sizeof *search);
    search->wanted = options->device;
    search->busy.record_size = 1;
    bool ok = read_input(options, search, error);
    if (ok)
        ok = search->found ? shape_load(search, &options->probe, error)
                           : refuse_device(search, error);
    name_map_clear(&search->busy);
    free(search);
    return ok;
}
