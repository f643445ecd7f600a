#include "loop/player.h"

#include <sys/stat.h>

#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* A jump reads up to so much before its target too, so that the graphs have a past. */
enum { CONTEXT_FRAMES = 200, MOST_FINDINGS = 10000 };
#define CONTEXT_BYTES (4.0 * 1024 * 1024)

static void add_entry(struct player *player, struct source_position position, int64_t time_ns)
{
    if (player->indexed == player->stride * INDEX_ENTRIES) {
        for (size_t i = 0; i < INDEX_ENTRIES / 2; i++)
            player->index[i] = player->index[2 * i];
        player->stride *= 2;
    }
    if (player->indexed % player->stride == 0)
        player->index[player->indexed / player->stride] = (struct index_entry){position, time_ns};
    player->indexed++;
}

static void add_warning(struct player *player, const char *text)
{
    text_add_visible(&player->warnings, text);
    if (text[0] != '\0')
        buf_add_char(&player->warnings, '\n');
}

static void finish_index(struct player *player, const char *trouble)
{
    struct buf *warnings = &player->warnings;
    player->complete = true;
    findings_finish(&player->findings);
    if (!player->is_copy) {
        add_warning(player, text_or(trouble, player->indexer.warning));
        join_check_add_warnings(&player->joins, false, warnings);
    }
    struct buf joined = {0};
    char line[1024];
    for (const char *at = buf_text(warnings); text_next_word(&at, '\n', line, sizeof line);) {
        buf_separate(&joined, ". ");
        buf_add_text(&joined, line);
    }
    buf_free(warnings);
    *warnings = joined;
}

static void index_one(struct player *player)
{
    const struct source_position position = source_tell(&player->indexer);
    const struct frame *frame = &player->indexer.frame;
    struct error trouble;
    const enum next next = source_next(&player->indexer, &trouble);
    if (next != NEXT_FOUND) {
        finish_index(player, next == NEXT_FAILED ? trouble.text : "");
        return;
    }
    join_check_take(&player->joins, frame);
    wanted_names_take(player->wanted, frame);
    double busiest = 0;
    for (size_t i = 0; i < disk_count(frame); i++)
        busiest = max_known(busiest, disk_at(frame, i)->busy_pct);
    add_entry(player, position, frame->time.ns);
    timeline_advance(&player->timeline, frame);
    timeline_put(&player->timeline, player->activity, busiest);
    findings_take(&player->findings, frame);
}

void player_index_until(struct player *player, int64_t deadline_ns)
{
    while (!player->complete && clock_now_ns() < deadline_ns)
        index_one(player);
    findings_refresh(&player->findings);
}

double player_indexed_share(const struct player *player)
{
    return player->complete
               ? 1
               : min_known(0.99, ratio((double)source_tell(&player->indexer).line.offset,
                                       (double)player->file_bytes));
}

enum next player_advance(struct player *player, struct error *error)
{
    const enum next next = source_next(&player->shown, error);
    if (next == NEXT_FOUND) {
        history_add(&player->history, &player->shown.frame);
        player->next++;
    }
    while (!player->complete && player->indexed < player->next)
        index_one(player);
    return next;
}

/* One plain file is read where it lies. Anything else is first copied into one that can seek. */
static int open_seekable(struct player *player, const struct series_request *files,
                         struct error *error)
{
    struct series series;
    int fd = files->count == 1 ? input_open_plain(files->paths[0]) : -1;
    if (fd >= 0)
        return fd;
    player->is_copy = true;
    error->text[0] = '\0';
    if (series_open(&series, files, false, error))
        fd = series_copy(&series, error);
    if (fd >= 0) {
        add_warning(player, error->text);
        error->text[0] = '\0';
        series_add_warnings(&series, &player->warnings);
    }
    series_close(&series);
    return fd;
}

