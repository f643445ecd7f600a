/* Creates, stats, renames and unlinks many small files, with and without sync. */
#include "probes/scratch_dir.h"
#include "probes/session.h"
#include "util/text.h"

enum { CREATE, STAT, RENAME, UNLINK, OPERATIONS };
/* What a small file takes at the least. */
#define FILE_SPACE (4 * KIB)

static const struct {
    const char *name;
    const struct engine *engine;
} operations[OPERATIONS] = {{"create", &engine_create},
                            {"stat", &engine_stat},
                            {"rename", &engine_rename},
                            {"unlink", &engine_unlink}};

static bool run_operations(struct session *session, struct scratch_dir *directories,
                           bool synchronous, const struct probe_row *rows[OPERATIONS])
{
    const uint64_t file_bytes = session->request.blocks.at[0];
    const uint64_t most_files = session->working_set_bytes / MAX(file_bytes, FILE_SPACE);
    for (size_t i = 0; i < OPERATIONS; i++) {
        if (i == STAT && synchronous)
            continue;
        struct step step = {.engine = operations[i].engine,
                            .mode = i == STAT ? MODE_WARM : MODE_BUFFERED,
                            .write_pct = ALL_WRITES,
                            .block_bytes = file_bytes,
                            .jobs = session->request.jobs,
                            .synchronous = synchronous,
                            .once = i != STAT,
                            .context = directories};
        step.span_bytes = MAX(most_files, step_jobs(&step)) * file_bytes;
        text_format(step.name, sizeof step.name, "%s%s", operations[i].name,
                    synchronous ? "-sync" : "");
        step_name_load(&step);
        rows[i] = driver_run(session, &step, NULL);
        if (rows[i] == NULL)
            return false;
    }
    return true;
}

static bool run_in_scratch_dirs(struct session *session, bool synchronous,
                                const struct probe_row *rows[OPERATIONS])
{
    struct scratch_dir directories[MOST_JOBS];
    struct error *error = &session->result.error;
    size_t count = 0;
    bool ok = true;
    while (ok && count < MAX(session->request.jobs, 1))
        ok = scratch_dir_open(&directories[count++], &session->target, error);
    if (ok)
        ok = run_operations(session, directories, synchronous, rows);
    while (count > 0)
        ok &= scratch_dir_close(&directories[--count], &session->target,
                                ok ? error : &session->leftover);
    return ok;
}

static bool run(struct session *session)
{
    const struct probe_row *plain[OPERATIONS];
    const struct probe_row *synced[OPERATIONS];
    session->result.planned_rows = 2 * OPERATIONS - 1;
    if (!run_in_scratch_dirs(session, false, plain) || !run_in_scratch_dirs(session, true, synced))
        return false;
    const struct probe_row *durable = synced[CREATE];
    session_set(session, "create_ops_s", plain[CREATE]->ops_s, plain[CREATE]);
    session_set(session, "create_sync_ops_s", durable->ops_s, durable);
    session_say(session,
                "It creates %s small files a second, or %s if each must survive a crash: a sync "
                "makes it %s times slower.",
                say_number(plain[CREATE]->ops_s).text, say_number(durable->ops_s).text,
                say_number(ratio(plain[CREATE]->ops_s, durable->ops_s)).text);
    if (known(durable->device_ops))
        session_say(session, "Each such file costs the device %s writes (%s) and %s flushes.",
                    say_number(ratio(durable->device_ops, durable->ops)).text,
                    say_bytes(ratio(durable->device_bytes, durable->ops)).text,
                    say_number(ratio(durable->device_flushes, durable->ops)).text);
    return true;
}

const struct probe probe_metadata = {
    .about = {"metadata", "Create, stat, rename and unlink small files, with and without sync",
              true},
    .takes = TAKES_BLOCK | TAKES_JOBS,
    .size_bytes = 16 * MIB,
    .time_ns = NS_PER_S,
    .blocks = {{KIB}, 1},
    .write_pct = ALL_WRITES,
    .starts_empty = true,
    .also = "it is in small files, in a directory for each job that is removed afterwards",
    .columns = "step,ops_s,p50_us,p99_us,device_ops_per_op,flushes_per_op",
    .bar = "ops_s",
    .spans_magnitudes = true,
    .summary_keys = "create_ops_s,create_sync_ops_s",
    .run = run,
};
