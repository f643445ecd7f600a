/* The time goes to directories and inodes, not to data. */
#include "why/rules/rule.h"

#define LEAST_SHARE 0.5
/* With more flushes than this, the metadata is the journal of a program that syncs. */
#define MOST_FLUSHES_PER_OP 0.05

static double suspect_walker(const struct user_total *program)
{
    return program->metadata_s + suspect_waiter(program);
}

/* Without tracing: the program that reads most is mostly found waiting in a call on a name. */
static double waits_share(const struct subject *subject)
{
    const struct user_total *reader = subject_most(subject, suspect_reader);
    const struct load *load = &subject->episode->load;
    if (reader == NULL || reader->read_kib < load->kib[OP_READ] / 2)
        return UNKNOWN;
    return min_known(1, or_zero(ratio(reader->metadata_s, reader->waited_s)));
}

static bool say_evidence(const struct subject *subject, struct draft *draft)
{
    const struct load *load = &subject->episode->load;
    const double calls_share = load->other_call_s / load_time_s(load);
    const double traced_share = ratio(load->metadata_kib, load->classified_kib);
    const bool reads = load->time_s[OP_READ] >= LEAST_SHARE * load_time_s(load);
    const bool syncs = load_shape(load).flushes_per_op > MOST_FLUSHES_PER_OP;
    if (calls_share >= LEAST_SHARE)
        draft_say(draft,
                  "Metadata is the load on %s. Calls that move no data take %.0f%% of its "
                  "time, at %s a second and %s each",
                  subject->place, 100 * calls_share,
                  say_number(load->other_calls / load->seconds).text,
                  say_seconds(load->other_call_s / load->other_calls).text);
    else if (traced_share >= LEAST_SHARE && !syncs)
        draft_say(draft,
                  "Metadata is the load on %s. Directories, inodes and the journal are %.0f%% "
                  "of its %s, at %s a request",
                  subject->place, 100 * traced_share, say_throughput(load).text,
                  say_ms(load_shape(load).ms).text);
    else if (!known(traced_share) && reads && waits_share(subject) >= LEAST_SHARE)
        draft_say(draft,
                  "Metadata is the load on %s. %.0f%% of the waits for its %s are for "
                  "directories and inodes",
                  subject->place, 100 * waits_share(subject), say_throughput(load).text);
    return draft->evidence[0] != '\0';
}

bool limit_metadata(const struct subject *subject, struct draft *draft)
{
    if (!say_evidence(subject, draft))
        return false;
    const struct user_total *walker = subject_most(subject, suspect_walker);
    if (walker != NULL) {
        draft_name_process(draft, subject, walker);
        draft->file[0] = '\0';
        draft_say(draft, ". %s asks for it", program_name_of(walker).text);
        draft_say_waiting(draft, subject, walker);
    }
    draft_advise(draft, "touch fewer files, or several directories at once; with memory to spare, "
                        "a lower vm.vfs_cache_pressure keeps more of them cached");
    return true;
}
