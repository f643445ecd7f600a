#include <stdlib.h>

#include "output/sink.h"

static const struct sink *const file_sinks[] = {&sink_log, &sink_recording, &sink_metrics};

struct open_sink *sinks_find(struct sinks *sinks, const struct sink *sink)
{
    for (size_t i = 0; i < MOST_SINKS; i++)
        if (sinks->each[i].sink == sink)
            return &sinks->each[i];
    return NULL;
}

bool sinks_open_one(struct sinks *sinks, const struct sink *sink, struct sink_setup setup,
                    struct error *error)
{
    struct open_sink *open = sinks_find(sinks, NULL);
    if (open == NULL)
        abort(); /* the sinks are few and fixed */
    *open = (struct open_sink){sink, memory_new(1, sink->state_size), setup};
    if (sink->open == NULL || sink->open(open->state, &open->setup, error))
        return true;
    sink_close(open, false, error_while(false, error));
    return false;
}

static const char *path_of(const struct sink *sink, const struct options *options)
{
    return *(const char *const *)(const void *)((const char *)options + sink->path_offset);
}

bool sinks_open_files(struct sinks *sinks, struct sink_setup setup, const struct sink *except,
                      struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(file_sinks); i++) {
        setup.path = path_of(file_sinks[i], setup.options);
        if (setup.path == NULL || file_sinks[i] == except)
            continue;
        if (!sinks_open_one(sinks, file_sinks[i], setup, error))
            return false;
    }
    return true;
}

bool sinks_write_files(const struct options *options)
{
    for (size_t i = 0; i < COUNT_OF(file_sinks); i++)
        if (path_of(file_sinks[i], options) != NULL)
            return true;
    return false;
}

uint64_t sinks_needs(const struct sinks *sinks)
{
    uint64_t needs = 0;
    for (const struct open_sink *open = sinks->each; open < sinks->each + MOST_SINKS; open++)
        if (open->sink != NULL && open->sink->needs != NULL)
            needs |= open->sink->needs(open->state);
    return needs;
}

void sinks_take(struct sinks *sinks, const struct frame *frame, bool late)
{
    for (struct open_sink *open = sinks->each; open < sinks->each + MOST_SINKS; open++) {
        if (open->sink != NULL && !late)
            open->sink->take(open->state, frame);
        else if (open->sink != NULL && open->sink->amend != NULL)
            open->sink->amend(open->state, frame);
    }
}

void sinks_watch(struct sinks *sinks, struct poller *poller)
{
    for (struct open_sink *open = sinks->each; open < sinks->each + MOST_SINKS; open++)
        if (open->sink != NULL && open->sink->watch != NULL)
            open->sink->watch(open->state, poller);
}

struct sink_status sinks_status(struct sinks *sinks)
{
    struct sink_status status = {NULL, NULL, NULL};
    for (struct open_sink *open = sinks->each; open < sinks->each + MOST_SINKS; open++)
        if (open->sink != NULL && open->sink->report != NULL &&
            !open->sink->report(open->state, &status))
            status.ended = open->sink;
    return status;
}

bool sink_close(struct open_sink *open, bool complete, struct error *error)
{
    if (open->sink == NULL)
        return true;
    const bool closed =
        open->sink->close == NULL || open->sink->close(open->state, complete, error);
    free(open->state);
    open->sink = NULL;
    return closed;
}

bool sinks_close(struct sinks *sinks, bool complete, struct error *error)
{
    bool closed = true;
    for (size_t i = 0; i < MOST_SINKS; i++)
        closed &= sink_close(&sinks->each[i], complete, error_while(closed, error));
    return closed;
}
