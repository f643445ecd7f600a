/* Lists, in the loop, the devices whose condition is to be asked for. */
#include "collect/collector.h"
#include "collect/health/source.h"
#include "collect/sampler.h"
#include "util/text.h"

static void gather_arrays(const struct frame *frame, struct name_map *arrays)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_row *row = disk_at(frame, i);
        const char *members = row->type == TYPE_MD ? row->parents : NULL;
        for (char member[DEVICE_NAME_MAX]; text_next_word(&members, ' ', member, sizeof member);)
            *(const char **)name_map_obtain(arrays, member, NULL) = row->device;
    }
    name_map_sweep(arrays);
}

static void add_subject(struct frame *frame, struct disk_row *row, const struct mount *mount,
                        const char *const *array)
{
    struct subject_row *subject = frame_add_row(frame, &subject_schema);
    subject->type = row->type;
    text_copy(subject->device, sizeof subject->device, row->device);
    text_copy(subject->array, sizeof subject->array, array != NULL ? *array : "");
    subject->parents = row->parents;
    subject->active = row->ops_s > 0 || row->other_calls_s > 0;
    subject->stuck = row->queue > 0 && row->ops_s == 0 && !subject->active;
    subject->renewed = row->state == STATE_NEW || row->state == STATE_RESET;
    if (mount == NULL)
        return;
    text_copy(subject->filesystem, sizeof subject->filesystem, mount->type);
    row->filesystem = arena_keep(&frame->texts, mount->type);
    subject->mount = arena_keep(&frame->texts, mount->target);
    subject->mount_id = (double)mount->id;
    subject->mount_number = (double)mount->number;
    subject->meant_writable = mount->meant_writable;
    subject->automounted = mount->automounted;
}

static bool has_own_sources(enum device_type type)
{
    return type != TYPE_PART && type != TYPE_LOOP && type != TYPE_RAM && type != TYPE_TOTAL;
}

static void collect(void *state, const struct collect_request *request, struct frame *frame)
{
    struct name_map *arrays = state;
    const struct mounts *mounts = inventory_mounts(&request->sampler->inventory);
    struct scope scope = {.selection = request->selection, .frame = frame};
    arrays->record_size = sizeof(const char *);
    gather_arrays(frame, arrays);
    frame_open_table(frame, &subject_schema);
    for (size_t i = 0; i < disk_count(frame); i++) {
        struct disk_row *row = disk_at(frame, i);
        const struct mount *mount = mounts_of_device(mounts, row->device);
        const char *const *array = name_map_find(arrays, row->device);
        const bool has_sources = has_own_sources(row->type) || mount != NULL || array != NULL;
        if (has_sources && scope_has(&scope, row->device))
            add_subject(frame, row, mount, array);
    }
    scope_free(&scope);
}

static void close_subjects(void *state)
{
    name_map_clear(state);
}

const struct collector collector_subjects = {.fills = &subject_schema,
                                             .state_size = sizeof(struct name_map),
                                             .collect = collect,
                                             .close = close_subjects};
