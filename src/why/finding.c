#include "why/finding.h"

#include <stdlib.h>

#include "model/tables/events.h"
#include "util/text.h"

#define WORD(name) #name,
const char *const kind_words[] = {EACH_KIND(WORD) NULL};

#define FIELD(field, how, unit) COLUMN_FIELD(struct finding, field, how, unit, #field, 8, 0, "")
#define TEXT(field) FIELD(field, STORE_POINTER, UNIT_TEXT)

static struct value lost_s(const struct column *column, const void *any)
{
    (void)column;
    const struct finding *finding = any;
    return value_of_number(finding->counts_samples ? UNKNOWN : finding->lost_s);
}

// clang-format off
static const struct column columns[] = {
    {FIELD(kind, STORE_WORD, UNIT_TEXT), .words = kind_words}, {FIELD(device, STORE_CHARS, UNIT_TEXT)},
    {FIELD(start, STORE_TIME, UNIT_TIME)}, {FIELD(end, STORE_TIME, UNIT_TIME)},
    {TEXT(text)}, {TEXT(advice)}, {TEXT(process)}, {TEXT(cgroup)}, {TEXT(file)},
    {TEXT(command)}, {TEXT(undo)}, {COLUMN_DERIVED(lost_s, UNIT_MEAN, "", 8, 0, "")},
};
// clang-format on
const struct schema finding_schema = {COLUMNS_OF(columns)};

void draft_say(struct draft *draft, const char *pattern, ...)
{
    const size_t length = strlen(draft->evidence);
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(draft->evidence + length, sizeof draft->evidence - length, pattern, arguments);
    va_end(arguments);
}

void draft_advise(struct draft *draft, const char *pattern, ...)
{
    const size_t length = strlen(draft->advice);
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(draft->advice + length, sizeof draft->advice - length, pattern, arguments);
    va_end(arguments);
}

static void replace(char **slot, const char *text)
{
    free(*slot);
    *slot = text_empty(text) ? NULL : memory_copy_text(text);
}

void finding_write(struct finding *finding, const struct draft *draft)
{
    char text[sizeof draft->evidence + sizeof draft->advice + sizeof draft->aside + 8];
    text_format(text, sizeof text, "%s%s%s%s.", draft->evidence,
                draft->advice[0] != '\0' ? ": " : "", draft->advice, draft->aside);
    replace(&finding->text, text);
    finding->evidence_length = strlen(draft->evidence);
    replace(&finding->advice, draft->advice);
    replace(&finding->command, draft->command);
    replace(&finding->undo, draft->undo);
    finding->purpose = draft->purpose;
    replace(&finding->process, draft->process);
    replace(&finding->cgroup, draft->cgroup);
    replace(&finding->file, draft->file);
    replace(&finding->victims, draft->victims);
    replace(&finding->culprits, draft->culprits);
    text_copy(finding->program, sizeof finding->program, draft->program);
}

void finding_add_as_event(struct frame *frame, const struct finding *finding)
{
    struct event_row *event = frame_add_event(frame, kind_words[finding->kind], finding->text);
    event->device = arena_keep(&frame->texts, finding->device);
    event->start = finding->start;
    event->end = finding->end;
}

void finding_free(struct finding *finding)
{
    char *const texts[] = {finding->text, finding->advice,  finding->process, finding->cgroup,
                           finding->file, finding->victims, finding->stack,   finding->command,
                           finding->undo, finding->culprits};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    *finding = (struct finding){.open = false};
}
