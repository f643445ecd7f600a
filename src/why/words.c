#include "why/words.h"

#include "util/text.h"
#include "why/harm_words.h"
#include "why/parameters.h"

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

/* Says how long the queue is, and who fills it. */
static void say_queue(const struct cast *cast)
{
    const struct load *load = &cast->episode->load;
    const struct user_total *filler = cast->filler;
    draft_say(cast->draft, " %s, at %s a request and %s in flight", words_for_throughput(load).text,
              say_ms(load_shape(load).ms).text, say_number(load_time_s(load) / load->seconds).text);
    cast->draft->process[0] = cast->draft->cgroup[0] = cast->draft->file[0] = '\0';
    if (filler == NULL)
        return;
    const struct program_files files = subject_files_of(cast->subject, filler);
    const double pct = 100 * share_of_queue(cast->subject, filler);
    if (filler->is_unnamed) {
        draft_say(cast->draft, ". %.0f%% of that load is %s, whose owner is not known", pct,
                  filler->name);
    } else {
        draft_name_process(cast->draft, cast->subject, filler);
        draft_say(cast->draft, ". %s makes %.0f%% of that load", program_name_of(filler).text, pct);
    }
    if (files.words[0] != '\0')
        draft_say(cast->draft, ", in %s", files.words);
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
                     cast->filler->is_unnamed ? "that load" : cast->filler->name);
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
    const struct cast cast = cast_of(kind, subject, draft);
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
    cast_add_victims(&cast);
}
