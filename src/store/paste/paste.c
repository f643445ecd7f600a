/* The output of iostat, sar, sadf, gstat or dmon as a source, as people paste it: among other
 * text, quoted, and perhaps cut. A line that does not fit its header is skipped and counted. */
#include <inttypes.h>
#include <stdlib.h>

#include "store/paste/complete.h"
#include "store/paste/context.h"
#include "store/paste/names.h"
#include "store/source.h"
#include "util/text.h"

enum { MOST_CELLS = 160, LONGEST_LINE = 8192, CELL_MAX = 256 };

struct cells {
    const char *at[MOST_CELLS];
    size_t count;
    char text[LONGEST_LINE];
};

struct header {
    struct paste_field fields[MOST_CELLS];
    size_t count, name_at;
    size_t time_at, interval_at, host_at; /* each is a place plus one, or 0 */
    char separator;
    size_t indent;
    const char *program;
};

struct paste {
    struct paste_context context;
    struct header header;
    const struct column *first_figure; /* of the block's first table; -h prints several */
    bool has_block, has_samples, holds_line;
    char lone_name[DEVICE_NAME_MAX]; /* its figures are on the next line */
    struct disk_row object;          /* of JSON, while it is open */
    size_t json_at, blank_lines;
    bool follows_banner;
    uint64_t skipped, first_skipped;
};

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

static void split(const char *line, char separator, struct cells *cells)
{
    text_copy(cells->text, sizeof cells->text, line);
    char *rest = cells->text;
    cells->count = 0;
    for (char *cell;
         cells->count < MOST_CELLS && (cell = strsep(&rest, (char[]){separator, 0})) != NULL;)
        if (separator != ' ' || cell[0] != '\0')
            cells->at[cells->count++] = cell;
}

/* sar begins each line with a time, or with a word such as "Average:". Returns the rest. */
static const char *skip_stamp(const char *line, char stamp[CELL_MAX], bool *is_average)
{
    size_t length = strcspn(line, " ");
    const char *next = line + length + strspn(line + length, " ");
    *is_average = length > 0 && line[length - 1] == ':' && text_after(line, "Device:") == NULL;
    const bool is_time =
        is_digit(line[0]) && (memchr(line, ':', length) != NULL || strstr(line, "時") != NULL);
    stamp[0] = '\0';
    if (!is_time)
        return *is_average || text_after(line, "Time ") != NULL ? next : line;
    if (text_after(next, "AM ") != NULL || text_after(next, "PM ") != NULL) {
        length = (size_t)(next - line) + 2;
        next = line + length + strspn(line + length, " ");
    }
    text_format(stamp, CELL_MAX, "%.*s", (int)length, line);
    return next;
}

static bool is_name(const struct paste_field *field)
{
    return field->column != NULL && field->column->offset == offsetof(struct disk_row, device);
}

static char separator_of(const char *line)
{
    if (text_after(line, "timestamp,name,") != NULL)
        return ',';
    return text_after(line, "# hostname;") != NULL ? ';' : ' ';
}

static const char *program_of(const char *line)
{
    if (strstr(line, "DEV") != NULL)
        return "sar";
    return strstr(line, "Name") != NULL || strstr(line, "name") != NULL ? "gstat" : "iostat";
}

/* It has a name, and most of its other words are known. */
static bool parse_header(const char *line, struct header *header)
{
    static struct cells cells;
    enum op op = OP_KINDS;
    size_t names = 0;
    size_t known_count = 0;
    *header = (struct header){.separator = separator_of(line), .program = program_of(line)};
    split(text_or(text_after(line, "# "), line), header->separator, &cells);
    for (size_t i = 0; i < cells.count; i++) {
        const char *name = cells.at[i];
        /* gstat-rs writes "kB/s r". */
        if (text_equal(name, "kB/s") && i + 1 < cells.count && strlen(cells.at[i + 1]) == 1 &&
            ++i > 0)
            name = "kBps";
        struct paste_field *field = &header->fields[header->count++];
        /* A log's keys are not titles, and a log has a reader of its own. */
        known_count +=
            paste_field_named(name, &op, field) &&
            (field->column == NULL || !text_equal(field->column->key, name) || is_name(field));
        if (is_name(field) && names++ == 0)
            header->name_at = header->count - 1;
        if (text_equal(name, "timestamp"))
            header->time_at = header->count;
        if (text_equal(name, "interval"))
            header->interval_at = header->count;
        if (text_equal(name, "hostname"))
            header->host_at = header->count;
    }
    return names == 1 && known_count >= 2 && 2 * known_count > header->count;
}

