#include "why/no_cause.h"

#include "util/text.h"
#include "why/pasted.h"
#include "why/words.h"

enum { CONSIDERED = 16 };
/* Below both of these a device only ticks over, with logs and the like. */
#define IN_USE_OPS_S 5.0
#define IN_USE_BUSY_SHARE 0.05

static struct process_name name_of(const struct program_account *account)
{
    struct process_name name = process_name_of(account->program, account->pids[0]);
    if (account->pid_count != 1)
        text_copy(name.text, sizeof name.text, account->program);
    return name;
}

static void write_whole(struct finding *finding, enum kind kind, const struct overview *seen,
                        const struct draft *draft)
{
    finding->kind = kind;
    finding->start = seen->start;
    finding->end = seen->end;
    finding_write(finding, draft);
}

/* Its longest wait that is on no device, if that took half of the time; or NULL. */
static const struct wait_total *unplaced_wait(const struct inquiry *inquiry,
                                              const struct program_account *account)
{
    const struct wait_total *wait = account_longest_wait(account);
    const double judged_s = account->harm_s + account->cleared_s + account->undecided_s;
    if (wait == NULL || wait->kind == WAIT_LOCK || judged_s > wait->seconds / 2)
        return NULL;
    return wait->unplaced_s >= inquiry->overview.seconds / 2 ? wait : NULL;
}

bool no_cause_write_unplaced(struct inquiry *inquiry)
{
    const struct program_account *ranked[CONSIDERED];
    const size_t count = accounts_rank(&inquiry->accounts, ranked, CONSIDERED);
    for (size_t i = 0; i < count; i++) {
        const struct wait_total *wait = unplaced_wait(inquiry, ranked[i]);
        /* Any other wait without a device may be for one whose cause has been found. */
        if (wait == NULL || (wait->kind != WAIT_REMOTE && inquiry->cause_count > 0))
            continue;
        struct draft draft = {.purpose = NULL};
        const struct process_name name = name_of(ranked[i]);
        draft_say(&draft, "%s waited %s for %s%s%s, and no device that was watched accounts for it",
                  name.text, say_seconds(wait->seconds).text, words_for_wait(wait->kind),
                  wait->file[0] != '\0' ? ", at " : "", wait->file);
        draft_advise(&draft, wait->kind == WAIT_REMOTE
                                 ? "check the server or the FUSE daemon behind that mount"
                             : inquiry->findings.has_keys
                                 ? "press t and 8 to see where"
                                 : "see where with 'sudo dmon --waits --view waits'");
        text_visible(draft.victims, sizeof draft.victims - 1, name.text);
        text_append(draft.victims, sizeof draft.victims, "\n");
        text_copy(draft.file, sizeof draft.file, wait->file);
        write_whole(&inquiry->unplaced, KIND_blocked, &inquiry->overview, &draft);
        inquiry->unplaced.lost_s = round_thousandths(wait->unplaced_s);
        return true;
    }
    return false;
}

/* The device that was busy longest, if it was in use; or NULL. */
static const struct device_load *busiest_device(const struct overview *seen)
{
    const struct device_load *most = NULL;
    for (size_t i = 0; i < seen->loads.count; i++) {
        const struct device_load *device = name_map_at(&seen->loads, i);
        const double requests = device->load.requests[OP_READ] + device->load.requests[OP_WRITE];
        const bool is_in_use = requests >= IN_USE_OPS_S * seen->seconds ||
                               load_time_s(&device->load) >= IN_USE_BUSY_SHARE * seen->seconds;
        if (is_in_use && (most == NULL || load_time_s(&device->load) > load_time_s(&most->load)))
            most = device;
    }
    return most;
}

