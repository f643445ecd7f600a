#include "loop/replay_screen.h"

#include "loop/replay_trends.h"
#include "loop/screen.h"
#include "util/clock.h"

/* Keys are looked at after each slice of reading, and the timeline is drawn again now and then. */
#define SLICE_NS (15 * NS_PER_MS)
#define GROWTH_DRAW_NS (250 * NS_PER_MS)
#define SLOWEST_SPEED (1.0 / 16)
#define FASTEST_SPEED 65536.0

struct replay_screen {
    const struct options *options;
    struct player player;
    struct replay_trends trends;
    bool trends_lag;
    struct screen screen;
    struct ui_data data;
    int64_t due_ns;         /* of the next frame, while playing */
    struct request waiting; /* a jump whose target has not been indexed yet */
};

static int64_t frame_length_ns(const struct replay_screen *replay)
{
    const double interval_s = replay->player.shown.frame.interval_s;
    double length_s = known(interval_s) ? min_known(interval_s, 3600) : 1;
    if (replay->options->interval_ns > 0)
        length_s = seconds_of(replay->options->interval_ns);
    return (int64_t)(length_s * 1e9 / replay->data.speed);
}

static bool advance(struct replay_screen *replay, struct error *error)
{
    const enum next next = player_advance(&replay->player, error);
    if (next == NEXT_END)
        ui_say(replay->screen.ui, "This is the end of the file. %s",
               buf_text(&replay->player.warnings));
    replay->data.playing &= next == NEXT_FOUND;
    replay->screen.dirty = true;
    return next != NEXT_FAILED;
}

/* In a file of many days, a time of day is the one nearest to the sample on the screen. */
static int64_t resolve_nearby(const struct player *player, struct moment moment)
{
    const struct timeline *timeline = &player->timeline;
    const struct timestamp now = player->shown.frame.time;
    const int64_t ns = moment_resolve(
        moment, (struct timestamp){MAX(timeline->first.ns, now.ns - NS_PER_DAY / 2), now.offset_s});
    const bool too_late =
        moment.kind == MOMENT_OF_DAY && player->knows_end && ns > timeline->last.ns;
    return too_late && ns - NS_PER_DAY >= timeline->first.ns ? ns - NS_PER_DAY : ns;
}

/* Gives 0 if the target is not known yet. */
static bool find_target(const struct replay_screen *replay, const struct request *request,
                        int64_t *ns, struct error *error)
{
    const struct player *player = &replay->player;
    const struct timeline *timeline = &player->timeline;
    struct moment moment;
    if (request->kind == REQUEST_JUMP) {
        /* After a jump into a recording, what lies before it may not have been read yet. */
        if (!player->complete && player->indexer.frame.time.ns < player->shown.frame.time.ns)
            return true;
        *ns = player_find_event(player, &replay->screen.choices.selection, request->number);
        return *ns != 0 || (!player->complete && request->number > 0) ||
               fail(error, "There is no %s finding, mark or probe.",
                    request->number > 0 ? "later" : "earlier");
    }
    if (request->kind == REQUEST_GO_TO_SHARE) {
        *ns = timeline->first.ns +
              (timeline->last.ns - timeline->first.ns) / 1000 * request->number + 1;
        return true;
    }
    if (!screen_parse_time(request->text, &moment, error))
        return false;
    *ns = MAX(resolve_nearby(player, moment), 1);
    if (*ns > timeline->last.ns && player->knows_end)
        return fail(error, "The file runs from %s to %s.", timestamp_plain(timeline->first).text,
                    timestamp_plain(timeline->last).text);
    *ns = *ns <= timeline->last.ns ? *ns : 0;
    return true;
}

static bool jump(struct replay_screen *replay, const struct request *request, struct error *error)
{
    int64_t ns = 0;
    const bool valid = find_target(replay, request, &ns, error);
    replay->waiting = *request;
    if (!valid || ns != 0) {
        replay->waiting.kind = REQUEST_NONE;
        replay->screen.dirty = true;
    }
    if (!valid || ns == 0)
        return valid;
    if (!player_go_to(&replay->player, ns, error))
        return false;
    struct scope scope = {.selection = &replay->screen.choices.selection,
                          .frame = &replay->player.shown.frame};
    const struct finding *finding = findings_at(&replay->player.findings, &scope, 0);
    if (finding != NULL && request->kind != REQUEST_GO_TO_EVENT)
        ui_choose_device(replay->screen.ui, finding->device);
    scope_free(&scope);
    return true;
}

