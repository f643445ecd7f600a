/* Tells which of a report's devices a row is of. A device is its id, or for a volume without one
 * its mapper name; the kernel's names are handed out anew at each boot. */
#include "report/summary.h"
#include "util/text.h"

/* Several devices can show one id, as the paths to a disk do. Those are told apart by name. */
struct identity_entry {
    struct device_summary *device;
    bool shared;
};

static const char *identity_of(enum device_type type, const char *id, const char *label)
{
    return id == NULL && type == TYPE_DM ? label : id;
}

/* True unless something shows that they differ. */
static bool may_be(const struct device_summary *device, const struct disk_row *row)
{
    if (device->id != NULL && row->id != NULL)
        return text_equal(device->id, row->id);
    if (row->type == TYPE_DM && device->label != NULL && row->label != NULL)
        return text_equal(device->label, row->label);
    return true;
}

static struct identity_entry *entry_of(struct summary *summary, const struct disk_row *row,
                                       const char *name)
{
    struct buf key = {0};
    buf_printf(&key, "%d/%s/%s", row->type, name, identity_of(row->type, row->id, row->label));
    summary->by_identity.record_size = sizeof(struct identity_entry);
    struct identity_entry *entry = name_map_obtain(&summary->by_identity, buf_text(&key), NULL);
    buf_free(&key);
    return entry;
}

static struct device_summary *add_device(struct summary *summary, const struct disk_row *row)
{
    struct phrase number;
    format_fixed(number.text, (double)summary->devices.count, 0);
    struct device_summary *device = name_map_obtain(&summary->devices, number.text, NULL);
    device->device = memory_copy_text(row->device);
    device->stalled_s = device->errors = UNKNOWN;
    for (size_t i = 0; i < OP_KINDS; i++)
        device->requests[i] = device->bytes[i] = UNKNOWN;
    for (size_t i = 0; i < PEAKS; i++)
        device->peaks[i].value = UNKNOWN;
    return device;
}

static void rename_device(struct device_summary *device, const char *name)
{
    enum { LONGEST_LIST = 200 };
    struct buf names = {0};
    char earlier[DEVICE_NAME_MAX];
    buf_add_text(&names, device->device);
    for (const char *at = device->earlier_names; text_next_word(&at, ' ', earlier, sizeof earlier);)
        if (!text_equal(earlier, name) && names.length < LONGEST_LIST)
            buf_printf(&names, " %s", earlier);
    memory_replace_text(&device->earlier_names, buf_text(&names));
    memory_replace_text(&device->device, name);
    buf_free(&names);
}

/* The device that has had the row's identity under another name, which it no longer has; or NULL.
 */
static struct device_summary *find_renamed(struct identity_entry *entry, const struct frame *frame)
{
    if (entry->device == NULL)
        return NULL;
    const struct disk_row *other = frame_find(frame, entry->device->device);
    entry->shared |= other != NULL && may_be(entry->device, other) &&
                     identity_of(other->type, other->id, other->label) != NULL;
    return entry->shared ? NULL : entry->device;
}

/* `unnamed` is the device of this name so far, if that had no identity. */
static struct device_summary *find_by_identity(struct summary *summary, const struct frame *frame,
                                               const struct disk_row *row,
                                               struct device_summary *unnamed)
{
    struct identity_entry *named = entry_of(summary, row, row->device);
    struct identity_entry *any = entry_of(summary, row, "");
    if (named->device == NULL)
        named->device = unnamed != NULL ? unnamed : find_renamed(any, frame);
    if (named->device == NULL)
        named->device = add_device(summary, row);
    if (any->device == NULL)
        any->device = named->device;
    if (!text_equal(named->device->device, row->device))
        rename_device(named->device, row->device);
    return named->device;
}

static void note_handover(struct summary *summary, struct handover handover)
{
    /* A boot makes a few. The bound is for a log in which names never rest. */
    enum { MOST_HANDOVERS = 4096 };
    if (summary->handover_count < MOST_HANDOVERS)
        *ARRAY_PUSH(summary->handovers, summary->handover_count, summary->handover_capacity) =
            handover;
}

struct device_summary *summary_device_of(struct summary *summary, const struct frame *frame,
                                         const struct disk_row *row)
{
    summary->by_name.record_size = sizeof(void *);
    struct device_summary **slot = name_map_obtain(&summary->by_name, row->device, NULL);
    struct device_summary *before = *slot;
    const bool keeps_name = before != NULL && text_equal(before->device, row->device);
    const bool goes_on = keeps_name && may_be(before, row);
    const bool identified = identity_of(row->type, row->id, row->label) != NULL;
    if (goes_on && (before->id != NULL || row->id == NULL))
        return before;
    *slot = identified ? find_by_identity(summary, frame, row, goes_on ? before : NULL)
                       : add_device(summary, row);
    if (before != NULL && before != *slot) {
        before->shares_name = (*slot)->shares_name = true;
        note_handover(summary, (struct handover){name_map_name(slot), before, frame->time.ns});
    }
    return *slot;
}

const struct device_summary *summary_device_of_finding(const struct summary *summary,
                                                       const struct finding *finding)
{
    for (size_t i = 0; i < summary->handover_count; i++) {
        const struct handover *handover = &summary->handovers[i];
        if (finding->end.ns < handover->ns && text_equal(handover->name, finding->device))
            return handover->from;
    }
    struct device_summary *const *latest = name_map_find(&summary->by_name, finding->device);
    return latest != NULL ? *latest : NULL;
}
