/* The worker that asks each source about each device. Every such question is a job of its own, so
 * a dead NFS server or a hung pool makes only its own figures late. */
#include <inttypes.h>
#include <string.h>

#include "collect/collector.h"
#include "collect/health/condition_join.h"
#include "collect/health/source.h"
#include "model/row_sum.h"
#include "util/clock.h"
#include "util/side_jobs.h"
#include "util/text.h"

// clang-format off
#define EACH_SOURCE(DO) \
    DO(scsi) DO(nvme_state) DO(suspension) DO(mapper) DO(array) DO(member) DO(bcache) DO(space) \
    DO(remote_space) DO(ext4) DO(btrfs) DO(nvme_log) DO(temperature) DO(link)
// clang-format on
#define DECLARE(name) extern const struct condition_source source_##name;
#define POINT_AT(name) &source_##name,
EACH_SOURCE(DECLARE)
static const struct condition_source *const sources[] = {EACH_SOURCE(POINT_AT)};

/* An idle device is asked less often the more questions there are, which bounds their cost. */
#define IDLE_PAUSE_PER_QUESTION_NS (5 * NS_PER_MS)
#define ABSENT_PAUSE_NS (10 * NS_PER_S)
/* The last answer about a resting device is given up so long after it was due again. */
#define FADES_NS (60 * NS_PER_S)
#define LEAST_PATIENCE_NS (20 * NS_PER_MS)
#define MOST_PATIENCE_NS (250 * NS_PER_MS)

struct question {
    struct side_job job;
    /* These are the job's: */
    const struct condition_source *source;
    const struct sysroot *root;
    struct subject_row subject;
    struct buf texts;
    struct condition_row before, answer;
    bool answered;
    /* And these are not: */
    char device[DEVICE_NAME_MAX];
    struct condition_row standing;
    int64_t asked_ns;
    int64_t due_since_ns; /* 0 while no answer is owed */
    uint64_t sample;      /* the last that wanted it */
    bool in_hand, stands, is_absent;
};

struct asker {
    struct sysroot root;
    struct name_map questions;
    uint64_t sample;
};

static void release_question(void *record)
{
    buf_free(&((struct question *)record)->texts);
}

static bool open_asker(void *state, const struct collect_request *request, struct error *error)
{
    struct asker *asker = state;
    asker->questions = NAME_MAP_OF(struct question, release_question);
    return sysroot_open(&asker->root, request->sysroot, error);
}

static void run_question(struct side_job *job)
{
    struct question *question = (struct question *)job;
    condition_clear(&question->answer);
    question->answered = question->source->ask(question->root, &question->subject,
                                               &question->before, &question->answer);
}

static void take_answer(struct question *question)
{
    if (!question->in_hand || question->job.busy)
        return;
    question->standing = question->answer;
    question->stands = question->answered;
    question->is_absent = !question->answered;
    question->in_hand = false;
    question->due_since_ns = 0;
}

static void forget_answer(struct question *question)
{
    condition_clear(&question->standing);
    question->stands = question->is_absent = false;
    question->asked_ns = question->due_since_ns = 0;
}

static int64_t pause_of(const struct asker *asker, const struct question *question,
                        const struct subject_row *subject)
{
    if (question->is_absent)
        return MAX(ABSENT_PAUSE_NS, question->source->pause_ns);
    if (question->source->pause_ns > 0 || subject->active || subject->stuck)
        return question->source->pause_ns;
    return (int64_t)asker->questions.count * IDLE_PAUSE_PER_QUESTION_NS;
}

static void put_question(struct question *question, const struct subject_row *subject,
                         int64_t now_ns)
{
    question->subject = *subject;
    row_keep_texts(&subject_schema, &question->subject, &question->texts);
    question->before = question->standing;
    question->asked_ns = now_ns;
    question->in_hand = true;
    side_jobs_add(&question->job);
}

static void ask_if_due(const struct asker *asker, struct question *question,
                       const struct subject_row *subject, int64_t now_ns)
{
    const struct condition_source *source = question->source;
    const int64_t due_ns = question->asked_ns + pause_of(asker, question, subject);
    if (question->in_hand || (question->asked_ns > 0 && now_ns < due_ns))
        return;
    if (source->rests != NULL && source->rests(subject)) {
        question->stands &= now_ns < due_ns + FADES_NS;
        question->due_since_ns = 0;
        return;
    }
    if (question->due_since_ns == 0 && !question->is_absent)
        question->due_since_ns = now_ns;
    if (!source->reaches_device || !subject->stuck)
        put_question(question, subject, now_ns);
}

/* A new mount is a new question, so that one that hangs on the old mount does not hold it up. */
static void consider(struct asker *asker, size_t source, const struct subject_row *subject,
                     int64_t now_ns)
{
    char key[DEVICE_NAME_MAX + 48];
    bool added = false;
    const bool of_mount = sources[source]->of_mount;
    text_format(key, sizeof key, "%s %zu %" PRIu64, subject->device, source,
                of_mount ? (uint64_t)subject->mount_id : 0);
    struct question *question = name_map_obtain(&asker->questions, key, &added);
    if (added) {
        question->job.run = run_question;
        question->source = sources[source];
        question->root = &asker->root;
        text_copy(question->device, sizeof question->device, subject->device);
    }
    question->sample = asker->sample;
    take_answer(question);
    if (added || (subject->renewed && !question->in_hand))
        forget_answer(question);
    ask_if_due(asker, question, subject, now_ns);
}

static bool is_kept(void *context, void *record)
{
    const struct question *question = record;
    return question->sample == ((const struct asker *)context)->sample || question->job.busy;
}

static void report(struct question *question, struct frame *frame)
{
    take_answer(question);
    if (!question->stands && question->due_since_ns == 0)
        return;
    struct condition_row *row = frame_add_row(frame, &condition_schema);
    if (question->stands)
        *row = question->standing;
    text_copy(row->device, sizeof row->device, question->device);
    text_copy(row->source, sizeof row->source, question->source->name);
    if (question->due_since_ns > 0)
        row->late_s = seconds_of(clock_now_ns() - question->due_since_ns);
}

static void collect(void *state, const struct collect_request *request, struct frame *frame)
{
    struct asker *asker = state;
    const struct table *subjects = frame_table(frame, &subject_schema);
    const int64_t now_ns = clock_now_ns();
    asker->sample++;
    for (size_t i = 0; i < subjects->count; i++)
        for (size_t s = 0; s < COUNT_OF(sources); s++)
            if ((sources[s]->needs & request->needs) != 0 &&
                sources[s]->applies(table_row(subjects, i)))
                consider(asker, s, table_row(subjects, i), now_ns);
    name_map_keep_if(&asker->questions, is_kept, asker);
    side_jobs_run(CLAMP(request->interval_ns / 2, LEAST_PATIENCE_NS, MOST_PATIENCE_NS));
    for (size_t i = 0; i < asker->questions.count; i++) {
        struct question *question = name_map_at(&asker->questions, i);
        if (question->sample == asker->sample)
            report(question, frame);
    }
}

const struct collector collector_conditions = {"dmon-health",
                                               &condition_schema,
                                               .reads = {&subject_schema},
                                               .switched_by = NEED_CONDITION,
                                               .knows_sysroots = true,
                                               .begins_with_sample = true,
                                               .state_size = sizeof(struct asker),
                                               .open = open_asker,
                                               .collect = collect,
                                               .join = condition_join,
                                               .forget = condition_join_forget};
