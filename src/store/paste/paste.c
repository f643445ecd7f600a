/* The output of iostat, sar, sadf, gstat or dmon as a source, as people paste it: among other
 * text, quoted, and perhaps cut. A line that does not fit its header is skipped and counted. */
#include <inttypes.h>
#include <stdlib.h>

#include "store/paste/complete.h"
#include "store/paste/reading.h"
#include "util/text.h"

/* sysstat colours its figures on a terminal, and `script` or `ssh -t` saves the codes. */
static void drop_colours(char *line)
{
    for (char *at = line; (at = strstr(at, "\033[")) != NULL;) {
        const char *end = at + 2 + strspn(at + 2, "0123456789;");
        if (*end == 'm')
            memmove(at, end + 1, strlen(end + 1) + 1);
        else
            at++;
    }
}

/* Without a mail's quote marks, a ticket's markup, a listing's line number, and no-break spaces. */
static char *clean(char *line, size_t *indent)
{
    static const char *const marks[] = {"\xc2\xa0", "{noformat}", "{code}", "<pre>",
                                        "</pre>",   "`",          "|",      "\t"};
    drop_colours(line);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        for (char *at = line; (at = strstr(at, marks[i])) != NULL;)
            memset(at, ' ', strlen(marks[i]));
    char *start = line + strspn(line, "> ");
    const size_t digits = strspn(start, "0123456789");
    if (digits > 0 && digits < 5 && text_after(start + digits, ". ") != NULL)
        start += digits + 1 + strspn(start + digits + 1, " ");
    *indent = (size_t)(start - line);
    return text_trim(start);
}

static bool is_json(const char *line)
{
    return line[0] == '{' || line[0] == '}' || (line[0] == '"' && strstr(line, "\":") != NULL);
}

static bool take_line(struct source *source)
{
    struct paste *paste = source->reader;
    char copy[LONGEST_LINE];
    size_t indent = 0;
    text_copy(copy, sizeof copy, source->lines.text);
    const char *line = clean(copy, &indent);
    /* With -y, iostat leaves a second blank line in the place of its first block. */
    paste->blank_lines = line[0] == '\0' ? paste->blank_lines + 1 : 0;
    if (paste->blank_lines == 2 && paste->follows_banner)
        paste->context.omits_boot = true;
    if (line[0] != '\0')
        paste->follows_banner = text_after(line, "Linux ") != NULL;
    if (is_json(line))
        return paste_take_json(paste, &source->frame, line);
    return paste_take_text(source, line, indent);
}

static void close_paste(struct source *source)
{
    free(source->reader);
}

/* The lines before the first header are kept in the source, since they may say when it was. */
static bool recognise(struct source *source, struct error *error)
{
    (void)error;
    const char *text = source->lines.text;
    if (source->paste == NULL) {
        source->paste = memory_new(1, sizeof *source->paste);
        source->paste->context.order = source->options.date_order;
    }
    struct paste *paste = source->paste;
    source->reader = paste;
    const bool is_dmons = strstr(text, "\"device\":") != NULL && strstr(text, "\"pid\":") == NULL &&
                          strstr(text, "\"kind\":") == NULL && strstr(text, "\":[") == NULL &&
                          strchr(text, '{') != NULL;
    paste->holds_line = is_dmons || strstr(text, "\"disk_device\"") != NULL ||
                        strstr(text, "\"disk-device\"") != NULL;
    if (!paste->holds_line)
        take_line(source);
    if (!paste->holds_line && paste->header.count == 0)
        return false;
    source->paste = NULL;
    return true;
}

static void warn_of(struct source *source, const struct paste *paste, bool has_ended)
{
    char text[PATH_MAX + 200];
    const char *name = source->lines.input.name;
    if (source->frame.since_boot) {
        text_format(text, sizeof text,
                    "%s: iostat's first block is an average since boot, so it makes no "
                    "finding; 'iostat -xty 1 60' prints only samples",
                    name);
        warnings_add(&source->warnings, text);
    }
    if (paste->context.has_ambiguous_date && timestamp_has_clock(paste->context.last)) {
        text_format(text, sizeof text,
                    "%s: only times of day are shown, since a date " AMBIGUOUS_DATE, name);
        warnings_add(&source->warnings, text);
    }
    if (has_ended && paste->skipped > 0) {
        text_format(text, sizeof text,
                    "%s:%" PRIu64 ": skipped %" PRIu64 " line%s that did not fit the header", name,
                    paste->first_skipped, paste->skipped, paste->skipped == 1 ? "" : "s");
        warnings_add(&source->warnings, text);
    }
}

static enum next next_frame(struct source *source, struct error *error)
{
    struct paste *paste = source->reader;
    struct frame *frame = &source->frame;
    enum next next = NEXT_FOUND;
    if (!paste->has_block) {
        frame_reset(frame);
        frame->since_boot = frame->may_be_since_boot = false;
    }
    frame->interval_s = UNKNOWN;
    paste->object = paste_blank_row(frame);
    while (paste->holds_line || (next = lines_next(&source->lines, error)) == NEXT_FOUND) {
        paste->holds_line = !take_line(source);
        if (paste->holds_line)
            break;
    }
    const bool is_found =
        next != NEXT_FAILED && paste->has_block && (next == NEXT_FOUND || disk_count(frame) > 0);
    paste->has_block = false;
    if (is_found) {
        context_stamp(&paste->context, frame);
        paste_complete(frame, paste->context.host);
    }
    warn_of(source, paste, next == NEXT_END);
    return is_found ? NEXT_FOUND : next;
}

/* A block means nothing without the lines before it, so its position is its number. */
static struct source_position tell(const struct source *source)
{
    const struct paste *paste = source->reader;
    return (struct source_position){
        .line = {lines_tell(&source->lines).offset, paste->context.count}};
}

static bool seek(struct source *source, struct source_position position, struct error *error)
{
    struct paste *paste = source->reader;
    if (position.line.number < paste->context.count) {
        *paste = (struct paste){.context.order = source->options.date_order};
        lines_seek(&source->lines, (struct line_position){0, 1});
    }
    while (paste->context.count < position.line.number)
        if (next_frame(source, error) != NEXT_FOUND)
            return fail(error, "%s changed while it was being read", source->lines.input.name);
    return true;
}

const struct source_kind source_kind_paste = {recognise, next_frame, tell, seek, close_paste, NULL};
