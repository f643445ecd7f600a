#include "ui/state/leads.h"

#include "model/tables/cgroups.h"
#include "util/text.h"
#include "why/device_users.h"
#include "why/load.h"

#define ALIKE_FACTOR 1.25
enum { MOST_OF_A_KIND = MOST_LEADS / 3, MOST_WITH_LINGERERS = 4 };

/* NULL if there are enough of the kind. They come the busiest first. */
static struct lead *add(struct leads *leads, enum subject_kind kind, const char *name)
{
    size_t alike = 0;
    for (size_t i = 0; i < leads->count; i++)
        alike += leads->at[i].kind == kind;
    if (alike == MOST_OF_A_KIND || leads->count == MOST_LEADS || text_empty(name))
        return NULL;
    struct lead *lead = &leads->at[leads->count++];
    *lead = (struct lead){kind, name, NULL, UNKNOWN, 1, UNKNOWN, UNKNOWN, UNKNOWN, "", false};
    return lead;
}

/* A disk under several devices hears of one process from each. */
static struct lead *find_listed(struct leads *leads, const struct process_row *process,
                                bool is_unsure)
{
    for (size_t i = 0; i < leads->count; i++) {
        struct lead *lead = &leads->at[i];
        const bool is_alike = leads->by_program
                                  ? text_equal(lead->name, text_or(process->command, ""))
                                  : lead->pid == process->pid;
        if (lead->kind == SUBJECT_PROCESS && lead->is_unsure == is_unsure && is_alike)
            return lead;
    }
    return NULL;
}

static void add_figures(struct lead *lead, const struct device_use *use)
{
    const struct process_row *process = use->process;
    const double written_kib_s = max_known(process->write_kib_s, process->writeback_kib_s);
    lead->read_kib_s = add_known(lead->read_kib_s, use->reads ? process->read_kib_s : 0);
    lead->write_kib_s = add_known(lead->write_kib_s, use->writes ? written_kib_s : 0);
    lead->wait_pct = max_known(lead->wait_pct, process->wait_pct);
}

static void add_process(struct leads *leads, const struct device_use *use, bool is_unsure)
{
    const struct process_row *process = use->process;
    struct lead *lead = find_listed(leads, process, is_unsure);
    if (lead != NULL) {
        lead->count += lead->pid != process->pid;
        add_figures(lead, use);
        return;
    }
    lead = add(leads, SUBJECT_PROCESS, process->command);
    if (lead == NULL)
        return;
    add_figures(lead, use);
    lead->title = process->cmdline;
    lead->pid = process->pid;
    lead->is_unsure = is_unsure;
    text_copy(lead->note, sizeof lead->note, text_or(process->waiting_on, ""));
    if (process->ended)
        text_copy(lead->note, sizeof lead->note, "(ended)");
}

static void note_file(struct lead *lead, const struct active_file_row *file)
{
    if (file->syncs_s >= 0.5)
        text_format(lead->note, sizeof lead->note, "%.0f sync/s", file->syncs_s);
    else if (file->asked_kib_s > 0 && known(file->fetched_kib_s))
        text_format(lead->note, sizeof lead->note, "hit %.0f%%",
                    hit_pct_of(file->fetched_kib_s, file->asked_kib_s));
    else if (file->advance_kib_s > 0)
        text_format(lead->note, sizeof lead->note, "advances %s/s",
                    say_size(file->advance_kib_s * 1024).text);
    else if (file->dirty_bytes > 0)
        text_format(lead->note, sizeof lead->note, "%s dirty", say_size(file->dirty_bytes).text);
}

static void add_file(struct leads *leads, const struct active_file_row *file)
{
    const bool is_rest = text_equal(text_or(file->path, ""), REST_NAME);
    if (is_rest && !(file->read_kib_s + file->write_kib_s > 0))
        return;
    struct lead *lead = add(leads, SUBJECT_FILE, file->path);
    if (lead == NULL)
        return;
    lead->read_kib_s = file->read_kib_s;
    lead->write_kib_s = file->write_kib_s;
    note_file(lead, file);
}