static const struct column *first_figure(const struct header *header)
{
    for (size_t i = 0; i < header->count; i++)
        if (header->fields[i].column != NULL && header->fields[i].column->storage == STORE_NUMBER)
            return header->fields[i].column;
    return NULL;
}

static void begin_block(struct paste *paste, struct frame *frame, const char *program)
{
    struct paste_context *context = &paste->context;
    const bool is_iostat = text_equal(program, "iostat");
    if (paste->has_block)
        return;
    paste->has_block = true;
    paste->first_figure = first_figure(&paste->header);
    frame->printed_by = program;
    frame->since_boot = is_iostat && context->is_at_start && !context->omits_boot;
    frame->may_be_since_boot = is_iostat && !context->is_at_start && context->count == 0;
    context->is_at_start = false;
}

/* Each of these returns false if the line belongs to the next block, and must come again. */

static bool take_header(struct paste *paste, struct frame *frame, const struct header *header,
                        const char *stamp)
{
    const bool has_times =
        stamp[0] != '\0' || header->time_at > 0 || text_equal(header->program, "sar");
    if (paste->has_block && first_figure(header) == paste->first_figure)
        return false;
    paste->header = *header;
    /* With -z a block can be empty. The time on sar's header is that of the last sample. */
    if (!has_times) {
        begin_block(paste, frame, header->program);
    } else if (context_take_time(&paste->context, stamp)) {
        paste->context.last = paste->context.time;
        paste->context.has_time = false;
    }
    return true;
}

static void add_row(struct frame *frame, const struct disk_row *row)
{
    struct disk_row *same = frame_find(frame, row->device);
    if (known(row->interval_s) && !known(frame->interval_s))
        frame->interval_s = row->interval_s;
    if (same == NULL && disk_count(frame) < MAX_DEVICES)
        same = frame_add(frame, row->device, TYPE_DISK);
    if (same != NULL)
        *same = *row;
}

static struct disk_row blank_row(struct frame *frame)
{
    struct disk_row row = *(const struct disk_row *)frame_open_table(frame, &disk_schema)->blank;
    row.interval_s = UNKNOWN;
    return row;
}

/* iostat prints two decimals, so a last figure with fewer has been cut. */
static bool is_cut(const struct header *header, const struct cells *cells)
{
    const struct paste_field *field = &header->fields[header->count - 1];
    const char *first = strpbrk(cells->at[header->name_at == 0], ".,");
    const char *last = cells->at[header->count - 1];
    const char *mark = strpbrk(last, ".,");
    if (text_equal(header->program, "gstat") || field->column == NULL || field->is_amount ||
        is_name(field))
        return false;
    return first != NULL && strlen(first) == 3 && is_digit(first[2]) &&
           is_digit(last[strlen(last) - 1]) && (mark == NULL || strlen(mark) < 3);
}

static bool fill_row(const struct header *header, const struct cells *cells, struct frame *frame,
                     struct disk_row *row)
{
    const struct column *last = header->fields[header->count - 1].column;
    const bool ends_in_words =
        last != NULL && last->unit == UNIT_TEXT && header->name_at + 1 < header->count;
    if (cells->count < header->count || (cells->count > header->count && !ends_in_words) ||
        strlen(cells->at[header->name_at]) >= DEVICE_NAME_MAX || is_cut(header, cells) ||
        paste_number(cells->at[header->name_at], &(double){0}, &(char){0}))
        return false;
    for (size_t i = 0; i < header->count; i++)
        if (!paste_field_take(&header->fields[i], cells->at[i], frame, row))
            return false;
    if (cells->count > header->count && row->label != NULL &&
        last == schema_find(&disk_schema, "label"))
        row->label = NULL; /* only its first word was taken */
    return row->device != NULL;
}

