/* Programs wait for data that they have read before. */
#include "why/rules/rule.h"

#define LEAST_SHARE 0.5
/* Fetching more of a file than it holds is reading it again. */
#define LEAST_PASSES 1.25
/* With fewer misses than this, the curve's own error decides. */
#define LEAST_MISSED_PCT 5.0

static const struct file_total *refetched_file(const struct episode *episode)
{
    for (size_t i = 0; i < episode->users.file_count; i++) {
        const struct file_total *file = &episode->users.files[i];
        if (file->size_kib > 0 && file->fetched_kib >= LEAST_PASSES * file->size_kib &&
            file->fetched_kib >= LEAST_SHARE * episode->load.kib[OP_READ])
            return file;
    }
    return NULL;
}

static double read_elsewhere_kib(const struct load *load)
{
    return max_known(0, load->read_in_kib - load->kib[OP_READ]);
}

/* The curve is the machine's, so it speaks only of a device that gets much of the machine's reads.
 * Its first reads and its misses are parts of the same whole. */
static double repeated_share(const struct episode *episode)
{
    const struct curve_row *curve = episode->curve;
    const struct load *load = &episode->load;
    if (curve == NULL || !(curve->missed_pct >= LEAST_MISSED_PCT) ||
        load->fetched_kib < LEAST_SHARE * load->kib[OP_READ] ||
        load->fetched_kib < LEAST_SHARE * read_elsewhere_kib(load))
        return UNKNOWN;
    return 1 - curve->first_pct / min_known(100, curve->missed_pct);
}

static bool say_evidence(const struct subject *subject, struct draft *draft)
{
    const struct load *load = &subject->episode->load;
    const struct file_total *file = refetched_file(subject->episode);
    /* Refaults are the machine's too, and whatever other devices read could be some of them. */
    const double refault_share =
        ratio(load->refault_kib - read_elsewhere_kib(load), load->kib[OP_READ]);
    const bool refaults = refault_share >= LEAST_SHARE && refault_share <= 1 / LEAST_SHARE;
    if (file == NULL && !refaults && !(repeated_share(subject->episode) >= LEAST_SHARE))
        return false;
    draft_say(draft, "Reads of %s miss the cache, for data that was read before. ", subject->place);
    if (file != NULL)
        draft_say(draft, "%s was fetched %.1f times over", file->path,
                  file->fetched_kib / file->size_kib);
    else
        draft_say(draft, "That is %.0f%% of its reads",
                  100 * min_known(1, refaults ? refault_share : repeated_share(subject->episode)));
    draft_say(draft, ", at %s and %s a read", say_speed(load_mean(load, OP_READ).kib_s).text,
              say_ms(load_mean(load, OP_READ).ms).text);
    return true;
}

static double working_set_bytes(const struct episode *episode)
{
    const struct file_total *file = refetched_file(episode);
    if (file != NULL)
        return 1024 * file->size_kib;
    return episode->curve != NULL ? episode->curve->working_set_bytes : UNKNOWN;
}

bool limit_cache_misses(const struct subject *subject, struct draft *draft)
{
    const struct load *load = &subject->episode->load;
    const struct curve_row *curve = subject->episode->curve;
    const struct user_total *reader = subject_most(subject, suspect_reader);
    if (load->time_s[OP_READ] < LEAST_SHARE * load_time_s(load) || !say_evidence(subject, draft))
        return false;
    draft_name_process(draft, subject, reader);
    if (reader != NULL) {
        draft_say(draft, ". %s reads it", program_name_of(reader).text);
        draft_say_waiting(draft, subject, reader);
    }
    const double wanted_bytes = working_set_bytes(subject->episode);
    if (curve != NULL && curve_wanted_bytes(curve) > 0)
        draft_advise(draft,
                     "add %s of memory for the cache, which would take misses from %.0f%% to "
                     "%.0f%%",
                     say_bytes(curve_wanted_bytes(curve)).text, 100 - curve->hit_pct,
                     100 - curve->enough_hit_pct);
    else if (known(wanted_bytes))
        draft_advise(draft,
                     "let the cache keep the %s that the reads go over; look for a limit on "
                     "memory, or a program that evicts it",
                     say_bytes(wanted_bytes).text);
    else
        draft_advise(draft, "leave more memory to the cache; with tracing, dmon says how much");
    return true;
}
