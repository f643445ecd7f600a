#include "why/words.h"

#include "util/text.h"
#include "why/parameters.h"

enum { MOST_CULPRITS = 3 };

/* An episode's programs, in their parts. */
struct cast {
    const struct subject *subject;
    const struct episode *episode;
    const struct user_total *victim; /* that lost most */
    enum wait_class waits_for;       /* most of its time */
    const struct user_total *culprits[MOST_CULPRITS];
    size_t culprit_count;
    const struct user_total *filler; /* of a queue that has no culprit; or NULL */
    struct draft *draft;
};

const char *words_for_wait(enum wait_class kind)
{
    static const char *const words[WAIT_CLASSES] = {[WAIT_READ] = "reads",
                                                    [WAIT_WRITE] = "writes",
                                                    [WAIT_PAGE_FAULT] = "mapped pages",
                                                    [WAIT_SWAP] = "swapped pages",
                                                    [WAIT_SYNC] = "syncs",
                                                    [WAIT_METADATA] = "directories and inodes",
                                                    [WAIT_LOCK] = "the lock",
                                                    [WAIT_DIRTY_LIMIT] = "dirty data to be written",
                                                    [WAIT_REQUEST_QUEUE] = "a place in the queue"};
    return words[kind] != NULL ? words[kind] : wait_class_phrases[kind];
}

struct program_name words_for_throughput(const struct load *load)
{
    struct program_name words = {""};
    const double requests = load->requests[OP_READ] + load->requests[OP_WRITE];
    text_format(words.text, sizeof words.text, "%s ops/s and %s",
                say_number(ratio(requests, load->seconds)).text,
                say_speed(ratio(load_moved_kib(load), load->seconds)).text);
    return words;
}

static const char *words_for_requests(const struct load *load)
{
    const double read_share = load_shape(load).read_share;
    if (read_share >= 1 - LEAST_LOST_SHARE)
        return "reads";
    return read_share <= LEAST_LOST_SHARE ? "writes" : "requests";
}

static bool is_culprit(const struct cast *cast, const struct user_total *program)
{
    for (size_t i = 0; i < cast->culprit_count; i++)
        if (cast->culprits[i] == program)
            return true;
    return false;
}

/* Equal loads harm each other, so the victim is the one that loses most beyond what it causes. */
static struct cast cast_of(const struct subject *subject, struct draft *draft)
{
    struct cast cast = {subject, subject->episode, .draft = draft};
    const struct programs_seen *programs = &subject->programs;
    double caused_s = 0;
    for (size_t i = 0; i < programs->count; i++) {
        const struct user_total *program = &programs->at[i];
        caused_s += program->caused_s;
        if (program->lost_s > 0 &&
            (cast.victim == NULL ||
             program->lost_s - program->caused_s > cast.victim->lost_s - cast.victim->caused_s))
            cast.victim = program;
    }
    while (cast.culprit_count < MOST_CULPRITS) {
        const struct user_total *next = NULL;
        for (size_t i = 0; i < programs->count; i++) {
            const struct user_total *program = &programs->at[i];
            if (program != cast.victim && !is_culprit(&cast, program) &&
                program->caused_s > (next != NULL ? next->caused_s : SMALL_SHARE * caused_s))
                next = program;
        }
        if (next == NULL)
            break;
        cast.culprits[cast.culprit_count++] = next;
    }
    for (enum wait_class kind = 0; cast.victim != NULL && kind < WAIT_CLASSES; kind++)
        if (cast.victim->class_s[kind] > cast.victim->class_s[cast.waits_for])
            cast.waits_for = kind;
    if (cast.culprit_count > 0 && cast.culprits[0]->held_s > cast.culprits[0]->caused_s / 2)
        cast.waits_for = WAIT_LOCK;
    return cast;
}

static double victim_ms(const struct cast *cast)
{
    return ratio(cast->victim->now.weighted, cast->victim->now.weight);
}

static double victim_usual_ms(const struct cast *cast)
{
    return ratio(cast->victim->usual.weighted, cast->victim->usual.weight);
}

/* "db[5] spends 78% of its working time waiting for syncs of /srv/wal on sdb (/srv)". */
static void say_wait(const struct cast *cast)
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
        draft_say(draft, "%s, whose owner is not known", culprit->name);
        if (kib_s > 0)
            draft_say(draft, " and which move %s", say_speed(kib_s).text);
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

static void say_harm(const struct cast *cast)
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