/* Prose, and the tables of other things, are no damage. */
static bool looks_like_figures(const struct cells *cells)
{
    size_t numbers = 0;
    for (size_t i = 0; i < cells->count; i++)
        numbers += paste_number(cells->at[i], &(double){0}, &(char){0});
    return numbers > 0 && 2 * numbers >= cells->count;
}

/* False if the time is another than that of the block in hand. */
static bool take_stamp(struct paste *paste, const char *stamp)
{
    struct paste_context context = paste->context;
    if (!context_take_time(&context, stamp))
        return true;
    if (paste->has_block && paste->context.has_time && context.time.ns != paste->context.time.ns)
        return false;
    paste->context = context;
    return true;
}

static bool take_row(struct source *source, const char *line, const char *stamp, size_t indent)
{
    static struct cells cells;
    struct paste *paste = source->reader;
    const struct header *header = &paste->header;
    struct frame *frame = &source->frame;
    char joined[LONGEST_LINE];
    text_format(joined, sizeof joined, "%s%s%s", paste->lone_name,
                paste->lone_name[0] != '\0' ? " " : "", line);
    split(paste->lone_name[0] != '\0' && is_digit(line[0]) ? joined : line, header->separator,
          &cells);
    struct disk_row row = blank_row(frame);
    if (!fill_row(header, &cells, frame, &row)) {
        text_copy(paste->lone_name, sizeof paste->lone_name, cells.count == 1 ? line : "");
        if (looks_like_figures(&cells) && paste->skipped++ == 0)
            paste->first_skipped = source->lines.position.number;
        return true;
    }
    /* The sums of iostat -g begin with a blank. */
    if (text_equal(header->program, "iostat") && header->name_at == 0 &&
        paste->lone_name[0] == '\0' && indent == header->indent + 1 && disk_count(frame) > 0)
        return true;
    const struct disk_row *same = frame_find(frame, row.device);
    if (!take_stamp(paste, header->time_at > 0 ? cells.at[header->time_at - 1] : stamp) ||
        (same != NULL && known(column_number(first_figure(header), same))))
        return false;
    if (same != NULL) { /* another of the block's tables */
        row = *same;
        fill_row(header, &cells, frame, &row);
    }
    if (header->interval_at > 0)
        paste_number(cells.at[header->interval_at - 1], &paste->context.interval_s, &(char){0});
    if (header->host_at > 0)
        text_copy(paste->context.host, sizeof paste->context.host, cells.at[header->host_at - 1]);
    paste->lone_name[0] = '\0';
    begin_block(paste, frame, header->program);
    add_row(frame, &row);
    return true;
}

/* Moves past a string, and copies it without its escapes' backslashes. */
static const char *take_string(const char *at, char text[CELL_MAX])
{
    size_t length = 0;
    for (at++; *at != '\0' && *at != '"'; at++) {
        at += at[0] == '\\' && at[1] != '\0';
        if (length + 1 < CELL_MAX)
            text[length++] = *at;
    }
    text[length] = '\0';
    return at + (*at == '"');
}

static bool take_member(struct paste *paste, struct frame *frame, const char *key,
                        const char *value)
{
    struct paste_context *context = &paste->context;
    struct paste_field field;
    if (text_equal(key, "timestamp") || text_equal(key, "time"))
        return take_stamp(paste, value);
    if (text_equal(key, "disk") || text_equal(key, "nodename")) {
        if (paste->has_block)
            return false;
        paste->header.program = "iostat";
    }
    if (text_equal(key, "nodename")) {
        text_copy(context->host, sizeof context->host, value);
        context->is_at_start = true;
    }
    if (text_equal(key, "interval"))
        paste_number(value, &context->interval_s, &(char){0});
    if (text_equal(key, "disk-device"))
        paste->header.program = "sar";
    if (text_equal(key, "date") && !paste->has_block)
        context->has_day =
            date_take(&value, &context->order, &context->day_ns) == DATE_WITHOUT_OFFSET;
    /* sadf gives the queue under its old name and its new one. */
    if (paste_field_named(key, &(enum op){OP_KINDS}, &field) && field.column != NULL &&
        (field.is_amount || field.column->storage != STORE_NUMBER ||
         !known(column_number(field.column, &paste->object))))
        paste_field_take(&field, value, frame, &paste->object);
    return true;
}

