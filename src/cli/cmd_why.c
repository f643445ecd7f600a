/* dmon why: says what the limit is, from a moment's watch or from what was recorded. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/outputs.h"
#include "collect/block/lookup.h"
#include "loop/watch_for_cause.h"
#include "report/verdict_output.h"
#include "store/recording/folder.h"
#include "util/io.h"
#include "util/text.h"
#include "why/notes.h"
#include "why/verdict.h"

struct why {
    struct inquiry inquiry;
    bool has_question;            /* otherwise it is in the notes of a sample */
    struct selection named;       /* the devices among the arguments that are no paths */
    struct selection scope;       /* those with all that stands on them, and the paths' devices */
    const struct selection *read; /* what the reader of an input has found of the arguments */
};

struct search {
    const struct selection *selection;
    bool found;
};

static bool look_for_named(void *context, const struct disk_row *row)
{
    struct search *search = context;
    search->found |= selection_covers(search->selection, row);
    return !search->found;
}

static void add_names(struct selection *to, const struct selection *from)
{
    for (size_t i = 0; i < from->names.count; i++)
        selection_add_name(to, name_map_name(name_map_at(&from->names, i)));
}

static void take_question(struct why *why, const struct frame *frame)
{
    struct focus *focus = &why->inquiry.focus;
    const char *note = NULL;
    for (size_t i = 0; (note = notes_next(frame, "device", &i)) != NULL;)
        selection_add_name(&why->named, note);
    for (size_t i = 0; (note = notes_next(frame, "mounted", &i)) != NULL;)
        selection_add_name(&why->scope, note);
    if ((note = notes_next(frame, "pid", &(size_t){0})) != NULL)
        focus->is_followed = parse_u64(note, &focus->pid);
    if ((note = notes_next(frame, "program", &(size_t){0})) != NULL)
        text_copy(focus->program, sizeof focus->program, note);
    if ((note = notes_next(frame, "cgroup", &(size_t){0})) != NULL)
        text_copy(focus->cgroup, sizeof focus->cgroup, note);
}

static void take_frame(void *context, const struct frame *frame)
{
    struct why *why = context;
    if (!why->has_question)
        take_question(why, frame);
    if (why->read != NULL)
        add_names(&why->named, why->read);
    add_names(&why->scope, &why->named);
    /* Whoever asks about a disk means the filesystems and volumes on it too. */
    for (size_t i = 0; selection_narrows(&why->named) && i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        struct search search = {&why->named, false};
        frame_walk_down(frame, row, look_for_named, &search);
        if (search.found && row->type != TYPE_TOTAL)
            selection_add_name(&why->scope, row->device);
    }
    inquiry_take(&why->inquiry, frame);
}

/* This file takes none of a process's locks, so it answers while that waits for a disk. */
static bool check_process(uint64_t pid, struct error *error)
{
    char path[48];
    char status[1024];
    text_format(path, sizeof path, "/proc/%" PRIu64 "/status", pid);
    if (pid > INT32_MAX || !io_read_line(AT_FDCWD, path, status, sizeof status))
        return fail(error, "there is no process %" PRIu64 "; 'pgrep NAME' finds one", pid);
    const double leader = number_after(status, "Tgid:");
    return leader == (double)pid ||
           fail(error, "%" PRIu64 " is a thread; give its process, %.0f", pid, leader);
}

static bool spell_question(struct options *options, struct buf *notes, struct error *error)
{
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        const bool is_device = !is_path_argument(argument) || text_after(argument, "/dev/") != NULL;
        struct selection found = {.active_only = false};
        const bool exists = lookup_select(NULL, argument, &found, error);
        for (size_t n = 0; n < found.names.count; n++)
            buf_printf(notes, "%s %s\n", is_device ? "device" : "mounted",
                       name_map_name(name_map_at(&found.names, n)));
        add_names(&options->selection, &found);
        selection_free(&found);
        if (!exists)
            return false;
    }
    if (options->pid > 0)
        buf_printf(notes, "pid %" PRIu64 "\n", options->pid);
    if (options->program != NULL)
        buf_printf(notes, "program %s\n", options->program);
    if (options->cgroup != NULL)
        buf_printf(notes, "cgroup %s\n", options->cgroup);
    return options->pid == 0 || check_process(options->pid, error);
}

static bool check_folder(const struct options *options, struct error *error)
{
    char marker[PATH_MAX];
    if (options->record == NULL)
        return true;
    text_format(marker, sizeof marker, "%s/" RECORDING_MARKER, options->record);
    if (io_exists(AT_FDCWD, marker))
        return fail(error, "%s holds a recording already; name a new folder", options->record);
    return outputs_check(options, NULL, 0, error);
}

