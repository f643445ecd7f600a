/* The text tables of iostat, sar, sadf, gstat and dmon. Functions that take a line return false if
 * it belongs to the next block. */
#include "store/paste/reading.h"
#include "util/text.h"

struct cells {
    const char *at[MOST_CELLS];
    size_t count;
    char text[LONGEST_LINE];
};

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
static bool parse_header(const char *line, struct paste_header *header)
{
    static struct cells cells;
    enum op op = OP_KINDS;
    size_t names = 0;
    size_t known_count = 0;
    *header = (struct paste_header){.separator = separator_of(line), .program = program_of(line)};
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

static bool take_header(struct paste *paste, struct frame *frame, const struct paste_header *header,
                        const char *stamp)
{
    const bool has_times =
        stamp[0] != '\0' || header->time_at > 0 || text_equal(header->program, "sar");
    if (paste->has_block && paste_first_figure(header) == paste->first_figure)
        return false;
    paste->header = *header;
    /* With -z a block can be empty. The time on sar's header is that of the last sample. */
    if (!has_times) {
        paste_begin_block(paste, frame, header->program);
    } else if (context_take_time(&paste->context, stamp)) {
        paste->context.last = paste->context.time;
        paste->context.has_time = false;
    }
    return true;
}

/* iostat prints two decimals, so a last figure with fewer has been cut. */
static bool is_cut(const struct paste_header *header, const struct cells *cells)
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

static bool fill_row(const struct paste_header *header, const struct cells *cells,
                     struct frame *frame, struct disk_row *row)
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

static bool take_row(struct source *source, const char *line, const char *stamp, size_t indent)
{
    static struct cells cells;
    struct paste *paste = source->reader;
    const struct paste_header *header = &paste->header;
    struct frame *frame = &source->frame;
    char joined[LONGEST_LINE];
    text_format(joined, sizeof joined, "%s%s%s", paste->lone_name,
                paste->lone_name[0] != '\0' ? " " : "", line);
    split(paste->lone_name[0] != '\0' && is_digit(line[0]) ? joined : line, header->separator,
          &cells);
    struct disk_row row = paste_blank_row(frame);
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
    if (!paste_take_stamp(paste, header->time_at > 0 ? cells.at[header->time_at - 1] : stamp) ||
        (same != NULL && known(column_number(paste_first_figure(header), same))))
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
    paste_begin_block(paste, frame, header->program);
    paste_add_row(frame, &row);
    return true;
}

bool paste_take_text(struct source *source, const char *line, size_t indent)
{
    static struct paste_header header;
    struct paste *paste = source->reader;
    struct paste_context context = paste->context;
    char stamp[CELL_MAX];
    bool is_average = false;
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
