#include "loop/replay_screen.h"

#include "loop/player.h"
#include "loop/screen.h"
#include "util/clock.h"
#include "util/text.h"

/* Keys are looked at after each slice of reading, and the timeline is drawn again now and then. */
#define SLICE_NS (15 * NS_PER_MS)
#define GROWTH_DRAW_NS (250 * NS_PER_MS)
#define SLOWEST_SPEED (1.0 / 16)
#define FASTEST_SPEED 65536.0

struct theatre {
    const struct options *options;
    struct player player;
    struct screen screen;
    struct world world;
    int64_t due_ns;         /* of the next frame, while playing */
    struct request waiting; /* a jump whose target has not been indexed yet */
};

static int64_t frame_length_ns(const struct theatre *theatre)
{
    const double interval_s = theatre->player.shown.frame.interval_s;
    const double length_s = theatre->options->interval_ns > 0
                                ? seconds_of(theatre->options->interval_ns)
                            : known(interval_s) ? min_known(interval_s, 3600)
                                                : 1;
    return (int64_t)(length_s * 1e9 / theatre->world.speed);
}

static bool advance(struct theatre *theatre, struct error *error)
{
    const enum next next = player_advance(&theatre->player, error);
    if (next == NEXT_END)
        ui_say(theatre->screen.ui, "This is the end of the file. %s",
               buf_text(&theatre->player.warnings));
    theatre->world.playing &= next == NEXT_FOUND;
    theatre->screen.dirty = true;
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
        moment.kind == MOMENT_OF_DAY && player->complete && ns > timeline->last.ns;
    return too_late && ns - NS_PER_DAY >= timeline->first.ns ? ns - NS_PER_DAY : ns;
}

/* Gives 0 if the target is not known yet. */
static bool find_target(const struct theatre *theatre, const struct request *request, int64_t *ns,
                        struct error *error)
{
    const struct player *player = &theatre->player;
    const struct timeline *timeline = &player->timeline;
    struct moment moment;
    if (request->kind == REQUEST_JUMP) {
        *ns = player_find_event(player, ui_selection(theatre->screen.ui), request->number);
        return *ns != 0 || (!player->complete && request->number > 0) ||
               fail(error, "There is no %s finding, mark or probe.",
                    request->number > 0 ? "later" : "earlier");
    }
    if (request->kind == REQUEST_GO_TO_SHARE) {
        *ns = timeline->first.ns +
              (timeline->last.ns - timeline->first.ns) / 1000 * request->number + 1;
        return true;
    }
    if (!moment_parse(request->text, &moment))
        return fail(error, "'%s' is no time; write 03:00, or 2026-01-02 03:00.", request->text);
    *ns = MAX(resolve_nearby(player, moment), 1);
    if (*ns > timeline->last.ns && player->complete)
        return fail(error, "The file runs from %s to %s.", timestamp_plain(timeline->first).text,
                    timestamp_plain(timeline->last).text);
    *ns = *ns <= timeline->last.ns ? *ns : 0;
    return true;
}

static bool jump(struct theatre *theatre, const struct request *request, struct error *error)
{
    int64_t ns = 0;
    const bool valid = find_target(theatre, request, &ns, error);
    theatre->waiting = *request;
    if (!valid || ns != 0) {
        theatre->waiting.kind = REQUEST_NONE;
        theatre->screen.dirty = true;
    }
    if (!valid || ns == 0)
        return valid;
    if (!player_go_to(&theatre->player, ns, error))
        return false;
    struct scope scope = {.selection = ui_selection(theatre->screen.ui),
                          .frame = &theatre->player.shown.frame};
    const struct finding *finding = findings_at(&theatre->player.findings, &scope, 0);
    if (finding != NULL)
        ui_choose_device(theatre->screen.ui, finding->device);
    scope_free(&scope);
    return true;
}

static void carry_out(void *context, const struct request *request)
{
    struct theatre *theatre = context;
    struct world *world = &theatre->world;
    struct error error;
    bool done = true;
    if (request->kind == REQUEST_HALVE || request->kind == REQUEST_DOUBLE) {
        world->speed = CLAMP(world->speed * (request->kind == REQUEST_DOUBLE ? 2 : 0.5),
                             SLOWEST_SPEED, FASTEST_SPEED);
    } else if (request->kind == REQUEST_PLAY) {
        world->playing = !world->playing;
    } else {
        world->playing = false;
        if (request->kind == REQUEST_STEP)
            done = request->number > 0 ? advance(theatre, &error)
                                       : player_step_back(&theatre->player, &error);
        else
            done = jump(theatre, request, &error);
    }
    if (!done)
        ui_say(theatre->screen.ui, "%s", error.text);
    theatre->due_ns = clock_now_ns() + frame_length_ns(theatre);
}

static void index_some(struct theatre *theatre)
{
    struct player *player = &theatre->player;
    struct error error;
    player_index_until(player, clock_now_ns() + SLICE_NS);
    theatre->world.indexed_share = player_indexed_share(player);
    theatre->screen.dirty |=
        player->complete || clock_now_ns() > theatre->screen.drawn_ns + GROWTH_DRAW_NS;
    theatre->world.has_several_hosts = player->survey.named_hosts > 1;
    if (player->complete && player->warnings.length > 0)
        ui_say(theatre->screen.ui, "%s", buf_text(&player->warnings));
    if (theatre->waiting.kind != REQUEST_NONE && !jump(theatre, &theatre->waiting, &error))
        ui_say(theatre->screen.ui, "%s", error.text);
}

static void play(struct theatre *theatre)
{
    const int64_t start_ns = clock_now_ns();
    struct error error;
    while (theatre->world.playing && theatre->due_ns <= start_ns &&
           clock_now_ns() < start_ns + SLICE_NS) {
        if (!advance(theatre, &error))
            ui_say(theatre->screen.ui, "%s", error.text);
        theatre->due_ns = MAX(theatre->due_ns, start_ns - 4 * SLICE_NS) + frame_length_ns(theatre);
    }
}

static bool check_names(const struct player *player, struct error *error)
{
    return !player->complete || wanted_names_check(player->wanted, error);
}

static void loop(struct theatre *theatre, struct error *error)
{
    const uint64_t count = theatre->options->count;
    theatre->due_ns = clock_now_ns() + frame_length_ns(theatre);
    for (bool running = true;
         running && !theatre->screen.quit && (count == 0 || theatre->player.next <= count);) {
        struct poller poller = {0};
        if (theatre->world.indexed_share < 1)
            index_some(theatre);
        play(theatre);
        screen_turn(&theatre->screen, &poller);
        if (theatre->world.indexed_share < 1 || theatre->world.playing)
            poller_wake_by(&poller, theatre->world.indexed_share < 1 ? 0 : theatre->due_ns);
        running = check_names(&theatre->player, error) && poller_wait(&poller, error);
    }
}

void theatre_run(const struct options *options, struct recording *recording, struct error *error)
{
    static struct theatre theatre;
    struct player *player = &theatre.player;
    theatre.options = options;
    theatre.screen = (struct screen){.carry_out = carry_out, .context = &theatre};
    if (!screen_prepare(&theatre.screen, options, error))
        return;
    if (player_open(player, &recording->files, &recording->wanted, error)) {
        theatre.world = (struct world){.history = &player->history,
                                       .findings = &player->findings,
                                       .timeline = &player->timeline,
                                       .activity = player->activity,
                                       .speed = 1,
                                       .playing = true};
        if (screen_open(&theatre.screen, &theatre.world, error))
            loop(&theatre, error);
    }
    screen_close(&theatre.screen);
    player_close(player);
}
