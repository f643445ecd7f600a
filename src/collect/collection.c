#include <stdlib.h>

#include "collect/collection.h"
#include "model/packed_table.h"
#include "model/tables/events.h"
#include "util/clock.h"
#include "util/text.h"

#define EACH_COLLECTOR(DO) \
    DO(trace) \
    DO(subjects) \
    DO(waits) \
    DO(conditions) DO(procs) DO(threads) DO(files) DO(cached_files) DO(open_files) DO(cgroups)

#define DECLARE(name) extern const struct collector collector_##name;
#define POINT_AT(name) &collector_##name,
EACH_COLLECTOR(DECLARE)
static const struct collector *const collectors[] = {EACH_COLLECTOR(POINT_AT)};

/* A collector with a pause also waits so many times its own time, which bounds its share of the
 * CPU, and so many times longer again if nobody is looking. */
enum { PAUSE_PER_OWN_TIME = 100, UNWATCHED_FACTOR = 20 };
#define LONGEST_PAUSE_NS (60 * NS_PER_S)

struct running_collector {
    const struct collector *collector;
    struct collection *collection;
    void *state; /* in the loop */
    void *join_memory;
    struct worker worker;
    struct buf answer; /* the latest packed tables: what it fills, its events, what it hands on */
    bool unseen;       /* no frame has had that answer */
    int64_t asked_ns;  /* of the unanswered question, or 0 */
    bool overdue;      /* that question was asked for an earlier frame */
    int64_t answered_ns, took_ns;
    struct error trouble;
};

size_t collection_schemas(const struct schema *schemas[MOST_TABLES])
{
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        schemas[count++] = collectors[i]->fills;
        for (size_t t = 0; t < COUNT_OF(collectors[i]->also_fills); t++)
            if (collectors[i]->also_fills[t] != NULL)
                schemas[count++] = collectors[i]->also_fills[t];
    }
    return count;
}

static bool is_needed(const struct collector *collector, uint64_t needs)
{
    if (collector->hands_on != NULL && (needs & table_need(collector->hands_on)) != 0)
        return true;
    return (needs & (collector->switched_by != 0 ? collector->switched_by
                                                 : table_need(collector->fills))) != 0;
}

static bool start_here(struct running_collector *run, struct error *error)
{
    const struct collector *collector = run->collector;
    void *state = memory_new(1, MAX(collector->state_size, 1));
    if (collector->open != NULL && !collector->open(state, &run->collection->request, error)) {
        free(state);
        return false;
    }
    run->state = state;
    return true;
}

/* The tables that the collector reads follow the request. */
static struct collect_request take_request(const struct buf *message, struct frame *frame)
{
    struct collect_request request;
    memcpy(&request, message->bytes, sizeof request);
    for (size_t at = sizeof request; at < message->length;) {
        const struct packed_table *packed = (const void *)(message->bytes + at);
        table_unpack(packed, frame);
        at += packed->size;
    }
    return request;
}

/* The worker answers each request with its table, whose interval is the time since the last. */
static void serve(void *argument)
{
    static struct frame frame;
    struct running_collector *run = argument;
    struct buf message = {0};
    const bool ready = start_here(run, &run->trouble);
    int64_t last_us = 0;
    while (parent_receive(&message) && !worker_cancelled) {
        frame_reset(&frame);
        const struct collect_request request = take_request(&message, &frame);
        const int64_t now_us = clock_now_ns() / NS_PER_US;
        const bool has_interval = last_us > 0 && run->collector->pause_ns == 0;
        frame.interval_s = has_interval ? (double)(now_us - last_us) / 1e6 : UNKNOWN;
        last_us = now_us;
        struct table *table = frame_open_table(&frame, run->collector->fills);
        if (ready)
            run->collector->collect(run->state, &request, &frame);
        else
            text_copy(table->state.trouble, sizeof table->state.trouble, run->trouble.text);
        table->state.fresh &= ready;
        run->answer.length = 0;
        table_pack(table, &run->answer);
        if (frame_table(&frame, &event_schema)->count > 0)
            table_pack(frame_table(&frame, &event_schema), &run->answer);
        if (run->collector->hands_on != NULL)
            table_pack(frame_open_table(&frame, run->collector->hands_on), &run->answer);
        if (!parent_send(run->answer.bytes, run->answer.length))
            break;
    }
}

static void stop(struct running_collector *run)
{
    if (run->state != NULL && run->collector->close != NULL)
        run->collector->close(run->state);
    free(run->state);
    worker_cancel(&run->worker);
    worker_release(&run->worker);
    buf_free(&run->answer);
    *run = (struct running_collector){.collector = run->collector,
                                      .collection = run->collection,
                                      .join_memory = run->join_memory};
}

/* NULL if the answer lacks it. */
static const struct packed_table *table_in(const struct buf *answer, const struct schema *schema)
{
    for (size_t at = 0; answer != NULL && at < answer->length;) {
        const struct packed_table *packed = (const void *)(answer->bytes + at);
        if (packed->schema == schema)
            return packed;
        at += packed->size;
    }
    return NULL;
}