static void say_healthy(const struct inquiry *inquiry, const struct device_load *device,
                        struct draft *draft)
{
    const struct overview *seen = &inquiry->overview;
    const struct program_account *heaviest = NULL;
    draft_say(draft, "The storage keeps up");
    if (device != NULL) {
        struct load whole = device->load;
        whole.seconds = seen->seconds;
        draft_say(draft, ". %s serves %s", device->place, words_for_throughput(&whole).text);
        if (load_shape(&whole).ms > 0)
            draft_say(draft, ", at %s a request", say_ms(load_shape(&whole).ms).text);
    }
    if (accounts_rank(&inquiry->accounts, &heaviest, 1) == 0)
        return;
    const double waited_s = account_storage_s(heaviest);
    if (waited_s >= LEAST_LOST_THREADS * seen->seconds)
        draft_say(draft, ". %s waited most, %s in %s, and nobody else was seen to slow it",
                  name_of(heaviest).text, say_seconds(waited_s).text,
                  say_seconds(seen->seconds).text);
}

static enum kind say_of_focus(const struct inquiry *inquiry, struct draft *draft)
{
    const struct overview *seen = &inquiry->overview;
    const char *name = inquiry->focus.name;
    const struct program_account sum = accounts_sum(&inquiry->accounts);
    const struct wait_total *longest = &sum.waits[0];
    const double unseen_s = sum.blocked_s + (seen->has_timed_waits ? sum.seconds[WAIT_UNKNOWN] : 0);
    const double waited_s = account_storage_s(&sum) - sum.seconds[WAIT_LOCK];
    const double cpu_pct = 100 * sum.seconds[WAIT_CPU] / seen->seconds;
    if (seen->scanned_s < seen->seconds / 2 || unseen_s >= FAIR_SHARE * seen->seconds) {
        draft_say(draft, "What %s waits for cannot be told, since it could not be seen", name);
        draft_advise(draft, "run 'dmon why' as root, or for the whole machine");
        return KIND_busy;
    }
    if (waited_s >= LEAST_LOST_THREADS * seen->seconds &&
        waited_s >= LEAST_LOST_SHARE * account_working_s(&sum)) {
        say_healthy(inquiry, NULL, draft);
        return KIND_healthy;
    }
    draft_say(draft, "It is not storage. %s waited for it %.0f%% of %s, and used %.0f%% of a CPU",
              name, min_known(100, 100 * waited_s / seen->seconds), say_seconds(seen->seconds).text,
              cpu_pct);
    if (longest->kind == WAIT_LOCK && longest->seconds >= FAIR_SHARE * seen->seconds) {
        draft_say(draft, ". It waits for a lock%s%s", longest->file[0] != '\0' ? " on " : "",
                  longest->file);
        if (longest->waits_for[0] != '\0')
            draft_say(draft, ", which %s holds without waiting for storage", longest->waits_for);
        draft_advise(draft, "find out why the holder keeps the lock");
    } else if (sum.seconds[WAIT_CPU_QUEUE] >= FAIR_SHARE * seen->seconds) {
        draft_say(draft, ". It waited %s for a CPU", say_seconds(sum.seconds[WAIT_CPU_QUEUE]).text);
        draft_advise(draft, "see what else uses the CPUs, as with top");
    } else if (cpu_pct >= 50) {
        draft_advise(draft, "profile its use of the CPU, as with perf top");
    } else {
        draft_advise(draft, "look at its locks, the network and the programs that it calls");
    }
    return KIND_not_storage;
}

void no_cause_write(struct inquiry *inquiry)
{
    const struct overview *seen = &inquiry->overview;
    const struct device_load *device = busiest_device(seen);
    struct draft draft = {.purpose = NULL};
    enum kind kind = KIND_not_storage;
    inquiry->fallback.device[0] = '\0';
    if (focus_narrows(&inquiry->focus)) {
        kind = say_of_focus(inquiry, &draft);
    } else if (device != NULL) {
        kind = KIND_healthy;
        say_healthy(inquiry, device, &draft);
        text_copy(inquiry->fallback.device, DEVICE_NAME_MAX, name_map_name(device));
    } else {
        draft_say(&draft, "It is not storage. %s waited for it in %s",
                  seen->loads.count > 0 ? "Little" : "Nothing",
                  say_length(seen->end, seen->seconds).text);
        draft_advise(&draft,
                     "look at the CPU, locks and the network; if the slowness comes and goes, %s",
                     inquiry->findings.has_keys ? "leave this open and look at the Events, under 7"
                                                : "watch longer with --time, or record");
    }
    write_whole(&inquiry->fallback, kind, seen, &draft);
}
