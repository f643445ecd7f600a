#include "model/wanted_names.h"

#include "util/text.h"

void wanted_names_add(struct wanted_names *wanted, const char *name)
{
    bool added = false;
    wanted->names.record_size = sizeof(bool);
    name_map_obtain(&wanted->names, name, &added);
    wanted->missing += added;
    selection_add_name(wanted->selection, name);
}

/* True if the name is wanted. */
static bool tick_off(struct wanted_names *wanted, const char *name)
{
    bool *found = name != NULL ? name_map_find(&wanted->names, name) : NULL;
    if (found == NULL)
        return false;
    wanted->missing -= !*found;
    *found = true;
    return true;
}

/* By its id where it has one, since its name may be another's later in the file. */
static bool select_row(void *selection, const struct disk_row *row)
{
    if (!selection_names(selection, row->label))
        selection_add_name(selection, text_or(row->id, row->device));
    return true;
}

void wanted_names_take(struct wanted_names *wanted, const struct frame *frame)
{
    for (size_t i = 0; wanted->missing > 0 && i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        tick_off(wanted, row->device);
        tick_off(wanted, row->id);
        const bool is_label = tick_off(wanted, row->label);
        if (tick_off(wanted, row->mount) || (is_label && row->label[0] == '/'))
            frame_walk_down(frame, row, select_row, wanted->selection);
    }
    wanted->saw_device |= disk_count(frame) > (frame_total(frame) != NULL);
    wanted->selects_device =
        wanted->selects_device || selection_covers_any(wanted->selection, frame);
}

bool wanted_names_check(const struct wanted_names *wanted, struct error *error)
{
    for (size_t i = 0; i < wanted->names.count; i++) {
        const bool *found = name_map_at(&wanted->names, i);
        if (!*found)
            return fail_usage(error,
                              "'%s' is no file to read, and no device, label or id in the samples; "
                              "'dmon report FILE' lists their devices",
                              name_map_name(found));
    }
    return true;
}

bool wanted_names_check_selection(const struct wanted_names *wanted, struct error *error)
{
    if (wanted->selects_device || !wanted->saw_device)
        return true;
    selection_say_none(wanted->selection, error);
    error_hint(error, "'dmon report FILE' lists the devices");
    return false;
}

void wanted_names_free(struct wanted_names *wanted)
{
    name_map_clear(&wanted->names);
}
