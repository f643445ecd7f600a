/* The table of devices: gstat's columns, and more as the width allows. */
#include "ui/view.h"
#include "util/text.h"

enum when {
    ALWAYS = 0,
    SIZES = 1,
    DISCARDS = 2,
    FLUSHES = 4,
    TRACED = 8,
    TROUBLED = 16,
    UNWELL = 32,
    ERRING = 64,
    NFS = 128
};

static const struct {
    const char *key;
    uint32_t when;
} layout[] = {
    {"queue", ALWAYS},           {"avg_queue", ALWAYS},
    {"ops_s", ALWAYS},           {"op_ms", ALWAYS},
    {"reads_s", ALWAYS},         {"read_size_kib", SIZES},
    {"read_kib_s", ALWAYS},      {"read_ms", ALWAYS},
    {"read_merges_s", ALWAYS},   {"writes_s", ALWAYS},
    {"write_size_kib", SIZES},   {"write_kib_s", ALWAYS},
    {"write_ms", ALWAYS},        {"write_merges_s", ALWAYS},
    {"discards_s", DISCARDS},    {"discard_size_kib", DISCARDS | SIZES},
    {"discard_kib_s", DISCARDS}, {"discard_ms", DISCARDS},
    {"flushes_s", FLUSHES},      {"flush_ms", FLUSHES},
    {"other_calls_s", NFS},      {"other_call_ms", NFS},
    {"retransmits_s", NFS},      {"errors", ERRING},
    {"p50_ms", TRACED},          {"p99_ms", TRACED},
    {"max_ms", TRACED},          {"oldest_ms", TRACED},
    {"throttled_ms", TRACED},    {"asked_kib_s", TRACED},
    {"fetched_kib_s", TRACED},   {"faulted_kib_s", TRACED},
    {"hit_pct", TRACED},         {"fetch_factor", TRACED},
    {"sequential_pct", TRACED},  {"metadata_pct", TRACED},
    {"read_ahead_kib", ALWAYS},  {"busy_pct", ALWAYS},
    {"device", ALWAYS},          {"state", TROUBLED},
    {"health", UNWELL},          {"label", ALWAYS},
    {"space_used_pct", ALWAYS},
};

/* In the frame before the first interval every device is new, which is not worth a word. */
static bool is_troubled(const struct disk_row *row)
{
    return row->state != STATE_OK && known(row->interval_s);
}

static enum style cell_style(const struct column *column, const void *any)
{
    const struct disk_row *row = any;
    if (text_equal(column->key, "state"))
        return row->state == STATE_STALLED ? STYLE_ALARM : STYLE_WARM;
    if (text_equal(column->key, "health") && (row_is_unwell(row) || row->stale != NULL))
        return row_is_unwell(row) && !text_has_word("checking warning", ' ', row->health)
                   ? STYLE_ALARM
                   : STYLE_WARM;
    if (text_equal(column->key, "space_used_pct") && row->space_used_pct >= 90)
        return STYLE_HOT;
    const double busy_pct = text_equal(column->key, "busy_pct") ? row->busy_pct : 0;
    if (busy_pct > 50)
        return busy_pct > 80 ? STYLE_HOT : STYLE_WARM;
    if (busy_pct > 0)
        return STYLE_CALM;
    if (text_equal(column->key, "fetch_factor") && column_number(column, row) >= 3)
        return STYLE_HOT;
    return row->type == TYPE_TOTAL ? STYLE_BOLD : STYLE_PLAIN;
}

static const char *health_text(const struct disk_row *row)
{
    static char text[128];
    text_copy(text, sizeof text, row_is_unwell(row) ? row->health : "");
    if (known(row->rebuild_pct))
        text_append(text, sizeof text, " %.0f%%", floor(row->rebuild_pct));
    if (row->stale != NULL)
        text_append(text, sizeof text, "%sstale %s", text[0] != '\0' ? ", " : "", row->stale);
    return text;
}

static const char *cell_text(const struct column *column, const void *any)
{
    static char names[512];
    const struct disk_row *row = any;
    if (column->offset == offsetof(struct disk_row, state))
        return is_troubled(row) ? NULL : "";
    if (column->offset == offsetof(struct disk_row, health))
        return health_text(row);
    if (column->offset != offsetof(struct disk_row, label) || row->label == NULL ||
        text_equal(row->label, text_or(row->mount, row->label)))
        return NULL;
    text_format(names, sizeof names, "%s %s", row->label, row->mount);
    return names;
}

