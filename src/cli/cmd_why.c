/* dmon why: watches for a moment, and then says what the limit is. */
#include <unistd.h>

#include "cli/commands.h"
#include "cli/whose.h"
#include "collect/block/lookup.h"
#include "loop/watch_for_cause.h"
#include "report/verdict_output.h"
#include "util/text.h"

struct why {
    struct inquiry inquiry;
    struct whose whose;
    struct selection named; /* the devices among the arguments that are no paths */
    struct selection scope; /* those with all that stands on them, and the paths' devices */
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

/* Whoever asks about a disk means the filesystems and volumes on it too. */
static void prepare(void *context, const struct frame *frame)
{
    struct why *why = context;
    whose_take(&why->whose, frame);
    for (size_t i = 0; selection_narrows(&why->named) && i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        struct search search = {&why->named, false};
        frame_walk_down(frame, row, look_for_named, &search);
        if (search.found && row->type != TYPE_TOTAL)
            selection_add_name(&why->scope, row->device);
    }
}

static void add_names(struct selection *to, const struct selection *from)
{
    for (size_t i = 0; i < from->names.count; i++)
        selection_add_name(to, name_map_name(name_map_at(&from->names, i)));
}

static bool select_devices(struct options *options, struct why *why, struct error *error)
{
    for (size_t i = 0; i < options->argument_count; i++) {
        const char *argument = options->arguments[i];
        const bool is_device = !is_path_argument(argument) || text_after(argument, "/dev/") != NULL;
        if (!lookup_select(NULL, argument, is_device ? &why->named : &why->scope, error))
            return false;
    }
    add_names(&why->scope, &why->named);
    add_names(&options->selection, &why->scope);
    return true;
}

static bool answer(struct options *options, struct why *why, struct error *error)
{
    struct inquiry *inquiry = &why->inquiry;
    if (!select_devices(options, why, error) || !whose_open(&why->whose, options, error))
        return false;
    options->all = options->cgroup != NULL; /* an idle one is a fair question too */
    inquiry_begin(inquiry, &why->scope, whose_focus(&why->whose));
    inquiry->focus_name = text_or(why->whose.name, NULL);
    if (isatty(STDERR_FILENO))
        warn_user("watching for %s; Ctrl-C answers from what was seen",
                  say_seconds(seconds_of(options->watch_ns)).text);
    if (!watch_for_cause(&(struct cause_watch){options, inquiry, prepare, why}, error) ||
        !whose_check(&why->whose, error))
        return false;
    inquiry->focus_cpu_pct = whose_cpu_pct(&why->whose);
    inquiry_conclude(inquiry);
    struct buf out = {0};
    if (options->json)
        verdict_add_json(&out, inquiry);
    else
        verdict_add_text(&out, inquiry);
    const bool printed = print_all(&out, error);
    buf_free(&out);
    return printed;
}

static bool run(struct options *options, int *status, struct error *error)
{
    static struct why why;
    *status = EXIT_DONE;
    if (options->watch_ns == 0)
        options->watch_ns = 10 * NS_PER_S;
    if (options->watch_ns < NS_PER_S)
        return fail_usage(error,
                          "--time is too short to show a cause; give at least 1s, better 7s");
    const bool ok = answer(options, &why, error);
    inquiry_free(&why.inquiry);
    whose_close(&why.whose);
    selection_free(&why.named);
    selection_free(&why.scope);
    return ok;
}

const struct command command_why = {
    "why",
    FOR_WHY,
    "  sudo dmon why                   watch for 10 s, and name the cause\n"
    "  sudo dmon why /srv/pg --probe   only that storage; has it more to give?\n"
    "  sudo dmon why --pid 4121        is this program waiting for storage at all?\n",
    "dmon why [DEVICE|PATH ...] [OPTIONS]",
    run,
    EXIT_FAILED,
    EXIT_USAGE};
