#include <stdlib.h>

#include "model/shares.h"
#include "model/tables/events.h"
#include "model/tables/procs.h"
#include "store/log_texts.h"
#include "util/text.h"

/* A ';' in the item becomes ','. */
static void add_item(struct buf *list, const char *kind, const char *text)
{
    buf_separate(list, "; ");
    const size_t start = list->length;
    if (kind != NULL)
        buf_printf(list, "%s: ", kind);
    text_add_visible(list, text);
    for (size_t i = start; i < list->length; i++)
        if (list->bytes[i] == ';')
            list->bytes[i] = ',';
}

static void add_share(struct buf *list, const struct share_row *share)
{
    char item[192];
    struct phrase read;
    struct phrase written;
    format_trimmed(read.text, share->read_kib_s, 1);
    format_trimmed(written.text, share->write_kib_s, 1);
    text_format(item, sizeof item, "%s r=%s w=%s", process_name_of(share->command, share->pid).text,
                read.text, written.text);
    add_item(list, NULL, item);
}

void log_texts_spell(struct frame *frame, bool with_top)
{
    static struct buf list; /* kept, so that a sample allocates nothing */
    for (size_t d = 0; with_top && d < disk_count(frame); d++) {
        struct disk_row *disk = disk_at(frame, d);
        list.length = 0;
        for (size_t i = 0; i < MIN(disk->share_count, NAMED_SHARES); i++)
            add_share(&list, share_of(frame, disk, i));
        disk->top = arena_keep(&frame->texts, buf_text(&list));
    }
    const struct table *events = frame_table(frame, &event_schema);
    list.length = 0;
    for (size_t i = 0; i < events->count; i++) {
        const struct event_row *event = table_row(events, i);
        add_item(&list, event->kind, text_or(event->text, ""));
    }
    if (list.length > 0 && frame_total(frame) != NULL)
        frame_total(frame)->note = arena_keep(&frame->texts, buf_text(&list));
}

static double rate_of(const char *text)
{
    double kib_s = 0;
    return scan_decimal(&text, &kib_s) && kib_s < 1e18 ? kib_s : 0;
}

/* From the end, since a name may hold anything. What separates the parts does not matter: a copy
 * from a web page has no-break spaces there. */
static void parse_share(struct frame *frame, struct disk_row *disk, char *item)
{
    char *pid_end = strrchr(item, ']');
    const char *read = pid_end != NULL ? strstr(pid_end, "r=") : NULL;
    const char *written = read != NULL ? strstr(read, "w=") : NULL;
    if (written == NULL)
        return;
    struct share_row *share = shares_add(frame, disk);
    share->read_kib_s = rate_of(read + 2);
    share->write_kib_s = rate_of(written + 2);
    *pid_end = '\0';
    char *bracket = strrchr(item, '[');
    uint64_t pid = 0;
    if (bracket != NULL) {
        *bracket = '\0';
        share->pid = parse_u64(bracket + 1, &pid) ? (double)pid : UNKNOWN;
    }
    const char *name = text_or(text_after(item, "\xc2\xa0"), item);
    share->command = arena_text(&frame->texts, name, strlen(name));
}

static void parse_events(struct frame *frame, const char *note)
{
    for (note += strspn(note, "; "); *note != '\0'; note += strspn(note, "; ")) {
        const size_t length = strcspn(note, ";");
        char *item = arena_text(&frame->texts, note, length);
        char *colon = strstr(item, ": ");
        if (colon != NULL)
            *colon = '\0';
        frame_add_event(frame, colon != NULL ? item : NULL, colon != NULL ? colon + 2 : item);
        note += length;
    }
}

struct repeats {
    const struct frame *frame;
    const struct share_row *higher;
    bool *found; /* by the shares' places */
};

static bool mark_repeats(void *context, const struct disk_row *row)
{
    const struct repeats *repeats = context;
    const struct share_row *higher = repeats->higher;
    for (size_t i = 0; row != higher->disk && i < row->share_count; i++) {
        const struct share_row *share = share_of(repeats->frame, row, i);
        const bool has_other_pid = known(higher->pid - share->pid) && higher->pid != share->pid;
        if (!has_other_pid && text_equal(higher->command, share->command))
            repeats->found[row->first_share + i] = true;
    }
    return true;
}

/* A process is named on `total` and at each level of a stack. The highest device is the one it
 * used, and the others repeat it. */
static const bool *find_repeats(struct frame *frame, const struct table *shares)
{
    const struct disk_row *total = frame_total(frame);
    struct repeats repeats = {frame, NULL, arena_take(&frame->texts, shares->count * sizeof(bool))};
    memset(repeats.found, 0, shares->count * sizeof(bool));
    for (size_t i = 0; i < shares->count; i++) {
        repeats.higher = table_row(shares, i);
        if (repeats.higher->disk->type == TYPE_TOTAL)
            continue;
        frame_walk_down(frame, repeats.higher->disk, mark_repeats, &repeats);
        if (total != NULL)
            mark_repeats(&repeats, total);
    }
    return repeats.found;
}

static void list_processes(struct frame *frame, const struct table *shares)
{
    const bool *is_repeat = find_repeats(frame, shares);
    for (size_t i = 0; i < shares->count; i++) {
        const struct share_row *share = table_row(shares, i);
        if (is_repeat[i])
            continue;
        struct process_row *process = frame_add_row(frame, &process_schema);
        process->command = share->command;
        process->pid = share->pid;
        process->traced = share->disk->type != TYPE_TOTAL;
        process->device = process->traced ? share->disk->device : NULL;
        process->read_kib_s = share->read_kib_s;
        process->write_kib_s = share->write_kib_s;
    }
    struct table *processes = frame_open_table(frame, &process_schema);
    processes->state.remark = "In kB/s. A log names only the busiest; --record keeps more.";
    processes_sort(processes);
}

void log_texts_parse(struct frame *frame, bool with_processes)
{
    char item[256];
    for (size_t i = 0; i < disk_count(frame); i++)
        for (const char *at = disk_at(frame, i)->top;
             at != NULL && text_next_word(&at, ';', item, sizeof item);)
            parse_share(frame, disk_at(frame, i), item);
    const struct table *shares = frame_table(frame, &share_schema);
    if (with_processes && shares->count > 0)
        list_processes(frame, shares);
    if (frame_total(frame) != NULL)
        parse_events(frame, text_or(frame_total(frame)->note, ""));
}