static bool try_request(struct replay_screen *replay, const struct request *request,
                        struct error *error)
{
    struct ui_data *data = &replay->data;
    switch (request->kind) {
    case REQUEST_HALVE:
        data->speed = MAX(data->speed / 2, SLOWEST_SPEED);
        return true;
    case REQUEST_DOUBLE:
        data->speed = MIN(data->speed * 2, FASTEST_SPEED);
        return true;
    case REQUEST_PLAY:
        data->playing = !data->playing;
        return true;
    case REQUEST_STEP:
        data->playing = false;
        return request->number > 0 ? advance(replay, error)
                                   : player_step_back(&replay->player, error);
    default:
        data->playing = false;
        return jump(replay, request, error);
    }
}

static void carry_out(void *context, const struct request *request)
{
    struct replay_screen *replay = context;
    struct error error;
    if (!try_request(replay, request, &error))
        ui_say(replay->screen.ui, "%s", error.text);
    replay->due_ns = clock_now_ns() + frame_length_ns(replay);
}

static void index_some(struct replay_screen *replay)
{
    struct player *player = &replay->player;
    struct error error;
    player_index_until(player, clock_now_ns() + SLICE_NS);
    replay->data.indexed_share = player_indexed_share(player);
    replay->screen.dirty |=
        player->complete || clock_now_ns() > replay->screen.drawn_ns + GROWTH_DRAW_NS;
    replay->data.has_several_hosts = player->joins.named_hosts > 1;
    if (player->complete && player->warnings.length > 0)
        ui_say(replay->screen.ui, "%s", buf_text(&player->warnings));
    if (replay->waiting.kind != REQUEST_NONE && !jump(replay, &replay->waiting, &error))
        ui_say(replay->screen.ui, "%s", error.text);
}

static void play(struct replay_screen *replay)
{
    const int64_t start_ns = clock_now_ns();
    struct error error;
    while (replay->data.playing && replay->due_ns <= start_ns &&
           clock_now_ns() < start_ns + SLICE_NS) {
        if (!advance(replay, &error))
            ui_say(replay->screen.ui, "%s", error.text);
        replay->due_ns = MAX(replay->due_ns, start_ns - 4 * SLICE_NS) + frame_length_ns(replay);
    }
}

static void read_trends(struct replay_screen *replay)
{
    const bool lagged = replay->trends_lag;
    const int64_t now_ns = clock_now_ns();
    replay->trends_lag = !replay_trends_catch_up(&replay->trends, &replay->player,
                                                 replay->screen.choices.span, now_ns + SLICE_NS);
    if (lagged && (!replay->trends_lag || now_ns > replay->screen.drawn_ns + GROWTH_DRAW_NS))
        replay->screen.dirty = true;
}

/* The index reads only some of a recording's files, so others are found damaged when they are
 * shown. */
static void tell_of_damage(struct replay_screen *replay)
{
    struct buf *warnings = &replay->player.shown.warnings;
    if (warnings->length == 0)
        return;
    ui_say(replay->screen.ui, "%.*s", (int)strcspn(buf_text(warnings), "\n"), warnings->bytes);
    replay->screen.dirty = true;
    warnings->length = 0;
}

static bool loop(struct replay_screen *replay, struct error *error)
{
    const struct player *player = &replay->player;
    const uint64_t count = replay->options->count;
    const uint64_t before = player->next - 1; /* the frames of the lead-in */
    replay->due_ns = clock_now_ns() + frame_length_ns(replay);
    while (!replay->screen.quit && (count == 0 || player->next <= before + count)) {
        struct poller poller = {0};
        if (replay->data.indexed_share < 1)
            index_some(replay);
        play(replay);
        read_trends(replay);
        tell_of_damage(replay);
        screen_turn(&replay->screen, &poller);
        if (replay->data.indexed_share < 1 || replay->trends_lag)
            poller_wake_by(&poller, 0);
        if (replay->data.playing)
            poller_wake_by(&poller, replay->due_ns);
        if (player->complete && !wanted_names_check(player->wanted, error))
            return false;
        if (!poller_wait(&poller, error))
            return false;
    }
    return true;
}

bool replay_screen_run(const struct options *options, const struct series_request *files,
                       struct error *error)
{
    static struct replay_screen replay;
    struct player *player = &replay.player;
    replay.options = options;
    replay.screen = (struct screen){.carry_out = carry_out, .context = &replay};
    if (!screen_prepare(&replay.screen, options, error)) {
        screen_close(&replay.screen);
        return false;
    }
    bool ok = player_open(player, files, error);
    replay.data = (struct ui_data){.history = &player->history,
                                   .trends = &replay.trends.trends,
                                   .findings = &player->findings,
                                   .timeline = &player->timeline,
                                   .notes = &player->timeline,
                                   .activity = player->activity,
                                   .speed = 1,
                                   .playing = true};
    if (ok)
        ok = screen_open(&replay.screen, &replay.data, error) && loop(&replay, error);
    screen_close(&replay.screen);
    replay_trends_close(&replay.trends);
    player_close(player);
    return ok;
}
