#include "why/harm_words.h"

#include "util/text.h"
#include "why/parameters.h"

void say_wait(const struct cast *cast)
{
    const struct user_total *victim = cast->victim;
    const double waited_s = victim->class_s[cast->waits_for];
    const struct program_files files = subject_files_of(cast->subject, victim);
    if (victim->is_unnamed)
        draft_say(cast->draft, "Programs wait for %s", words_for_wait(cast->waits_for));
    else if (victim->working_s > victim->waited_s)
        draft_say(cast->draft, "%s spends %.0f%% of its working time waiting for %s",
                  program_name_of(victim).text, 100 * waited_s / victim->working_s,
                  words_for_wait(cast->waits_for));
    else
        draft_say(cast->draft, "%s waits for %s", program_name_of(victim).text,
                  words_for_wait(cast->waits_for));
    const bool is_of_file = cast->waits_for != WAIT_METADATA && cast->waits_for != WAIT_JOURNAL &&
                            cast->waits_for != WAIT_SWAP;
    if (is_of_file && files.words[0] != '\0')
        draft_say(cast->draft, " %s %s", cast->waits_for == WAIT_DIRTY_LIMIT ? "from" : "of",
                  files.words);
    draft_say(cast->draft, " on %s", cast->subject->place);
}

static void say_culprit(const struct cast *cast, const struct user_total *culprit)
{
    struct draft *draft = cast->draft;
    const struct program_files files = subject_files_of(cast->subject, culprit);
    const double kib_s = ratio(user_moved_kib(culprit), culprit->blamed_s);
    if (culprit->is_unnamed) {
        draft_say(draft, "%s%s%s", culprit->name, files.words[0] != '\0' ? " of " : "",
                  files.words);
        if (kib_s > 0)
            draft_say(draft, " at %s", say_speed(kib_s).text);
        draft_say(draft, ", whose owner is not known");
        return;
    }
    draft_say(draft, "%s", program_name_of(culprit).text);
    if (culprit->started_by[0] != '\0' &&
        !text_equal(culprit->started_by, text_or(cgroup_unit(culprit->cgroup), "")) &&
        !text_equal(culprit->command, cast->victim->command))
        draft_say(draft, ", started by %s", culprit->started_by);
    if (cast->waits_for == WAIT_LOCK)
        draft_say(draft, ", which holds it while it waits for the device");
    else if (cast->episode->kind == KIND_discards)
        draft_say(draft, ", whose discards take the device's time");
    else if (cast->episode->kind == KIND_metadata)
        draft_say(draft, ", whose changes fill the journal");
    else
        draft_say(draft, ", which %s %s%s%s",
                  culprit->read_kib >= culprit->write_kib ? "reads" : "writes", files.words,
                  files.words[0] != '\0' ? " at " : "", say_speed(kib_s).text);
    /* Each is named only for the time in which it did harm. */
    const struct episode *episode = cast->episode;
    if (seconds_of(culprit->first_blamed.ns - episode->start.ns) > LEAST_EPISODE_S)
        draft_say(draft, " since %s", timestamp_clock(culprit->first_blamed).text);
    if (seconds_of(episode->end.ns - culprit->last_blamed.ns) > LEAST_EPISODE_S)
        draft_say(draft, " until %s", timestamp_clock(culprit->last_blamed).text);
}

/* Pausing a server, or one that holds a lock, would stop others too. */
static void advise_on_culprit(const struct cast *cast)
{
    const struct user_total *culprit = cast->culprits[0];
    const struct subject *subject = cast->subject;
    const struct advice_process process = {
        culprit->command, culprit->cgroup, culprit->pid, culprit->can_be_limited,
        subject->now_ns > 0 && culprit->last_blamed.ns >= subject->now_ns - NS_PER_S};
    const bool is_of_victims_server = text_equal(culprit->command, cast->victim->command) &&
                                      text_equal(culprit->parent, culprit->command);
    const bool is_job = culprit->processes == 1 && !culprit->is_server && !culprit->holds_lock;
    const bool shares_unit = text_equal(culprit->cgroup, cast->victim->cgroup);
    if (culprit->is_unnamed && subject->has_keys)
        draft_advise(cast->draft, "press t to trace them, and 5 to see which files get them");
    else if (culprit->is_unnamed)
        draft_advise(cast->draft,
                     subject->episode->is_timed
                         ? "see which files get them with 'sudo dmon --trace --view files'"
                         : "find whose they are with 'sudo dmon why', or record with --waits");
    else if (cast->waits_for == WAIT_LOCK)
        draft_advise(cast->draft,
                     "have %s hold the lock for less time, or run it at a quiet hour; "
                     "to slow it down would make the wait longer",
                     culprit->name);
    else if (is_of_victims_server)
        draft_advise(cast->draft,
                     "spread the work of %s over more time, or give it storage of its own",
                     culprit->name);
    else if (is_job && (process.runs_now || !culprit->can_be_limited))
        advise_pause(cast->draft, &process);
    else if (!shares_unit && !culprit->holds_lock && cast->episode->kind != KIND_metadata)
        advise_limit(cast->draft, &process, &subject->where,
                     culprit->read_kib >= culprit->write_kib ? OP_READ : OP_WRITE,
                     FAIR_SHARE * ratio(user_moved_kib(culprit), culprit->blamed_s));
    else
        draft_advise(cast->draft, "run %s at a quiet hour, or give it storage of its own",
                     culprit->name);
}

void say_harm(const struct cast *cast)
{
    struct draft *draft = cast->draft;
    const struct episode *episode = cast->episode;
    say_wait(cast);
    draft_say(draft, ". ");
    if (episode->saw_onset)
        draft_say(draft, "Since %s %s", timestamp_clock(episode->start).text,
                  cast->victim->is_unnamed ? "they wait" : "it waits");
    else
        draft_say(draft, cast->victim->is_unnamed ? "They wait" : "It waits");
    for (size_t i = 0; i < cast->culprit_count; i++) {
        draft_say(draft, i == 0 ? " behind " : ", and behind ");
        say_culprit(cast, cast->culprits[i]);
        draft_add_culprit(draft, cast->culprits[i]);
    }
    if (victim_ms(cast) > victim_usual_ms(cast))
        draft_say(draft, ". %s %s take %s instead of %s", cast->victim->is_unnamed ? "The" : "Its",
                  cast->waits_for == WAIT_READ ? "reads" : "requests", say_ms(victim_ms(cast)).text,
                  say_ms(victim_usual_ms(cast)).text);
    if (!cast->culprits[0]->is_unnamed)
        draft_name_process(draft, cast->subject, cast->culprits[0]);
    if (episode->kind == KIND_discards)
        advise_fewer_discards(draft, &cast->subject->where);
    else if (episode->kind == KIND_swapping)
        draft_advise(draft,
                     "make the programs use less memory, add some, or move swap to another disk");
    else
        advise_on_culprit(cast);
}