/* Any object with a device's name is a row. It goes by the members alone, since some releases of
 * sysstat leave their JSON unclosed, or write decimal commas in it. */
static bool take_json(struct paste *paste, struct frame *frame, const char *line)
{
    char key[CELL_MAX];
    char value[CELL_MAX];
    for (const char *at = line + paste->json_at; *(at += strcspn(at, "\"{}")) != '\0';) {
        if (*at == '{')
            paste->object = blank_row(frame);
        if (*at == '}' && paste->object.device != NULL) {
            if (frame_find(frame, paste->object.device) != NULL)
                return false;
            begin_block(paste, frame, text_or(paste->header.program, "dmon"));
            if (strlen(paste->object.device) < DEVICE_NAME_MAX)
                add_row(frame, &paste->object);
            paste->object.device = NULL;
        }
        if (*at != '"') {
            /* So that a row is read again from its start, if it turns out to be the next block's.
             */
            paste->json_at = (size_t)(at - line) + (*at == '}');
            at++;
            continue;
        }
        at = take_string(at, key);
        at += strspn(at, ": ");
        size_t length = strspn(at, "0123456789.");
        length += length > 0 && at[length] == ',' && is_digit(at[length + 1])
                      ? strspn(at + length, ",0123456789")
                      : 0;
        text_format(value, sizeof value, "%.*s",
                    (int)(length - (length > 0 && at[length - 1] == ',')), at);
        at = *at == '"' ? take_string(at, value) : at + length;
        if (!take_member(paste, frame, key, value))
            return false;
    }
    paste->json_at = 0;
    return true;
}

static bool is_json(const char *line)
{
    return line[0] == '{' || line[0] == '}' || (line[0] == '"' && strstr(line, "\":") != NULL);
}

static bool take_line(struct source *source)
{
    static struct header header;
    struct paste *paste = source->reader;
    struct paste_context context = paste->context;
    char copy[LONGEST_LINE];
    char stamp[CELL_MAX];
    size_t indent = 0;
    bool is_average = false;
    text_copy(copy, sizeof copy, source->lines.text);
    const char *line = clean(copy, &indent);
    /* With -y, iostat leaves a second blank line in the place of its first block. */
    paste->blank_lines = line[0] == '\0' ? paste->blank_lines + 1 : 0;
    if (paste->blank_lines == 2 && paste->follows_banner)
        paste->context.omits_boot = true;
    if (line[0] != '\0')
        paste->follows_banner = text_after(line, "Linux ") != NULL;
    if (is_json(line))
        return take_json(paste, &source->frame, line);
    const char *rest = separator_of(line) == ' ' && paste->header.time_at == 0
                           ? skip_stamp(line, stamp, &is_average)
                           : line;
    if (rest == line)
        stamp[0] = '\0';
    if (parse_header(rest, &header)) {
        header.indent = indent;
        return take_header(paste, &source->frame, &header, stamp);
    }
    if (context_takes_line(&context, line)) {
        if (!paste->has_block)
            paste->context = context;
        return !paste->has_block;
    }
    /* The heading of a table of other things, such as avg-cpu. */
    if (strchr(rest, '%') != NULL || strstr(rest, "/s ") != NULL || strstr(rest, "/s;") != NULL) {
        if (strpbrk(rest, "0123456789") == NULL)
            paste->header.count = 0;
    }
    /* sar's averages repeat its samples, and count only if they are all there is. */
    const bool repeats = is_average && (paste->has_samples || paste->context.count > 0);
    if (paste->header.count == 0 || rest[0] == '\0' || repeats)
        return true;
    paste->has_samples |= !is_average;
    return take_row(source, rest, stamp, indent);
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
    paste->object = blank_row(frame);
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
