#include "loop/player.h"

#include <sys/stat.h>

#include "model/tables/waits.h"
#include "util/clock.h"
#include "util/io.h"
#include "util/text.h"

/* A jump reads up to so much before its target too, so that the graphs have a past. */
enum { CONTEXT_FRAMES = HISTORY_FRAMES, MOST_FINDINGS = 10000 };
/* So much before --from can be seen too, and is the baseline. */
enum { LEAD_IN_S = 3600 };
#define CONTEXT_BYTES (4.0 * 1024 * 1024)
#define USUAL_ROW_BYTES 200.0

/* Its segments are its index, so any time can be reached at once. */
static bool is_recording(const struct player *player)
{
    return player->shown.kind == &source_kind_recording;
}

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
    player->complete = player->knows_end = true;
    findings_finish(&player->findings);
    if (!player->is_copy) {
        if (trouble[0] != '\0')
            add_warning(player, trouble);
        else
            source_add_warnings(&player->indexer, warnings);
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
    struct source_position position = {{0, 0}, {0, 0}};
    if (!is_recording(player))
        position = source_tell(&player->indexer);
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
    const struct timeline *timeline = &player->timeline;
    if (player->complete)
        return 1;
    if (is_recording(player))
        return min_known(0.99, ratio(seconds_of(player->indexer.frame.time.ns - timeline->first.ns),
                                     seconds_of(timeline->last.ns - timeline->first.ns)));
    return min_known(
        0.99, ratio((double)source_tell(&player->indexer).line.offset, (double)player->file_bytes));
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
    const bool has_window =
        files->options.from.kind != MOMENT_NONE || files->options.to.kind != MOMENT_NONE;
    int fd = files->count == 1 && !has_window ? input_open_plain(files->paths[0]) : -1;
    if (fd >= 0)
        return fd;
    player->is_copy = true;
    error->text[0] = '\0';
    if (series_open(&series, files, false, error))
        fd = series_copy(&series, error);
    if (fd >= 0) {
        player->begins_ns = series.begins.ns;
        add_warning(player, error->text);
        error->text[0] = '\0';
        series_add_warnings(&series, &player->warnings);
    }
    series_close(&series);
    return fd;
}

/* The time of a recording's first sample from --from on; 0 if there is none. */
static int64_t find_beginning(const struct series_request *files)
{
    static struct series series;
    struct error told_by_player;
    const bool found = series_open(&series, files, false, &told_by_player) &&
                       series_next(&series, &told_by_player) == NEXT_FOUND;
    const int64_t ns = found ? series.frame->time.ns : 0;
    series_close(&series);
    return ns;
}

static bool open_files(struct player *player, const struct series_request *files,
                       struct source_options shown, const char *name, struct error *error)
{
    struct stat status;
    player->fd = open_seekable(player, files, error);
    if (player->fd < 0)
        return false;
    player->file_bytes = fstat(player->fd, &status) == 0 ? status.st_size : 0;
    return source_open_seekable(&player->shown, player->fd, name, shown, error) &&
           source_open_seekable(&player->indexer, player->fd, name, files->options, error);
}

/* The time of a recording's last sample, so that the timeline has it before the index gets there.
 */
static struct timestamp find_end(struct source *source)
{
    struct timestamp end = {0};
    struct error ignored;
    source->kind->seek_time(source, INT64_MAX);
    while (source_next(source, &ignored) == NEXT_FOUND)
        end = source->frame.time;
    source->kind->seek_time(source, 0);
    return end;
}

static bool open_at_start(struct player *player, const struct series_request *files,
                          struct error *error)
{
    const char *name = text_equal(files->paths[0], "-") ? "stdin" : files->paths[0];
    struct source_options everything = files->options;
    everything.needs = ~(uint64_t)NEED_TOP;
    struct source_options for_rules = files->options;
    for_rules.needs |= findings_tables();
    player->name = name;
    player->options = files->options;
    player->wanted = files->wanted;
    player->stride = 1;
    player->findings.most = MOST_FINDINGS;
    player->activity = timeline_new_track(&player->timeline);
    player->fd = player->shown.lines.input.fd = player->indexer.lines.input.fd = -1;
    if (source_is_folder(name)) {
        if (!source_open(&player->shown, name, everything, error) ||
            !source_open(&player->indexer, name, for_rules, error))
            return false;
    } else if (!open_files(player, files, everything, name, error)) {
        return false;
    }
    struct timestamp end = {0, 0};
    if (is_recording(player))
        end = find_end(&player->indexer);
    const enum next first = player_advance(player, error);
    if (first == NEXT_END && is_recording(player)) {
        struct timestamp begins;
        recording_source_span(&player->shown, &begins, &end);
        return fail(error, "%s has no sample to show there; it runs from %s to %s", name,
                    timestamp_plain(begins).text, timestamp_plain(end).text);
    }
    if (first == NEXT_FOUND && end.ns > 0) {
        timeline_advance(&player->timeline, &(struct frame){.time = end});
        player->knows_end = true;
    }
    return first == NEXT_FOUND ||
           (first == NEXT_END && fail(error, "%s has no sample to show", name));
}