static void say_slowdown(const struct cast *cast)
{
    const struct episode *episode = cast->episode;
    const struct load_shape shape = load_shape(&episode->load);
    const char *place = cast->subject->place;
    if (known(victim_usual_ms(cast)))
        draft_say(cast->draft,
                  "%s has become slower. Since %s its %s of %s take %s, where like ones took %s",
                  place, timestamp_clock(episode->worse_since).text,
                  words_for_requests(&episode->load), say_bytes(shape.size_kib * 1024).text,
                  say_ms(victim_ms(cast)).text, say_ms(victim_usual_ms(cast)).text);
    else
        draft_say(cast->draft,
                  "%s is slow. Its %s of %s take %s each, and it does only %s a second, "
                  "which no sound device does",
                  place, words_for_requests(&episode->load), say_bytes(shape.size_kib * 1024).text,
                  say_ms(shape.ms).text, say_number(shape.ops_s).text);
    if (episode->type == TYPE_NFS)
        draft_advise(cast->draft, "check the server, and the network to it");
    else if (cast->episode->adds_time && cast->episode->type == TYPE_DM)
        draft_advise(cast->draft,
                     "see what that volume does with 'dmsetup table' and 'dmsetup status'");
    else
        draft_advise(cast->draft,
                     "check the drive's health and temperature; on a cloud volume, its "
                     "quota and burst credit; on an SSD, whether its write cache is used up");
}

static void say_tail(const struct cast *cast)
{
    const double median_ms = victim_usual_ms(cast);
    const double mean_ms = load_shape(&cast->episode->load).ms;
    const double one_in = ratio(victim_ms(cast) - median_ms, mean_ms - median_ms);
    draft_say(cast->draft, "%s has a long tail. Most requests take %s, but ", cast->subject->place,
              say_ms(median_ms).text);
    if (known(one_in))
        draft_say(cast->draft, "about 1 in %s takes", say_number(rounded(one_in)).text);
    else
        draft_say(cast->draft, "a few take");
    draft_say(cast->draft, " %s, with no longer a queue before it", say_ms(victim_ms(cast)).text);
    draft_advise(cast->draft,
                 "check the drive's health and firmware, and the kernel's log for resets; on "
                 "a virtual disk, ask about its host");
}

static void say_discards(const struct cast *cast)
{
    const struct op_figures discards = load_mean(&cast->episode->load, OP_DISCARD);
    draft_say(cast->draft, "%s spent %.0f%% of %s on discards (%s a second, %s each, %s)",
              cast->subject->place, 100 * min_known(1, in_flight(&discards)),
              cast->subject->length.text, say_number(discards.per_s).text, say_ms(discards.ms).text,
              say_speed(discards.kib_s).text);
    if (!cast->victim->is_unnamed)
        draft_say(cast->draft, ". %s sends them", program_name_of(cast->victim).text);
    advise_fewer_discards(cast->draft, &cast->subject->where);
}

static void say_swapping(const struct cast *cast)
{
    say_wait(cast);
    draft_say(cast->draft, ", which pages in %s",
              say_speed(load_mean(&cast->episode->load, OP_READ).kib_s).text);
    draft_advise(cast->draft,
                 "make the programs use less memory, add some, or raise their cgroup's limit");
}

static void say_thrashing(const struct cast *cast)
{
    const struct episode *episode = cast->episode;
    const double *mean = cast->subject->means;
    draft_say(cast->draft, "The cache thrashed for %s, reading back %s while it evicted %s",
              cast->subject->length.text, say_speed(mean[FIGURE_REFAULT_KIB_S]).text,
              say_speed(mean[FIGURE_EVICTED_KIB_S]).text);
    if (episode->type != TYPE_TOTAL) {
        draft_say(cast->draft, ". ");
        say_wait(cast);
    }
    if (text_empty(episode->cgroup)) {
        draft_advise(cast->draft, "the working set needs more memory, or a higher cgroup limit");
        return;
    }
    text_copy_elided(cast->draft->cgroup, sizeof cast->draft->cgroup, episode->cgroup);
    draft_advise(cast->draft, "raise the limit of %s on the memory of %s",
                 say_bytes(1024 * mean[FIGURE_MEMORY_LIMIT_KIB]).text,
                 text_or(cgroup_unit(episode->cgroup), episode->cgroup));
}

static void say_cache_misses(const struct cast *cast)
{
    const struct curve_row *curve = cast->episode->curve;
    say_wait(cast);
    draft_say(cast->draft, ". They miss the cache, though the data was read before");
    if (curve != NULL && curve_wanted_bytes(curve) > 0)
        draft_advise(
            cast->draft,
            "add %s of memory for the cache, which would take misses from %.0f%% to %.0f%%",
            say_bytes(curve_wanted_bytes(curve)).text, 100 - curve->hit_pct,
            100 - curve->enough_hit_pct);
    else
        draft_advise(cast->draft, "let the cache keep that data: look for a limit on memory, or a "
                                  "program that evicts it");
}

