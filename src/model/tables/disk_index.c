#include "model/tables/disks.h"

#include <stdlib.h>

#include "util/name_map.h"
#include "util/text.h"

struct disk_index {
    uint32_t *slots; /* a row's place plus one, by open addressing; 0 if free */
    size_t slot_count;
    size_t indexed;   /* the first so many rows */
    uint64_t *walked; /* for each row, the last walk that came by */
    uint64_t walk;
    struct disk_list *parents; /* for each row; its `rows` are NULL until someone asks */
    struct arena parent_rows;
    bool has_parents;
    const struct disk_row **waiting; /* the walk's stack */
};

void frame_reindex(struct frame *frame)
{
    if (frame->disk_index == NULL)
        frame->disk_index = memory_new(1, sizeof *frame->disk_index);
    struct disk_index *index = frame->disk_index;
    if (index->indexed > 0)
        memset(index->slots, 0, index->slot_count * sizeof *index->slots);
    index->indexed = 0;
}

static void free_arrays(struct disk_index *index)
{
    free(index->slots);
    free(index->walked);
    free(index->waiting);
    free(index->parents);
    arena_free(&index->parent_rows);
}

void frame_index_free(struct frame *frame)
{
    if (frame->disk_index != NULL)
        free_arrays(frame->disk_index);
    free(frame->disk_index);
    frame->disk_index = NULL;
}

static uint32_t *slot_of(const struct frame *frame, const char *device)
{
    const struct disk_index *index = frame->disk_index;
    for (size_t at = text_hash(device);; at++) {
        uint32_t *slot = &index->slots[at & (index->slot_count - 1)];
        if (*slot == 0 || text_equal(disk_at(frame, *slot - 1)->device, device))
            return slot;
    }
}

static void catch_up(const struct frame *frame)
{
    struct disk_index *index = frame->disk_index;
    if (index->slot_count < 2 * disk_count(frame)) {
        size_t slot_count = 32;
        while (slot_count < 4 * disk_count(frame))
            slot_count *= 2;
        free_arrays(index);
        *index = (struct disk_index){.slot_count = slot_count};
        index->slots = memory_new(slot_count, sizeof *index->slots);
        index->walked = memory_new(slot_count / 2, sizeof *index->walked);
        index->waiting = memory_new(slot_count / 2, sizeof(void *));
        index->parents = memory_new(slot_count / 2, sizeof *index->parents);
    }
    if (index->has_parents && index->indexed < disk_count(frame)) { /* the rows may have moved */
        memset(index->parents, 0, index->slot_count / 2 * sizeof *index->parents);
        arena_reset(&index->parent_rows);
        index->has_parents = false;
    }
    while (index->indexed < disk_count(frame)) {
        uint32_t *slot = slot_of(frame, disk_at(frame, index->indexed++)->device);
        if (*slot == 0)
            *slot = (uint32_t)index->indexed;
    }
}

struct disk_row *frame_find(const struct frame *frame, const char *device)
{
    if (disk_count(frame) == 0)
        return NULL;
    catch_up(frame);
    const uint32_t place = *slot_of(frame, device);
    return place > 0 ? disk_at(frame, place - 1) : NULL;
}

static size_t position_of(const struct frame *frame, const struct disk_row *row)
{
    return (size_t)(row - disk_at(frame, 0));
}

struct disk_list frame_parents(const struct frame *frame, const struct disk_row *row)
{
    struct disk_index *index = frame->disk_index;
    if (row->parents == NULL)
        return (struct disk_list){NULL, 0};
    catch_up(frame);
    struct disk_list *list = &index->parents[position_of(frame, row)];
    if (list->rows != NULL)
        return *list;
    const size_t most = strlen(row->parents) / 2 + 1;
    list->rows = arena_take(&index->parent_rows, most * sizeof(void *));
    index->has_parents = true;
    char name[DEVICE_NAME_MAX];
    for (const char *at = row->parents; text_next_word(&at, ' ', name, sizeof name);) {
        const struct disk_row *parent = frame_find(frame, name);
        if (parent != NULL && parent != row)
            list->rows[list->count++] = parent;
    }
    return *list;
}

void frame_gather_members(const struct frame *frame, struct name_map *members)
{
    for (size_t i = 0; i < disk_count(frame); i++) {
        const struct disk_list parents = frame_parents(frame, disk_at(frame, i));
        for (size_t p = 0; disk_at(frame, i)->type != TYPE_PART && p < parents.count; p++)
            name_map_obtain(members, parents.rows[p]->device, NULL);
    }
}

void frame_walk_down(const struct frame *frame, const struct disk_row *row, row_visitor *visit,
                     void *context)
{
    struct disk_index *index = frame->disk_index;
    size_t waiting = 0;
    catch_up(frame);
    index->walked[position_of(frame, row)] = ++index->walk;
    index->waiting[waiting++] = row;
    while (waiting > 0) {
        const struct disk_row *upper = index->waiting[--waiting];
        if (!visit(context, upper))
            continue;
        const struct disk_list lower = frame_parents(frame, upper);
        for (size_t i = 0; i < lower.count; i++) {
            uint64_t *walked = &index->walked[position_of(frame, lower.rows[i])];
            if (*walked != index->walk)
                index->waiting[waiting++] = lower.rows[i];
            *walked = index->walk;
        }
    }
}

struct search {
    const char *device;
    bool found;
};

static bool look_for(void *context, const struct disk_row *row)
{
    struct search *search = context;
    search->found |= text_equal(row->device, search->device);
    return !search->found;
}

bool frame_is_over(const struct frame *frame, const char *uppers, const char *device)
{
    struct search search = {device, false};
    for (char upper[DEVICE_NAME_MAX];
         !search.found && text_next_word(&uppers, ' ', upper, sizeof upper);) {
        const struct disk_row *row = frame_find(frame, upper);
        search.found = text_equal(upper, device);
        if (row != NULL)
            frame_walk_down(frame, row, look_for, &search);
    }
    return search.found;
}