/* To the start of a segment some frames before the time. */
static void rewind_recording(struct player *player, int64_t time_ns)
{
    const struct frame *frame = &player->shown.frame;
    const double frame_bytes = USUAL_ROW_BYTES * (double)(disk_count(frame) + 1);
    const double context_s =
        min_known(CONTEXT_FRAMES, CONTEXT_BYTES / frame_bytes) * min_known(frame->interval_s, 3600);
    history_clear(&player->history);
    player->next = 0;
    player->shown.kind->seek_time(&player->shown, time_ns - (int64_t)(context_s * 1e9));
}

static bool go_to_in_recording(struct player *player, int64_t time_ns, struct error *error)
{
    rewind_recording(player, time_ns);
    enum next next = player_advance(player, error);
    while (next == NEXT_FOUND && player->shown.frame.time.ns < time_ns)
        next = player_advance(player, error);
    return next != NEXT_FAILED;
}

bool player_open(struct player *player, const struct series_request *files, struct error *error)
{
    struct series_request with_past = *files;
    const bool has_from = files->options.from.kind != MOMENT_NONE;
    const bool is_folder = source_is_folder(files->paths[0]);
    if (has_from && is_folder)
        player->begins_ns = find_beginning(files);
    if (has_from && (!is_folder || player->begins_ns != 0))
        with_past.options.lead_in_s = LEAD_IN_S;
    if (!open_at_start(player, &with_past, error))
        return false;
    if (has_from && is_folder)
        return go_to_in_recording(player, player->begins_ns, error);
    enum next next = NEXT_FOUND;
    while (has_from && next == NEXT_FOUND && player->shown.frame.time.ns < player->begins_ns)
        next = player_advance(player, error);
    return next != NEXT_FAILED;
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
    const struct history *history = &player->history;
    if (is_recording(player) && history->end - history->first < 2)
        return true;
    if (is_recording(player))
        return go_to_in_recording(
            player, history->slots[(history->end - 2) % HISTORY_FRAMES].time.ns, error);
    const uint64_t wanted = player->next - MIN(player->next, 2);
    enum next next = rewind_before(player, wanted, error) ? NEXT_FOUND : NEXT_FAILED;
    while (next == NEXT_FOUND && player->next <= wanted)
        next = player_advance(player, error);
    return next != NEXT_FAILED;
}

/* Joined logs need not be in order, so this is the latest entry that is not after the time. */
static uint64_t entry_before(const struct player *player, int64_t time_ns)
{
    const uint64_t entries = (player->indexed - 1) / player->stride + 1;
    uint64_t best = 0;
    for (uint64_t i = 0; i < entries; i++)
        if (player->index[i].time_ns <= time_ns &&
            (player->index[best].time_ns > time_ns ||
             player->index[i].time_ns > player->index[best].time_ns))
            best = i;
    return best;
}

bool player_open_another(const struct player *player, struct source *source, struct error *error)
{
    struct source_options options = player->options;
    options.needs = table_need(&wait_schema);
    source->lines.input.fd = -1;
    if (is_recording(player))
        return source_open(source, player->name, options, error);
    return source_open_seekable(source, player->fd, player->name, options, error);
}

bool player_seek_another(const struct player *player, struct source *source, int64_t time_ns,
                         struct error *error)
{
    if (!is_recording(player))
        return source_seek(source, player->index[entry_before(player, time_ns)].position, error);
    source->kind->seek_time(source, MAX(time_ns, 0));
    return true;
}

bool player_go_to(struct player *player, int64_t time_ns, struct error *error)
{
    if (is_recording(player))
        return go_to_in_recording(player, time_ns, error);
    const uint64_t best = entry_before(player, time_ns);
    enum next next = rewind_before(player, best * player->stride, error) ? NEXT_FOUND : NEXT_FAILED;
    while (next == NEXT_FOUND &&
           (player->next <= best * player->stride || player->shown.frame.time.ns < time_ns) &&
           player->next <= (best + 1) * player->stride)
        next = player_advance(player, error);
    return next != NEXT_FAILED;
}

/* Of two times after `now`, or with a direction of -1 before it, the nearer. `best_ns` may be 0. */
static int64_t nearer(int64_t best_ns, int64_t ns, const struct history_slot *now, int direction)
{
    if (direction > 0)
        return ns > now->time.ns && (best_ns == 0 || ns < best_ns) ? ns : best_ns;
    const int64_t begun_ns = timestamp_minus(now->time, now->interval_s).ns;
    return ns <= begun_ns + NS_PER_MS && ns < now->time.ns ? MAX(ns, best_ns) : best_ns;
}

int64_t player_find_event(const struct player *player, const struct selection *selection,
                          int direction)
{
    const struct history_slot *now =
        &player->history.slots[(player->history.end - 1) % HISTORY_FRAMES];
    struct scope scope = {.selection = selection, .frame = &player->shown.frame};
    int64_t best_ns = 0;
    /* A finding's start is the end of the sample before its first, give or take the rounding. */
    for (size_t i = 0; i < player->findings.count; i++)
        if (scope_has(&scope, player->findings.all[i].device))
            best_ns =
                nearer(best_ns, player->findings.all[i].start.ns + 2 * NS_PER_MS, now, direction);
    for (size_t i = 0; i < player->timeline.event_count; i++)
        best_ns = nearer(best_ns, player->timeline.events[i].time.ns, now, direction);
    scope_free(&scope);
    return best_ns;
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