static void say_flush_bound(const struct cast *cast)
{
    const struct op_figures flushes = load_mean(&cast->episode->load, OP_FLUSH);
    say_wait(cast);
    draft_say(cast->draft, ". The device spent %.0f%% of %s on flushes (%s a second, %s each)",
              100 * min_known(1, in_flight(&flushes)), cast->subject->length.text,
              say_number(flushes.per_s).text, say_ms(flushes.ms).text);
    draft_advise(cast->draft, "sync less often, or use a drive whose cache survives a power cut");
}

static void say_writeback(const struct cast *cast)
{
    say_wait(cast);
    draft_say(cast->draft, ". The kernel held its writers for %s, draining at %s",
              cast->subject->length.text,
              say_speed(load_mean(&cast->episode->load, OP_WRITE).kib_s).text);
    draft_advise(cast->draft, "write less at once, or to a faster disk");
}

static void say_metadata(const struct cast *cast)
{
    const struct load *load = &cast->episode->load;
    say_wait(cast);
    if (load->other_calls > 0)
        draft_say(cast->draft, ". Calls that move no data come at %s a second, and take %s each",
                  say_number(load->other_calls / load->seconds).text,
                  say_seconds(load->other_call_s / load->other_calls).text);
    else
        draft_say(cast->draft, ", at %s a request", say_ms(load_shape(load).ms).text);
    cast->draft->file[0] = '\0';
    if (cast->waits_for == WAIT_JOURNAL)
        draft_advise(cast->draft,
                     "change fewer files at a time, or give the filesystem a larger journal");
    else
        draft_advise(cast->draft,
                     "touch fewer files, or several directories at once; with memory to "
                     "spare, a lower vm.vfs_cache_pressure keeps more of them cached");
}

static void say_serial(const struct cast *cast)
{
    const struct load *load = &cast->episode->load;
    const struct user_total *victim = cast->victim;
    const double depth = ratio(victim->request_s, cast->episode->matched_s);
    const double size_kib = user_request_kib(victim);
    say_wait(cast);
    if (depth > SERIAL_DEPTH)
        draft_say(cast->draft, ". With %s requests at a time", say_number(rounded(depth)).text);
    else
        draft_say(cast->draft, ". With one request at a time");
    draft_say(cast->draft, ", latency sets the speed: each takes %s",
              say_ms(known(user_request_ms(victim)) ? user_request_ms(victim) : load_shape(load).ms)
                  .text);
    if (size_kib > 0)
        draft_say(cast->draft, " for %s", say_bytes(1024 * size_kib).text);
    if (cast->waits_for == WAIT_PAGE_FAULT && size_kib >= LARGE_KIB) {
        /* How much of a mapped page's surroundings a program uses cannot be seen. */
        draft_say(cast->draft,
                  ". That much is read-ahead, and is wasted unless the program uses it");
        draft_advise(cast->draft, "if it reads here and there, ");
        advise_read_ahead(cast->draft, &cast->subject->where,
                          cast->subject->means[FIGURE_READ_AHEAD_KIB], LARGE_KIB);
    } else if (cast->waits_for == WAIT_SYNC) {
        draft_advise(cast->draft,
                     "put more work into each sync, or use storage with a lower latency");
    } else {
        draft_advise(
            cast->draft,
            "make several requests at once, or larger ones, or use storage with a lower latency");
    }
}

static double by_time_in_flight(const struct user_total *program)
{
    return program->is_unnamed ? 0 : program->request_s;
}

static double share_of_queue(const struct subject *subject, const struct user_total *program)
{
    double all_s = 0;
    for (size_t i = 0; i < subject->programs.count; i++)
        all_s += subject->programs.at[i].request_s;
    return ratio(program->request_s, all_s);
}

/* A program that fills a queue is its victim only if nobody else waits there. */
static void cast_filler(struct cast *cast)
{
    const struct programs_seen *programs = &cast->subject->programs;
    const struct user_total *filler = subject_most(cast->subject, by_time_in_flight);
    double most_lost_s = 0;
    if (filler == NULL || !(share_of_queue(cast->subject, filler) >= FAIR_SHARE))
        return;
    cast->filler = filler;
    for (size_t i = 0; i < programs->count; i++) {
        const struct user_total *program = &programs->at[i];
        if (program != filler && !program->is_unnamed && program->lost_s > most_lost_s) {
            cast->victim = program;
            most_lost_s = program->lost_s;
        }
    }
}

/* Says how long the queue is, and who fills it. */
static void say_queue(const struct cast *cast)
{
    const struct load *load = &cast->episode->load;
    const struct user_total *filler = cast->filler;
    draft_say(cast->draft, " %s, at %s a request and %s in flight", words_for_throughput(load).text,
              say_ms(load_shape(load).ms).text, say_number(load_time_s(load) / load->seconds).text);
    if (filler == NULL) {
        cast->draft->process[0] = cast->draft->cgroup[0] = cast->draft->file[0] = '\0';
        return;
    }
    const struct program_files files = subject_files_of(cast->subject, filler);
    draft_name_process(cast->draft, cast->subject, filler);
    draft_say(cast->draft, ". %s makes %.0f%% of that load%s%s", program_name_of(filler).text,
              100 * share_of_queue(cast->subject, filler), files.words[0] != '\0' ? ", in " : "",
              files.words);
}