static void add_device(struct leads *leads, const struct disk_row *row)
{
    struct lead *lead = row != NULL ? add(leads, SUBJECT_DEVICE, row->device) : NULL;
    if (lead == NULL)
        return;
    lead->read_kib_s = row->op[OP_READ].kib_s;
    lead->write_kib_s = row->op[OP_WRITE].kib_s;
    text_copy(lead->note, sizeof lead->note, text_or(row->mount, text_or(row->label, "")));
}

static bool uses_storage(const struct process_row *process)
{
    return process_storage_kib_s(process) > 0 || process->owed_kib_s > 0 || process->wait_pct > 0 ||
           process->waiting_on != NULL;
}

/* One that has just stopped stays a little, but pushes no file out of sight. */
static bool is_worth_naming(const struct leads *leads, const struct process_row *process)
{
    const bool lingers = process->idle_s < PROCESS_LINGERS_S && leads->count < MOST_WITH_LINGERERS;
    return !process->own && known(process->pid) && (uses_storage(process) || lingers);
}

/* Its descriptors there advance by about what it moves. */
static bool advances_on(const struct frame *frame, const struct process_row *process,
                        const char *device)
{
    const struct table *files = frame_table(frame, &active_file_schema);
    double kib_s = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct active_file_row *file = table_row(files, i);
        if (file->pid == process->pid && frame_is_over(frame, file->device, device))
            kib_s += or_zero(file->advance_kib_s);
    }
    return kib_s > 0 && are_alike(kib_s, process_storage_kib_s(process), ALIKE_FACTOR);
}

/* Those whose device is not certain, if it can be this one. */
static void add_unplaced(struct leads *leads, const struct frame *frame,
                         const struct device_use *use, const char *device)
{
    for (; use != NULL; use = use->next) {
        const struct process_row *process = use->process;
        if (process == NULL || !is_worth_naming(leads, process) ||
            !frame_is_over(frame, process->device, device))
            continue;
        const bool has_others = strchr(text_or(process->device, ""), ' ') != NULL;
        if (!has_others || uses_storage(process))
            add_process(leads, &(struct device_use){process, .reads = true, .writes = true},
                        has_others && !advances_on(frame, process, device));
    }
}

static void add_users(struct leads *leads, const struct frame *frame, const struct disk_row *row)
{
    struct device_users users = {0};
    device_users_begin(&users, frame);
    const struct device_use *first = device_users_of(&users, row);
    for (const struct device_use *use = first; use != NULL; use = use->next)
        if (use->process != NULL && is_worth_naming(leads, use->process))
            add_process(leads, use, false);
    if (frame_total(frame) != NULL)
        add_unplaced(leads, frame, device_users_of(&users, frame_total(frame)), row->device);
    for (const struct device_use *use = first; use != NULL; use = use->next)
        if (use->file != NULL)
            add_file(leads, use->file);
    device_users_free(&users);
}

static void add_everyone(struct leads *leads, const struct frame *frame)
{
    const struct table *processes = frame_table(frame, &process_schema);
    const struct table *files = frame_table(frame, &active_file_schema);
    for (size_t i = 0; i < processes->count; i++) {
        const struct process_row *process = table_row(processes, i);
        if (is_worth_naming(leads, process) &&
            selection_takes_process(leads->selection, frame, process))
            add_process(leads, &(struct device_use){process, .reads = true, .writes = true}, false);
    }
    for (size_t i = 0; i < files->count; i++) {
        const struct active_file_row *file = table_row(files, i);
        if (selection_covers_user(leads->selection, frame, file->path, file->device))
            add_file(leads, file);
    }
}

static bool moves_data_on(const struct frame *frame, const struct cgroup_row *cgroup,
                          const struct disk_row *row)
{
    const bool is_top = text_equal(text_or(cgroup->cgroup, "/"), "/");
    return !is_top && cgroup->read_kib_s + cgroup->write_kib_s > 0 &&
           (row->type == TYPE_TOTAL || frame_is_over(frame, cgroup->device, row->device));
}

