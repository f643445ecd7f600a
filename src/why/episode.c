#include "why/episode.h"

#include <stdlib.h>

#include "util/text.h"
#include "why/pasted.h"

enum { MOST_VICTIMS = 8 };

double suspect_reader(const struct user_total *program)
{
    return program->read_kib;
}

double suspect_writer(const struct user_total *program)
{
    return max_known(program->write_kib, program->dirtied_kib);
}

double suspect_mover(const struct user_total *program)
{
    return program->read_kib + suspect_writer(program);
}

/* Where no wait is known, the bytes decide. */
double suspect_waiter(const struct user_total *program)
{
    return program->waited_s + user_moved_kib(program) / (double)GIB;
}

double episode_mean(const struct episode *episode, size_t figure)
{
    return ratio(episode->sums.weighted[figure], episode->sums.seconds[figure]);
}

double episode_length_s(const struct episode *episode)
{
    return (double)(timestamp_ms(episode->end) - timestamp_ms(episode->start)) / 1000;
}

void episode_free(struct episode *episode)
{
    free(episode->mount);
    free(episode->other);
    free(episode->cgroup);
    free(episode->curve);
    user_totals_free(&episode->users);
}

void subject_prepare(struct subject *subject, struct episode *episode)
{
    subject->episode = episode;
    subject->length_s = episode_length_s(episode);
    subject->length = say_length(episode->end, subject->length_s);
    subject->suspect = NULL;
    subject->where =
        (struct advice_place){episode->device,     episode->type,          episode->mount,
                              episode->filesystem, episode->filesystem_id, episode->mounted_device};
    for (size_t i = 0; i < EPISODE_FIGURES; i++)
        subject->means[i] = episode_mean(episode, i);
    text_copy(subject->place, sizeof subject->place, episode->device);
    if (episode->mount != NULL)
        text_append(subject->place, sizeof subject->place, " (%.120s)", episode->mount);
    user_totals_group(&episode->users, &subject->programs);
}

/* The kernel's threads work for others, so they are never named. */
const struct user_total *subject_most(const struct subject *subject, suspicion *measure)
{
    const struct user_total *most = NULL;
    double highest = 0;
    for (size_t i = 0; i < subject->programs.count; i++) {
        const struct user_total *program = &subject->programs.at[i];
        const double amount = program->is_kernel ? 0 : measure(program);
        if (amount > highest)
            most = program;
        highest = max_known(highest, amount);
    }
    return most;
}

bool subject_has_waiter(const struct subject *subject, const struct user_total *program)
{
    return !program->is_kernel && program->waited_s > 0 &&
           program->waited_s >= LEAST_LOST_THREADS * subject->episode->matched_s;
}

const char *cgroup_unit(const char *cgroup)
{
    const char *slash = strrchr(cgroup, '/');
    const char *type = slash != NULL ? strrchr(slash, '.') : NULL;
    if (type == NULL || text_after(slash, "/session-") != NULL)
        return NULL;
    return text_equal(type, ".service") || text_equal(type, ".scope") ? slash + 1 : NULL;
}

struct program_name program_name_of(const struct user_total *program)
{
    struct program_name name = {""};
    const char *unit = cgroup_unit(program->cgroup);
    if (program->processes != 1) {
        text_format(name.text, sizeof name.text, "%s (%s processes%s%s)", program->name,
                    known(program->processes) ? say_id(program->processes).text : "several",
                    unit != NULL ? " of " : "", text_or(unit, ""));
        return name;
    }
    text_copy(name.text, sizeof name.text, process_name_of(program->name, program->pid).text);
    if (unit != NULL)
        text_append(name.text, sizeof name.text, " (%s)", unit);
    return name;
}

struct program_files subject_files_of(const struct subject *subject,
                                      const struct user_total *program)
{
    struct program_files files = {"", ""};
    bool has_others = false;
    const struct file_total *file =
        user_totals_file_of(&subject->episode->users, program, &has_others);
    if (file == NULL)
        return files;
    text_copy(files.path, sizeof files.path, file->path);
    text_format(files.words, sizeof files.words, "%s%s", file->path,
                has_others ? " and other files" : "");
    return files;
}

void draft_add_culprit(struct draft *draft, const struct user_total *program)
{
    char name[96];
    text_visible(name, sizeof name, process_name_of(program->name, program->pid).text);
    draft->has_unnamed_culprit |= program->is_unnamed;
    if (!program->is_unnamed)
        text_append(draft->culprits, sizeof draft->culprits, "%s\n", name);
}

void draft_name_process(struct draft *draft, const struct subject *subject,
                        const struct user_total *program)
{
    if (program == NULL)
        return;
    text_copy(draft->process, sizeof draft->process,
              process_name_of(program->name, program->pid).text);
    text_copy(draft->cgroup, sizeof draft->cgroup, program->cgroup);
    text_copy(draft->file, sizeof draft->file, subject_files_of(subject, program).path);
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, '\n')) != NULL; text++)
        count++;
    return count;
}

/* A few of each program's processes, so that one with many leaves room for the others. */
void draft_add_victim(struct draft *draft, const struct subject *subject,
                      const struct user_total *program)
{
    const struct user_totals *totals = &subject->episode->users;
    size_t room = MIN(MOST_VICTIMS / 2, MOST_VICTIMS - count_lines(draft->victims));
    for (size_t i = 0; i < totals->user_count && room > 0; i++) {
        const struct user_total *user = &totals->users[i];
        char name[96];
        if (user->program != program->program)
            continue;
        text_visible(name, sizeof name, process_name_of(user->name, user->pid).text);
        text_append(draft->victims, sizeof draft->victims, "%s\n", name);
        room--;
    }
}

void draft_add_other_waiters(struct draft *draft, const struct subject *subject,
                             const struct user_total *except)
{
    for (size_t i = 0; i < subject->programs.count; i++) {
        const struct user_total *program = &subject->programs.at[i];
        if (program != except && subject_has_waiter(subject, program))
            draft_add_victim(draft, subject, program);
    }
}
