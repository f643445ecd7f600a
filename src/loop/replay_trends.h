/* The hour or the day before a replay's moment, read bit by bit while the graphs are zoomed out. */
#pragma once

#include "loop/player.h"
#include "model/trends.h"

/* A zeroed one is ready. */
struct replay_trends {
    struct trends trends;
    struct source source;
    enum span span; /* that it has begun to read; SPAN_MINUTE for none */
    int64_t aimed_ns;
    bool is_open, is_unreadable, has_ended;
    bool has_frame; /* the source holds one that is still to come */
};

/* Reads on towards the player's moment. False if the deadline came first. */
bool replay_trends_catch_up(struct replay_trends *reader, const struct player *player,
                            enum span span, int64_t deadline_ns);
void replay_trends_close(struct replay_trends *reader);
