#include <stdlib.h>
#include <string.h>

#include "model/frame.h"

uint64_t table_need(const struct schema *schema)
{
    static const struct schema *asked_for[MOST_TABLES];
    for (uint32_t i = 0; i < MOST_TABLES; i++) {
        if (asked_for[i] == NULL)
            asked_for[i] = schema;
        if (asked_for[i] == schema)
            return (uint64_t)FIRST_TABLE_NEED << i;
    }
    abort(); /* the schemas are few and fixed */
}

static void append_table(struct frame *frame, const struct schema *schema)
{
    if (frame->table_count == MOST_TABLES)
        abort(); /* as in table_need */
    char *blank = memory_new(1, schema->row_size);
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].storage == STORE_NUMBER)
            memcpy(blank + schema->columns[i].offset, &(double){UNKNOWN}, sizeof(double));
    frame->tables[frame->table_count++] = (struct table){.schema = schema, .blank = blank};
}

static size_t position_of(const struct frame *frame, const struct schema *schema)
{
    size_t at = 0;
    while (at < frame->table_count && frame->tables[at].schema != schema)
        at++;
    return at;
}

void frame_reset(struct frame *frame)
{
    for (size_t i = 0; i < frame->table_count; i++) {
        frame->tables[i].count = 0;
        frame->tables[i].state = (struct table_state){.collected = false};
    }
    arena_reset(&frame->texts);
    frame_reindex(frame);
}

static const struct table absent;

const struct table *frame_table(const struct frame *frame, const struct schema *schema)
{
    const size_t at = position_of(frame, schema);
    return at < frame->table_count ? &frame->tables[at] : &absent;
}

const struct table *frame_current_table(const struct frame *frame, const struct schema *schema)
{
    const struct table *table = frame_table(frame, schema);
    return table->state.stale_s > 0 && !table->state.fresh ? &absent : table;
}

struct table *frame_open_table(struct frame *frame, const struct schema *schema)
{
    if (frame->table_count == 0) {
        append_table(frame, &disk_schema);
        frame_reindex(frame);
    }
    const size_t at = position_of(frame, schema);
    if (at == frame->table_count)
        append_table(frame, schema);
    struct table *table = &frame->tables[at];
    if (!table->state.collected)
        table->state.collected = table->state.fresh = true;
    return table;
}

void *frame_add_row(struct frame *frame, const struct schema *schema)
{
    struct table *table = frame_open_table(frame, schema);
    table->rows = memory_grow(table->rows, &table->capacity, table->count + 1, schema->row_size);
    void *row = memcpy(table_row(table, table->count++), table->blank, schema->row_size);
    return memcpy(row, &(struct row_stamp){frame->time, frame->interval_s},
                  sizeof(struct row_stamp));
}

void frame_free(struct frame *frame)
{
    for (size_t i = 0; i < frame->table_count; i++) {
        free(frame->tables[i].rows);
        free(frame->tables[i].blank);
    }
    frame_index_free(frame);
    arena_free(&frame->texts);
    *frame = (struct frame){0};
}
