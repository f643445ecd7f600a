/* Says who the processes are that the census has counted. That reads their memory and looks at
 * their files, and either can block, so it has a worker of its own. */
#include <pwd.h>

#include "collect/collector.h"
#include "collect/process/attribution.h"
#include "collect/process/lineage.h"
#include "util/text.h"

struct describer {
    struct name_map descriptions, user_names;
    struct lineages lineages;
};

static void release_description(void *record)
{
    description_free(record);
}

static bool open_describer(void *state, const struct collect_request *request, struct error *error)
{
    struct describer *describer = state;
    (void)request, (void)error;
    describer->descriptions = NAME_MAP_OF(struct description, release_description);
    describer->user_names = NAME_MAP_OF(char *, NULL);
    return true;
}

/* NULL if the id is unknown. */
static const char *name_user(struct describer *describer, double uid)
{
    bool added = false;
    const struct phrase id = say_id(uid);
    if (!known(uid))
        return NULL;
    char **name = name_map_obtain(&describer->user_names, id.text, &added);
    const struct passwd *user = added ? getpwuid((uid_t)uid) : NULL;
    if (added)
        *name = memory_copy_text(user != NULL ? user->pw_name : id.text);
    return *name;
}

/* A row with nothing but a user, for each one that tracing has met. */
static void name_traced_users(struct describer *describer, const struct schema *schema,
                              struct frame *frame)
{
    const struct table *traced = frame_table(frame, &traced_process_schema);
    struct name_map named = {0};
    for (size_t i = 0; i < traced->count; i++) {
        const double uid = ((const struct process_row *)table_row(traced, i))->uid;
        bool added = false;
        name_map_obtain(&named, say_id(uid).text, &added);
        if (!known(uid) || !added)
            continue;
        struct process_row *row = frame_add_row(frame, schema);
        row->uid = uid;
        row->user = name_user(describer, uid);
    }
    name_map_clear(&named);
}

static void describe(struct describer *describer, const struct collect_request *request,
                     const struct schema *schema, struct frame *frame)
{
    const struct table *counted = frame_table(frame, &counted_schema);
    const struct file_finder *finder = file_finder_get();
    struct table *table = frame_open_table(frame, schema);
    double described = UNKNOWN; /* a process's threads follow each other */
    table->state = counted->state;
    table->state.collected = true;
    for (size_t i = 0; i < counted->count; i++) {
        const struct process_row *source = table_row(counted, i);
        if (known(source->tid) != (schema == &thread_schema))
            continue;
        struct description *about =
            name_map_obtain(&describer->descriptions, say_id(source->pid).text, NULL);
        if (source->pid != described)
            description_refresh(about, finder, source, request->needs);
        described = source->pid;
        struct process_row *row = memcpy(frame_add_row(frame, schema), source, sizeof *row);
        description_fill(about, finder, request->needs, row, &frame->texts);
        row->user = name_user(describer, row->uid);
        if ((request->needs & NEED_PARENTS) != 0)
            lineage_fill(&describer->lineages, finder->proc, request, buf_text(&about->cgroup), row,
                         &frame->texts);
    }
    name_map_sweep(&describer->descriptions);
    name_map_sweep(&describer->lineages.by_parent);
    name_traced_users(describer, schema, frame);
}

static void describe_processes(void *state, const struct collect_request *request,
                               struct frame *frame)
{
    describe(state, request, &process_schema, frame);
}

static void describe_threads(void *state, const struct collect_request *request,
                             struct frame *frame)
{
    describe(state, request, &thread_schema, frame);
}

#define DESCRIBER \
    .reads = {&traced_process_schema, &counted_schema}, .state_size = sizeof(struct describer), \
    .open = open_describer, .forget = attribution_forget

const struct collector collector_procs = {"dmon-scan", &process_schema, DESCRIBER,
                                          .collect = describe_processes,
                                          .join = attribution_join_processes};
const struct collector collector_threads = {"dmon-threads", &thread_schema, DESCRIBER,
                                            .collect = describe_threads,
                                            .join = attribution_join_threads};