static void add_input(const struct collection *collection, const struct schema *schema,
                      struct buf *out)
{
    const struct table *table = frame_table(&collection->sampler.frame, schema);
    if (table->state.collected) {
        table_pack(table, out);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        const struct packed_table *packed = table_in(&collection->each[i].answer, schema);
        if (packed != NULL)
            buf_add(out, packed, packed->size);
    }
}

/* The one whose answer it waits for; NULL if it begins with the sample. */
static const struct running_collector *leader_of(const struct running_collector *run)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++)
        for (size_t r = 0; r < COUNT_OF(run->collector->reads); r++)
            if (collectors[i]->hands_on != NULL &&
                collectors[i]->hands_on == run->collector->reads[r])
                return &run->collection->each[i];
    return NULL;
}

static void ask(struct running_collector *run)
{
    const struct collection *collection = run->collection;
    run->trouble.text[0] = '\0';
    if (!collection->sampler.root.own && !run->collector->knows_sysroots) {
        error_set(&run->trouble, 0, false,
                  "Under --sysroot, processes and their files are unknown.");
        return;
    }
    if (run->worker.pid == 0 &&
        !worker_start(&run->worker, run->collector->name, serve, run, &run->trouble))
        return;
    static struct buf input; /* kept, so that a sample allocates nothing */
    input.length = 0;
    for (size_t i = 0; i < COUNT_OF(run->collector->reads); i++)
        if (run->collector->reads[i] != NULL)
            add_input(collection, run->collector->reads[i], &input);
    worker_send(&run->worker, &collection->request, sizeof collection->request, input.bytes,
                input.length);
    run->asked_ns = clock_now_ns();
}

static bool is_due(const struct running_collector *run)
{
    const struct collector *collector = run->collector;
    if (collector->pause_ns == 0 || run->worker.pid == 0)
        return true;
    const int64_t pause_ns =
        CLAMP(PAUSE_PER_OWN_TIME * run->took_ns, collector->pause_ns, LONGEST_PAUSE_NS);
    const bool watched = is_needed(collector, run->collection->request.watched_needs);
    return clock_now_ns() >= run->answered_ns + pause_ns * (watched ? 1 : UNWATCHED_FACTOR);
}

bool collection_open(struct collection *collection, const char *sysroot, struct error *error)
{
    if (!sampler_open(&collection->sampler, sysroot, error))
        return false;
    collection->each = memory_new(COUNT_OF(collectors), sizeof *collection->each);
    for (size_t i = 0; i < COUNT_OF(collectors); i++)
        collection->each[i] =
            (struct running_collector){.collector = collectors[i], .collection = collection};
    return true;
}

/* An input comes before its user in the list, so from the end it is reached in one pass. */
static uint64_t with_needs_of_inputs(uint64_t needs)
{
    for (size_t i = COUNT_OF(collectors); i-- > 0;) {
        const struct collector *collector = collectors[i];
        if (!is_needed(collector, needs))
            continue;
        for (size_t r = 0; r < COUNT_OF(collector->reads); r++)
            if (collector->reads[r] != NULL)
                needs |= table_need(collector->reads[r]);
        if (collector->joins != NULL)
            needs |= table_need(collector->joins) | collector->joined_needs;
    }
    return needs;
}

bool collection_adjust(struct collection *collection, struct collect_request request,
                       struct error *error)
{
    const struct collect_request before = collection->request;
    request.needs = with_needs_of_inputs(request.needs);
    collection->request = request;
    collection->request.sampler = &collection->sampler;
    collection->request.sysroot =
        collection->sampler.root.own ? NULL : collection->sampler.root.path;
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct running_collector *run = &collection->each[i];
        const bool needed = is_needed(run->collector, request.needs);
        const bool outdated =
            (run->collector->of_opened_process && request.opened_pid != before.opened_pid) ||
            ((request.needs ^ before.needs) & run->collector->restarted_by) != 0;
        if (outdated)
            stop(run);
        /* A worker is kept until the next sample, in case the user comes straight back. */
        if (run->collector->name != NULL) {
            const bool is_new = outdated || !is_needed(run->collector, before.needs);
            const bool has_input = leader_of(run) == NULL || leader_of(run)->asked_ns == 0;
            if (needed && is_new && has_input && run->worker.pid == 0 &&
                !run->collector->begins_with_sample)
                ask(run);
        } else if (!needed) {
            stop(run);
        } else if (run->state == NULL && !start_here(run, error)) {
            return false;
        }
    }
    return true;
}