static void say_saturated(const struct cast *cast)
{
    draft_say(cast->draft, "%s is saturated with", cast->subject->place);
    say_queue(cast);
    if (victim_ms(cast) > victim_usual_ms(cast))
        draft_say(cast->draft, ". With a shorter queue, such a request took %s",
                  say_ms(victim_usual_ms(cast)).text);
    draft_advise(cast->draft, "ask less of it, or spread the load over more or faster disks; on a "
                              "cloud volume, see what its quota is");
}

static void say_busy(const struct cast *cast)
{
    const struct subject *subject = cast->subject;
    draft_say(cast->draft, "%s is busy with", subject->place);
    say_queue(cast);
    if (cast->filler != NULL && cast->filler != cast->victim && !cast->victim->is_unnamed) {
        draft_say(cast->draft,
                  ". %s waits there too, but whether it would wait less alone cannot be told: "
                  "too few of its requests were seen without company",
                  program_name_of(cast->victim).text);
        draft_advise(cast->draft, "to decide it, watch while %s starts or stops, or ",
                     cast->filler->name);
    } else if (subject->headroom->found == HEADROOM_UNTRIED) {
        draft_say(cast->draft, ". Whether it has more to give cannot be told from a steady load");
    }
    /* The probe adds reads, which cannot show that there is room for writes. */
    const bool reads = load_shape(&cast->episode->load).read_share >= 0.5;
    const bool is_worth_testing =
        reads && subject->headroom->found == HEADROOM_UNTRIED && cast->episode->type != TYPE_NFS;
    if (subject->has_keys) {
        draft_advise(cast->draft, is_worth_testing
                                      ? "press x to test whether it has more to give"
                                      : "press P at a quiet hour, and compare this with a probe");
    } else if (is_worth_testing) {
        draft_advise(cast->draft, "run 'dmon why --probe' under such a load");
        advise_look(cast->draft, "To see whether it has more to give",
                    ARGUMENTS("dmon", "why", "--probe", "--", cast->episode->device));
    } else {
        draft_advise(cast->draft,
                     "compare this with what 'dmon probe%s' finds there at a quiet hour",
                     reads ? "" : " mixed");
    }
}

void words_describe(enum kind kind, const struct subject *subject, struct draft *draft)
{
    static void (*const sayers[KINDS])(const struct cast *) = {[KIND_discards] = say_discards,
                                                               [KIND_swapping] = say_swapping,
                                                               [KIND_thrashing] = say_thrashing,
                                                               [KIND_flush_bound] = say_flush_bound,
                                                               [KIND_tail] = say_tail,
                                                               [KIND_slowdown] = say_slowdown,
                                                               [KIND_writeback] = say_writeback,
                                                               [KIND_contention] = say_busy,
                                                               [KIND_metadata] = say_metadata,
                                                               [KIND_cache_misses] =
                                                                   say_cache_misses,
                                                               [KIND_saturated] = say_saturated,
                                                               [KIND_serial] = say_serial,
                                                               [KIND_busy] = say_busy};
    static const struct user_total nobody = {.is_unnamed = true};
    struct cast cast = cast_of(subject, draft);
    cast.victim = cast.victim != NULL ? cast.victim : &nobody;
    if (cast.culprit_count == 0 &&
        (kind == KIND_busy || kind == KIND_saturated || kind == KIND_contention))
        cast_filler(&cast);
    if (cast.culprit_count > 0) {
        say_harm(&cast);
    } else {
        /* Trouble of the device itself has no process. */
        if (!cast.victim->is_unnamed && kind != KIND_tail && kind != KIND_slowdown)
            draft_name_process(draft, subject, cast.victim);
        sayers[kind](&cast);
    }
    if (subject->episode->adds_time)
        draft_say(draft, ". The time is added in %s itself, since what is under it is far quicker",
                  subject->episode->device);
    if (subject->headroom->found != HEADROOM_UNTRIED)
        draft_say(draft, ". %s", subject->headroom->evidence);
    if (cast.victim->is_unnamed)
        return;
    text_copy(draft->program, sizeof draft->program, cast.victim->command);
    draft_add_victim(draft, subject, cast.victim);
    for (size_t i = 0; i < subject->programs.count; i++) {
        const struct user_total *program = &subject->programs.at[i];
        if (program != cast.victim && program != cast.filler && !program->is_unnamed &&
            !is_culprit(&cast, program) && program->lost_s >= LEAST_HARM_S)
            draft_add_victim(draft, subject, program);
    }
}
