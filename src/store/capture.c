/* Reads a capture: copies of /proc/diskstats, each after a line "TS SECONDS". */
#include <stdlib.h>

#include "model/derive.h"
#include "store/source.h"
#include "util/text.h"

struct named {
    struct device_info info;
    uint32_t major;
    uint32_t fields, last_digits; /* of its latest line */
};

struct capture {
    struct name_map devices;
    struct deriver deriver;
    struct snapshot snapshot;
    uint32_t names_hash; /* a sum over the names that the descriptions were guessed from */
    bool has_next;       /* the TS line of another sample has been read */
    int64_t next_ns;
    struct line_position next_at, sample_at;
};

static void release_named(void *record)
{
    device_info_release(&((struct named *)record)->info);
}

static const char *after_ts(const char *line)
{
    line += strspn(line, " \t\"");
    return text_after(line, "TS") != NULL && strchr(" \t", line[2]) != NULL ? line + 2 : NULL;
}

static bool take_ts(struct source *source, struct error *error)
{
    struct capture *capture = source->reader;
    const char *at = text_or(after_ts(source->lines.text), "");
    uint64_t seconds = 0;
    const bool has_seconds = scan_u64(&at, &seconds) && seconds < 7000000000;
    capture->next_ns = has_seconds ? (int64_t)seconds * NS_PER_S : 0;
    if (*at == '.' || *at == ',') {
        int64_t weight = NS_PER_S / 10;
        for (at++; is_digit(*at); at++, weight /= 10)
            capture->next_ns += weight * (*at - '0');
        at += *at == 'N'; /* from a date command that lacks %N */
    }
    if (!has_seconds || strchr(" \t\"", *at) == NULL)
        return fail_at_line(&source->lines, error, "TS is not followed by the seconds since 1970");
    capture->next_at = source->lines.position;
    capture->has_next = true;
    return true;
}

static bool recognise(struct source *source, struct error *error)
{
    struct reading reading;
    const bool starts_sample = after_ts(source->lines.text) != NULL;
    if (!starts_sample && !reading_parse(&reading, source->lines.text))
        return false;
    struct capture *capture = memory_new(1, sizeof *capture);
    capture->devices = NAME_MAP_OF(struct named, release_named);
    capture->sample_at = source->lines.position;
    source->reader = capture;
    if (starts_sample)
        take_ts(source, error);
    else
        lines_set_error(&source->lines, error, "counters come before any line 'TS SECONDS'");
    return true;
}

/* A last line without its newline is whole if it has the shape of the device's line before. */
static bool take_shape(struct named *named, const struct lines *lines)
{
    uint32_t fields = 0;
    uint32_t digits = 0;
    char word[80];
    for (const char *at = lines->text; text_next_word(&at, ' ', word, sizeof word); fields++)
        digits = (uint32_t)strlen(word);
    const bool whole =
        lines->terminated || (fields >= named->fields && digits >= named->last_digits);
    named->fields = fields;
    named->last_digits = digits;
    return whole;
}

static enum next cut_off(struct source *source)
{
    lines_warn(&source->lines, "the capture is cut off in its last sample; read up to there");
    return NEXT_END;
}

static enum next take_reading(struct source *source, struct error *error)
{
    struct capture *capture = source->reader;
    struct reading *reading = snapshot_add(&capture->snapshot);
    const bool parsed = reading_parse(reading, source->lines.text);
    if (!parsed && !source->lines.terminated)
        return cut_off(source);
    if (!parsed)
        lines_set_error(&source->lines, error, "'%.60s' is not a line of /proc/diskstats",
                        source->lines.text);
    else if (capture->snapshot.count > MAX_DEVICES)
        lines_set_error(&source->lines, error, "more than %d devices in one sample", MAX_DEVICES);
    else
        return take_shape(name_map_obtain(&capture->devices, reading->name, NULL), &source->lines)
                   ? NEXT_FOUND
                   : cut_off(source);
    return NEXT_FAILED;
}

static enum next read_sample(struct source *source, struct error *error)
{
    struct capture *capture = source->reader;
    if (!capture->has_next)
        return NEXT_END;
    snapshot_reset(&capture->snapshot);
    capture->snapshot.time = (struct timestamp){capture->next_ns, 0};
    capture->snapshot.steady_ns = capture->next_ns;
    capture->sample_at = capture->next_at;
    capture->has_next = false;
    for (;;) {
        enum next next = lines_next(&source->lines, error);
        if (next == NEXT_FAILED)
            return next;
        if (next == NEXT_END)
            return capture->snapshot.count > 0 ? NEXT_FOUND : cut_off(source);
        const char *line = source->lines.text;
        if (!source->lines.terminated && line[0] == 'T') {
            cut_off(source);
            return NEXT_FOUND;
        }
        if (after_ts(line) != NULL)
            return take_ts(source, error) ? NEXT_FOUND : NEXT_FAILED;
        next = line_is_blank(line) ? NEXT_FOUND : take_reading(source, error);
        if (next != NEXT_FOUND)
            return next;
    }
}