/* A cgroup's figures include those below it, so only the lowest are leads. */
static void add_cgroups(struct leads *leads, const struct frame *frame, const struct disk_row *row)
{
    const struct table *cgroups = frame_table(frame, &cgroup_schema);
    const struct cgroup_row *found[MOST_LEADS];
    size_t count = 0;
    for (size_t i = 0; i < cgroups->count && count < MOST_LEADS; i++) {
        const struct cgroup_row *cgroup = table_row(cgroups, i);
        const bool is_selected =
            row->type != TYPE_TOTAL ||
            selection_covers_user(leads->selection, frame, cgroup->name, cgroup->device);
        if (is_selected && moves_data_on(frame, cgroup, row))
            found[count++] = cgroup;
    }
    for (size_t i = 0; i < count; i++) {
        bool is_lowest = true;
        for (size_t j = 0; j < count; j++)
            is_lowest &= text_equal(found[i]->cgroup, found[j]->cgroup) ||
                         !cgroup_contains(found[i]->cgroup, found[j]->cgroup);
        struct lead *lead = is_lowest ? add(leads, SUBJECT_CGROUP, found[i]->cgroup) : NULL;
        if (lead == NULL)
            continue;
        lead->title = found[i]->name;
        lead->read_kib_s = found[i]->read_kib_s;
        lead->write_kib_s = found[i]->write_kib_s;
        lead->wait_pct = found[i]->pressure_some_pct;
        if (known(found[i]->limit_pct))
            text_format(lead->note, sizeof lead->note, "%.0f%% of its limit", found[i]->limit_pct);
    }
}

void leads_of_device(struct leads *leads, const struct frame *frame, const struct disk_row *row)
{
    leads->count = 0;
    if (row == NULL)
        return;
    if (row->type == TYPE_TOTAL)
        add_everyone(leads, frame);
    else
        add_users(leads, frame, row);
    add_cgroups(leads, frame, row);
}

static const struct process_row *find_process(const struct frame *frame, double pid)
{
    const struct table *processes = frame_table(frame, &process_schema);
    for (size_t i = 0; i < processes->count; i++)
        if (((const struct process_row *)table_row(processes, i))->pid == pid)
            return table_row(processes, i);
    return NULL;
}

static void add_leads_of_process(struct leads *leads, const struct frame *frame, double pid)
{
    const struct process_row *process = find_process(frame, pid);
    const struct table *files = frame_table(frame, &active_file_schema);
    char name[DEVICE_NAME_MAX];
    for (size_t i = 0; i < files->count; i++)
        if (((const struct active_file_row *)table_row(files, i))->pid == pid)
            add_file(leads, table_row(files, i));
    if (process == NULL)
        return;
    for (const char *at = text_or(process->device, "");
         text_next_word(&at, ' ', name, sizeof name);)
        add_device(leads, frame_find(frame, name));
    add(leads, SUBJECT_CGROUP, process->cgroup);
}

static void add_leads_of_file(struct leads *leads, const struct frame *frame,
                              const struct active_file_row *file)
{
    const struct process_row *process = find_process(frame, file->pid);
    if (process != NULL)
        add_process(leads, &(struct device_use){process, .reads = true, .writes = true}, false);
    struct lead *unlisted =
        process == NULL && known(file->pid) ? add(leads, SUBJECT_PROCESS, file->command) : NULL;
    if (unlisted != NULL)
        unlisted->pid = file->pid;
    add_device(leads, frame_find(frame, text_or(file->device, "")));
}

void leads_of(struct leads *leads, const struct frame *frame, const struct subject_name *subject)
{
    const struct table *files = frame_table(frame, &active_file_schema);
    leads->count = 0;
    if (subject->kind == SUBJECT_DEVICE)
        leads_of_device(leads, frame, frame_find(frame, subject->name));
    if (subject->kind == SUBJECT_PROCESS)
        add_leads_of_process(leads, frame, subject->pid);
    for (size_t i = 0; subject->kind == SUBJECT_FILE && i < files->count; i++) {
        const struct active_file_row *file = table_row(files, i);
        if (text_equal(text_or(file->path, ""), subject->name))
            add_leads_of_file(leads, frame, file);
    }
}