bool collection_sample(struct collection *collection, const struct selection *selection,
                       struct error *error)
{
    const struct collect_request *request = &collection->request;
    struct frame *frame = &collection->sampler.frame;
    if (!sampler_sample(&collection->sampler,
                        &(struct interest){request->needs, request->all, selection}, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct running_collector *run = &collection->each[i];
        /* A stuck worker is kept, or each look at its table would leave one more behind. */
        if (run->asked_ns > 0)
            run->overdue = known(frame->interval_s);
        else if (!is_needed(run->collector, request->needs))
            stop(run);
        else if (run->collector->name == NULL)
            run->collector->collect(run->state, request, frame);
        else if (leader_of(run) != NULL && collection->sampler.root.own)
            continue;
        else if ((known(frame->interval_s) || run->collector->begins_with_sample) && is_due(run))
            ask(run);
    }
    return true;
}

static void ask_followers(const struct running_collector *leader)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct running_collector *run = &leader->collection->each[i];
        if (leader_of(run) == leader && run->asked_ns == 0 &&
            is_needed(run->collector, leader->collection->request.needs))
            ask(run);
    }
}

static void on_answer(void *context, int16_t events)
{
    (void)events;
    struct running_collector *run = context;
    if (run->worker.pid == 0)
        return; /* it was stopped since the poll */
    if (!worker_pump(&run->worker)) {
        stop(run); /* killed: the next sample starts another */
    } else if (worker_receive(&run->worker, &run->answer)) {
        run->answered_ns = clock_now_ns();
        run->took_ns = run->answered_ns - run->asked_ns;
        run->asked_ns = 0;
        run->overdue = false;
        run->unseen = run->collection->has_news = true;
        ask_followers(run);
    }
}

void collection_watch(struct collection *collection, struct poller *poller)
{
    sampler_watch(&collection->sampler, poller);
    for (size_t i = 0; i < COUNT_OF(collectors); i++)
        poller_add_worker(poller, &collection->each[i].worker, on_answer, &collection->each[i]);
}

int64_t collection_asked_ns(const struct collection *collection)
{
    int64_t oldest_ns = 0;
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        const struct running_collector *run = &collection->each[i];
        if (run->asked_ns == 0 || run->overdue || run->collector->pause_ns > 0)
            continue;
        oldest_ns = oldest_ns == 0 ? run->asked_ns : MIN(oldest_ns, run->asked_ns);
    }
    return oldest_ns;
}

void collection_await_census(struct collection *collection, int64_t deadline_ns)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct running_collector *run = &collection->each[i];
        while (collectors[i] == &collector_waits && run->asked_ns > 0 &&
               clock_now_ns() < deadline_ns) {
            (void)worker_wait(&run->worker, deadline_ns); /* the next line sees that it has ended */
            on_answer(run, 0);
        }
    }
}

static void pass_on_events(const struct running_collector *run, struct frame *frame)
{
    struct frame own = {0};
    const struct packed_table *packed = table_in(&run->answer, &event_schema);
    if (packed == NULL)
        return;
    table_unpack(packed, &own);
    for (size_t i = 0; i < packed->count; i++) {
        const struct event_row *event = table_row(frame_table(&own, &event_schema), i);
        frame_add_event(frame, event->kind, event->text);
    }
    frame_free(&own);
}

static void put_answer(struct running_collector *run, struct frame *frame, bool late)
{
    struct table *table = frame_open_table(frame, run->collector->fills);
    table->count = 0;
    table->state.fresh = false;
    const struct packed_table *packed = table_in(&run->answer, run->collector->fills);
    /* The frame gets a copy, since the next answer may come while it is in use. */
    if (packed != NULL)
        table_unpack(memcpy(arena_take(&frame->texts, packed->size), packed, packed->size), frame);
    if (run->unseen)
        pass_on_events(run, frame);
    table->state.fresh &= run->unseen;
    const struct running_collector *awaited = leader_of(run);
    if (awaited == NULL || run->overdue)
        awaited = run;
    const int64_t waited_ns = clock_now_ns() - awaited->asked_ns;
    if (awaited->overdue && waited_ns > run->collector->pause_ns)
        table->state.stale_s = seconds_of(waited_ns);
    if (run->trouble.text[0] != '\0')
        text_copy(table->state.trouble, sizeof table->state.trouble, run->trouble.text);
    /* A slow collector's late answer still counts as fresh in the next frame. */
    run->unseen &= late && run->collector->pause_ns > 0;
}

void collection_join(struct collection *collection, bool late)
{
    collection->has_news = false;
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        struct running_collector *run = &collection->each[i];
        const bool wanted = run->overdue || is_needed(run->collector, collection->request.needs);
        if (!wanted || (late && !run->unseen))
            continue;
        if (run->collector->name != NULL)
            put_answer(run, &collection->sampler.frame, late);
        if (run->collector->join != NULL)
            run->collector->join(&run->join_memory, &collection->request,
                                 &collection->sampler.frame);
    }
}

void *collection_state(const struct collection *collection, const struct collector *collector)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++)
        if (collectors[i] == collector)
            return collection->each[i].state;
    return NULL;
}

void collection_close(struct collection *collection)
{
    if (collection->each == NULL)
        return;
    for (size_t i = 0; i < COUNT_OF(collectors); i++) {
        stop(&collection->each[i]);
        if (collection->each[i].join_memory != NULL)
            collectors[i]->forget(collection->each[i].join_memory);
    }
    free(collection->each);
    collection->each = NULL;
    sampler_close(&collection->sampler);
}