static void add_parent(struct device_info *info, const char *parent)
{
    struct buf parents = {0};
    buf_add_text(&parents, text_or(info->parents, ""));
    if (!text_has_word(buf_text(&parents), ' ', parent) && parents.length < 4096) {
        buf_separate(&parents, " ");
        buf_add_text(&parents, parent);
        memory_replace_text(&info->parents, buf_text(&parents));
    }
    buf_free(&parents);
}

static bool is_listed(const void *devices, const char *name)
{
    return name_map_find(devices, name) != NULL;
}

/* Where the name could be a disk's too, the numbers decide: a partition's major is its disk's, or
 * the one for extended numbers. */
static bool numbers_fit(const struct reading *partition, const struct named *disk)
{
    enum { EXTENDED_MAJOR = 259 };
    char ignored[DEVICE_NAME_MAX];
    bool sure = false;
    device_disk_of_partition(partition->name, ignored, &sure);
    return sure || disk == NULL || partition->major == disk->major ||
           partition->major == EXTENDED_MAJOR;
}

static void describe_by_name(const struct name_map *devices, const struct reading *reading)
{
    struct named *named = name_map_find(devices, reading->name);
    char other[DEVICE_NAME_MAX];
    named->info.read_ahead_kib = UNKNOWN;
    named->info.type = device_type_by_name(reading->name);
    if (text_after(reading->name, "pmem") != NULL)
        named->info.queue = QUEUE_ABSENT;
    if (device_head_of_path(reading->name, other)) {
        struct named *head = name_map_find(devices, other);
        if (head != NULL)
            add_parent(&head->info, reading->name);
    } else if (device_guess_partition(reading->name, is_listed, devices, other) &&
               numbers_fit(reading, name_map_find(devices, other))) {
        named->info.type = TYPE_PART;
        add_parent(&named->info, other);
    }
}

/* A guess depends on the other names, so all are made anew when one comes or goes. */
static void describe_all(struct capture *capture)
{
    const struct snapshot *snapshot = &capture->snapshot;
    uint32_t names_hash = 0;
    for (size_t i = 0; i < snapshot->count; i++)
        names_hash += text_hash(snapshot->readings[i].name);
    if (names_hash == capture->names_hash)
        return;
    capture->names_hash = names_hash;
    for (size_t i = 0; i < snapshot->count; i++) {
        struct named *named = name_map_find(&capture->devices, snapshot->readings[i].name);
        device_info_release(&named->info);
        named->major = snapshot->readings[i].major;
    }
    for (size_t i = 0; i < snapshot->count; i++)
        describe_by_name(&capture->devices, &snapshot->readings[i]);
}

static enum next next_frame(struct source *source, struct error *error)
{
    struct capture *capture = source->reader;
    const struct selection *selection = source->options.selection;
    do {
        const enum next next = read_sample(source, error);
        if (next != NEXT_FOUND)
            return next;
        name_map_sweep(&capture->devices);
        describe_all(capture);
        for (size_t i = 0; i < capture->snapshot.count; i++) {
            struct reading *reading = &capture->snapshot.readings[i];
            struct named *named = name_map_find(&capture->devices, reading->name);
            reading->info = &named->info;
            reading->wanted = source->options.all ||
                              (selection != NULL && selection_names(selection, reading->name));
        }
    } while (!derive_frame(&capture->deriver, &capture->snapshot, &source->frame));
    return NEXT_FOUND;
}

/* The next frame starts from the sample that ended the last one. */
static struct source_position tell(const struct source *source)
{
    return (struct source_position){.line = ((const struct capture *)source->reader)->sample_at};
}

static bool seek(struct source *source, struct source_position position, struct error *error)
{
    struct capture *capture = source->reader;
    deriver_clear(&capture->deriver);
    capture->has_next = false;
    lines_seek(&source->lines, position.line);
    const enum next next = lines_next(&source->lines, error);
    return next == NEXT_END || (next == NEXT_FOUND && take_ts(source, error));
}

static void close_capture(struct source *source)
{
    struct capture *capture = source->reader;
    name_map_clear(&capture->devices);
    deriver_clear(&capture->deriver);
    snapshot_free(&capture->snapshot);
    free(capture);
}

const struct source_kind source_kind_capture = {recognise, next_frame,    tell,
                                                seek,      close_capture, NULL};