static uint32_t columns_called_for(const struct disk_row *row)
{
    uint32_t when = is_troubled(row) ? TROUBLED : 0;
    when |= known(row->oldest_ms) || known(row->asked_kib_s) ? TRACED : 0;
    when |= row_is_unwell(row) || row->stale != NULL ? UNWELL : 0;
    when |= text_has_word(row->health, ' ', "errors") ? ERRING : 0;
    return when | (row->type == TYPE_NFS ? NFS : 0);
}

const struct disk_row *device_list_fill(struct ui *ui)
{
    struct device_list *list = &ui->devices;
    selection_fill(&list->selection, list->arrangement, &ui->frame, &list->listing);
    /* With no device to choose, `total` is chosen only until one comes. */
    const struct disk_row *chosen =
        cursor_follow(&list->cursor, &list->listing, schema_find(&disk_schema, "device"));
    if (list->listing.count == 1 && chosen->type == TYPE_TOTAL)
        list->cursor.key[0] = '\0';
    return chosen;
}

static void choose_columns(const struct ui *ui, struct column_list *columns, uint8_t *priorities)
{
    static const struct column *resolved[COUNT_OF(layout)];
    const struct device_list *list = &ui->devices;
    uint32_t state = (list->sizes ? SIZES : 0) | (list->discards ? DISCARDS : 0) |
                     (list->flushes ? FLUSHES : 0) |
                     (ui->data->latency_totals != NULL ? TRACED : 0);
    bool stalled = false;
    for (size_t i = 0; i < list->listing.count; i++) {
        const struct disk_row *row = list->listing.entries[i].row;
        state |= columns_called_for(row);
        stalled |= row->state == STATE_STALLED;
    }
    columns->count = 0;
    for (size_t i = 0; i < COUNT_OF(layout); i++) {
        if (resolved[i] == NULL)
            resolved[i] = schema_find(&disk_schema, layout[i].key);
        if ((layout[i].when & ~state) != 0)
            continue;
        /* What a key or a flag asked for, or what matters in a hang, must not be the first to go.
         */
        const bool urgent = (layout[i].when & (SIZES | DISCARDS | FLUSHES)) != 0 ||
                            (stalled && text_equal(layout[i].key, "oldest_ms"));
        priorities[columns->count] = urgent ? 1 : resolved[i]->priority;
        columns_add(columns, resolved[i]);
    }
}

uint64_t device_list_draw(struct ui *ui, struct area area)
{
    struct device_list *list = &ui->devices;
    uint8_t priorities[MAX_COLUMNS];
    memset(priorities, 1, sizeof priorities);
    if (list->chosen.count > 0)
        list->listing.columns = list->chosen;
    else
        choose_columns(ui, &list->listing.columns, priorities);
    grid_draw(area, &(struct grid){.listing = &list->listing,
                                   .priorities = priorities,
                                   .cursor = &list->cursor,
                                   .pins_last = frame_total(&ui->frame) != NULL,
                                   .ordering = list->arrangement.ordering,
                                   .style = cell_style,
                                   .text = list->chosen.count > 0 ? NULL : cell_text,
                                   .shown = &list->shown});
    return columns_needs(&list->shown);
}

static void accept_filter(struct ui *ui, const char *text, struct request *request)
{
    (void)request;
    struct error error;
    if (!selection_set_filter(&ui->devices.selection, text, &error))
        ui_say(ui, "%s", error.text);
}

bool device_list_take(struct ui *ui, struct input_event input)
{
    struct device_list *list = &ui->devices;
    const struct {
        enum action action;
        bool *flag;
    } toggles[] = {{ACTION_ACTIVE, &list->selection.active_only},
                   {ACTION_PHYSICAL, &list->selection.physical_only},
                   {ACTION_TREE, &list->arrangement.tree},
                   {ACTION_DISCARDS, &list->discards},
                   {ACTION_FLUSHES, &list->flushes},
                   {ACTION_SIZES, &list->sizes}};
    for (size_t i = 0; i < COUNT_OF(toggles); i++)
        if (toggles[i].action == input.action) {
            *toggles[i].flag = !*toggles[i].flag;
            return true;
        }
    if (input.action == ACTION_FILTER)
        ui_ask(ui, "Filter", "", accept_filter);
    else if (input.action == ACTION_CLEAR_FILTER)
        accept_filter(ui, "", NULL);
    else
        return ordering_change(&list->arrangement.ordering, &list->shown, input.action);
    return true;
}