bool player_open(struct player *player, const struct series_request *files,
                 struct wanted_names *wanted, struct error *error)
{
    const char *name = text_equal(files->paths[0], "-") ? "stdin" : files->paths[0];
    const struct source_options options = files->options;
    struct stat status;
    player->wanted = wanted;
    player->stride = 1;
    player->findings.most = MOST_FINDINGS;
    player->activity = timeline_new_track(&player->timeline);
    player->shown.lines.input.fd = player->indexer.lines.input.fd = -1;
    player->fd = open_seekable(player, files, error);
    struct source_options everything = options;
    everything.needs = UINT32_MAX;
    if (player->fd < 0 ||
        !source_open_seekable(&player->shown, player->fd, name, everything, error) ||
        !source_open_seekable(&player->indexer, player->fd, name, options, error))
        return false;
    player->file_bytes = fstat(player->fd, &status) == 0 ? status.st_size : 0;
    const enum next first = player_advance(player, error);
    return first == NEXT_FOUND ||
           (first == NEXT_END && fail(error, "%s has no sample to show", name));
}

static bool rewind_before(struct player *player, uint64_t number, struct error *error)
{
    const double frame_bytes =
        (double)source_tell(&player->indexer).line.offset / (double)player->indexed;
    const uint64_t context =
        (uint64_t)min_known(CONTEXT_FRAMES, CONTEXT_BYTES / max_known(frame_bytes, 1));
    const uint64_t entry = MIN(number - MIN(number, context), player->indexed - 1) / player->stride;
    history_clear(&player->history);
    player->next = entry * player->stride;
    return source_seek(&player->shown, player->index[entry].position, error);
}

bool player_step_back(struct player *player, struct error *error)
{
    const uint64_t wanted = player->next - MIN(player->next, 2);
    enum next next = rewind_before(player, wanted, error) ? NEXT_FOUND : NEXT_FAILED;
    while (next == NEXT_FOUND && player->next <= wanted)
        next = player_advance(player, error);
    return next != NEXT_FAILED;
}

bool player_go_to(struct player *player, int64_t time_ns, struct error *error)
{
    /* Joined logs need not be in order, so this is the latest entry that is not after the time. */
    const uint64_t entries = (player->indexed - 1) / player->stride + 1;
    uint64_t best = 0;
    for (uint64_t i = 0; i < entries; i++)
        if (player->index[i].time_ns <= time_ns &&
            (player->index[best].time_ns > time_ns ||
             player->index[i].time_ns > player->index[best].time_ns))
            best = i;
    enum next next = rewind_before(player, best * player->stride, error) ? NEXT_FOUND : NEXT_FAILED;
    while (next == NEXT_FOUND &&
           (player->next <= best * player->stride || player->shown.frame.time.ns < time_ns) &&
           player->next <= (best + 1) * player->stride)
        next = player_advance(player, error);
    return next != NEXT_FAILED;
}

int64_t player_find_event(const struct player *player, const struct selection *selection,
                          int direction)
{
    const struct history_slot *now =
        &player->history.slots[(player->history.end - 1) % HISTORY_FRAMES];
    const int64_t begun_ns = timestamp_minus(now->time, now->interval_s).ns;
    struct scope scope = {.selection = selection, .frame = &player->shown.frame};
    int64_t best = 0;
    for (size_t i = 0; i < player->findings.count + player->timeline.event_count; i++) {
        if (i < player->findings.count && !scope_has(&scope, player->findings.all[i].device))
            continue;
        /* A finding's start is the end of the sample before its first, give or take the rounding.
         */
        const int64_t ns = i < player->findings.count
                               ? player->findings.all[i].start.ns + 2 * NS_PER_MS
                               : player->timeline.events[i - player->findings.count].time.ns;
        const bool beyond =
            direction > 0 ? ns > now->time.ns : ns <= begun_ns + NS_PER_MS && ns < now->time.ns;
        if (beyond && (best == 0 || (direction > 0 ? ns < best : ns > best)))
            best = ns;
    }
    scope_free(&scope);
    return best;
}

void player_close(struct player *player)
{
    source_close(&player->shown);
    source_close(&player->indexer);
    join_check_free(&player->joins);
    buf_free(&player->warnings);
    history_clear(&player->history);
    timeline_free(&player->timeline);
    findings_free(&player->findings);
    io_close(&player->fd);
}