static bool watch(struct options *options, struct why *why, struct error *error)
{
    struct buf notes = {0};
    if (options->watch_ns == 0)
        options->watch_ns = 10 * NS_PER_S;
    if (options->watch_ns < NS_PER_S)
        return fail_usage(error,
                          "--time is too short to show a cause; give at least 1s, better 7s");
    options->all = options->cgroup != NULL; /* an idle one is a fair question too */
    why->inquiry.findings.is_current = true;
    bool ok = check_folder(options, error) && spell_question(options, &notes, error);
    if (ok && isatty(STDERR_FILENO))
        warn_user("watching for %s; Ctrl-C answers from what was seen",
                  say_seconds(seconds_of(options->watch_ns)).text);
    const struct cause_watch plan = {options, &why->inquiry, buf_text(&notes), take_frame, why};
    ok = ok && watch_for_cause(&plan, error);
    buf_free(&notes);
    return ok;
}

static bool read_input(struct options *options, struct why *why, struct error *error)
{
    struct focus *focus = &why->inquiry.focus;
    struct inputs inputs;
    struct series series = {0};
    enum next next = NEXT_FAILED;
    if (options->watch_ns > 0 || options->probes_headroom || options->record != NULL)
        return fail_usage(error, "--time, --probe and --record are for a live watch, and cannot go "
                                 "with --input, --from or --to");
    focus->pid = options->pid;
    text_copy(focus->program, sizeof focus->program, text_or(options->program, ""));
    text_copy(focus->cgroup, sizeof focus->cgroup, text_or(options->cgroup, ""));
    why->has_question = focus_narrows(focus) || options->argument_count > 0;
    why->read = &options->selection;
    bool ok = inputs_from_path(options, options->input, &inputs, error);
    inputs.files.options.lead_in_s = LOOKS_BACK_S;
    inputs.files.options.needs = findings_tables();
    ok = ok && series_open(&series, &inputs.files, true, error);
    while (ok && (next = series_next(&series, error)) == NEXT_FOUND) {
        if (series.joins.named_hosts > 1)
            ok = fail(error, "the input is of several hosts; 'dmon report' ranks them");
        take_frame(why, series.frame);
    }
    ok = ok && next == NEXT_END && series_check_samples(&series, error) &&
         inputs_conclude(&inputs, &series, error);
    series_close(&series);
    inputs_free(&inputs);
    return ok && (why->inquiry.overview.seconds > 0 || why->inquiry.overview.printed_by != NULL ||
                  fail(error, "the input has no interval to judge; two samples make one"));
}

static bool check_focus(const struct focus *focus, bool is_live, struct error *error)
{
    if (!focus_narrows(focus) || focus->is_found)
        return true;
    if (!is_live)
        return fail(error, "the input has nothing on %s, which may have done nothing in that time",
                    focus->name);
    if (focus->cgroup[0] != '\0')
        return fail(error, "there is no cgroup '%s'; 'dmon -b --view cgroups --all' lists them",
                    focus->cgroup);
    return focus->pid > 0 ||
           fail(error, "no process is called '%s'; 'ps -e' lists their names", focus->program);
}

static bool answer(struct options *options, struct why *why, struct error *error)
{
    const bool is_live = options->input == NULL && options->from.kind == MOMENT_NONE &&
                         options->to.kind == MOMENT_NONE;
    if ((options->pid > 0) + (options->program != NULL) + (options->cgroup != NULL) > 1)
        return fail_usage(error, "choose one of --pid, --program and --cgroup, not two");
    if (!(is_live ? watch : read_input)(options, why, error) ||
        !check_focus(&why->inquiry.focus, is_live, error))
        return false;
    verdict_reach(&why->inquiry);
    struct buf out = {0};
    (options->json ? verdict_add_json : verdict_add_text)(&out, &why->inquiry);
    const bool printed = print_all(&out, error);
    buf_free(&out);
    return printed;
}

static bool run(struct options *options, int *status, struct error *error)
{
    static struct why why;
    *status = EXIT_DONE;
    inquiry_begin(&why.inquiry, &why.scope);
    const bool ok = answer(options, &why, error);
    inquiry_free(&why.inquiry);
    selection_free(&why.named);
    selection_free(&why.scope);
    return ok;
}

const struct command command_why = {
    "why",
    FOR_WHY,
    "  sudo dmon why                   watch for 10 s, and name the cause\n"
    "  sudo dmon why /srv/pg --probe   only that storage; has it more to give?\n"
    "  sudo dmon why --program mysqld  is it waiting for storage, and for whom?\n"
    "  sudo dmon why --from 02:10 --to 02:20    last night, from the service's recording\n"
    "  dmon why --input iostat.txt     from what somebody has sent\n",
    "dmon why [DEVICE|PATH ...] [OPTIONS]",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
