#include "loop/replay_trends.h"

#include "util/clock.h"

/* A step back within the last slot leaves it a few samples too many, which is not worth reading a
 * day again. */
static bool can_go_on(const struct replay_trends *reader, enum span span, int64_t now_ns)
{
    const int64_t slot_ns = span_slot_ns(span);
    const int64_t slots_on = now_ns / slot_ns - reader->aimed_ns / slot_ns;
    return reader->span == span && slots_on >= 0 && slots_on < TREND_SLOTS;
}

/* What goes wrong here the player meets too, and tells. */
static void begin(struct replay_trends *reader, const struct player *player, enum span span,
                  int64_t now_ns)
{
    struct error told_by_player;
    if (!reader->is_open)
        reader->is_unreadable = !player_open_another(player, &reader->source, &told_by_player);
    reader->is_open = true;
    reader->span = span;
    reader->has_frame = false;
    trends_clear(&reader->trends);
    reader->has_ended =
        reader->is_unreadable ||
        !player_seek_another(player, &reader->source, now_ns - TREND_SLOTS * span_slot_ns(span),
                             &told_by_player);
}

bool replay_trends_catch_up(struct replay_trends *reader, const struct player *player,
                            enum span span, int64_t deadline_ns)
{
    const int64_t now_ns = player->shown.frame.time.ns;
    struct error told_by_player;
    if (span == SPAN_MINUTE)
        return true;
    if (!can_go_on(reader, span, now_ns))
        begin(reader, player, span, now_ns);
    reader->aimed_ns = now_ns;
    while (!reader->has_ended) {
        if (!reader->has_frame)
            reader->has_ended = source_next(&reader->source, &told_by_player) != NEXT_FOUND;
        reader->has_frame = !reader->has_ended && reader->source.frame.time.ns > now_ns;
        if (reader->has_ended || reader->has_frame)
            break;
        trends_take(&reader->trends, &reader->source.frame);
        if (clock_now_ns() >= deadline_ns)
            return false;
    }
    return true;
}

void replay_trends_close(struct replay_trends *reader)
{
    if (reader->is_open)
        source_close(&reader->source);
    trends_clear(&reader->trends);
}
