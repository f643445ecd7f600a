#include "model/packed_table.h"
#include "util/text.h"

/* A packed row has one of these for each column, four to a byte, and then the cells that have
 * bytes. */
enum cell { CELL_UNKNOWN, CELL_ZERO, CELL_BYTES, CELLS_PER_BYTE = 4 };

static const size_t stored_sizes[] = {[STORE_NUMBER] = sizeof(double),
                                      [STORE_WORD] = sizeof(uint32_t),
                                      [STORE_TIME] = sizeof(struct timestamp),
                                      [STORE_FLAG] = sizeof(bool)};

/* The row's own time is left out, so that rows that stay the same pack to the same bytes. */
static bool is_packed(const struct column *column)
{
    return column->storage != STORE_DERIVED && column->offset > 0;
}

static enum cell pack_cell(const struct column *column, const char *row, struct buf *out)
{
    const struct value value = column_value(column, row);
    if (value.kind == VALUE_ABSENT && column->storage != STORE_WORD)
        return CELL_UNKNOWN;
    if (value.kind == VALUE_NUMBER && value.number == 0)
        return CELL_ZERO;
    if (column->storage == STORE_POINTER || column->storage == STORE_CHARS)
        buf_add(out, value.text, strlen(value.text) + 1);
    else
        buf_add(out, row + column->offset, stored_sizes[column->storage]);
    return CELL_BYTES;
}

static void pack_row(const struct schema *schema, const void *row, struct buf *out)
{
    const size_t cells_at = out->length;
    buf_repeat(out, 0, schema->count / CELLS_PER_BYTE + 1);
    for (size_t i = 0; i < schema->count; i++) {
        if (!is_packed(&schema->columns[i]))
            continue;
        const enum cell cell = pack_cell(&schema->columns[i], row, out);
        uint8_t *cells = (uint8_t *)out->bytes + cells_at;
        cells[i / CELLS_PER_BYTE] |= (uint8_t)(cell << i % CELLS_PER_BYTE * 2);
    }
}

void table_pack(const struct table *table, struct buf *out)
{
    const size_t start = out->length;
    buf_repeat(out, 0, sizeof(struct packed_table) + table->count * sizeof(struct packed_row));
    for (size_t i = 0; i < table->count; i++) {
        struct packed_table *packed = (void *)(out->bytes + start);
        packed->rows[i] =
            (struct packed_row){text_hash(row_key(table->schema, table_row(table, i))),
                                (uint32_t)(out->length - start)};
        pack_row(table->schema, table_row(table, i), out);
    }
    buf_repeat(out, 0, -out->length % 8);
    struct packed_table *packed = (void *)(out->bytes + start);
    packed->size = out->length - start;
    packed->schema = table->schema;
    packed->state = table->state;
    packed->count = table->count;
}

/* Returns how many bytes it took. */
static size_t unpack_cell(const struct column *column, const char *bytes, void *field)
{
    if (column->storage == STORE_POINTER) {
        *(const char **)field = bytes;
        return strlen(bytes) + 1;
    }
    const size_t size =
        column->storage == STORE_CHARS ? strlen(bytes) + 1 : stored_sizes[column->storage];
    memcpy(field, bytes, size);
    return size;
}

static void unpack_row(const struct packed_table *packed, size_t index, char *row)
{
    const struct schema *schema = packed->schema;
    const uint8_t *cells = (const uint8_t *)packed + packed->rows[index].offset;
    const char *bytes = (const char *)cells + schema->count / CELLS_PER_BYTE + 1;
    memset(row + sizeof(struct timestamp), 0, schema->row_size - sizeof(struct timestamp));
    for (size_t i = 0; i < schema->count; i++) {
        const struct column *column = &schema->columns[i];
        const enum cell cell = cells[i / CELLS_PER_BYTE] >> i % CELLS_PER_BYTE * 2 & 3;
        if (cell == CELL_BYTES)
            bytes += unpack_cell(column, bytes, row + column->offset);
        else if (cell == CELL_UNKNOWN && column->storage == STORE_NUMBER)
            memcpy(row + column->offset, &(double){UNKNOWN}, sizeof(double));
    }
}

void table_unpack(const struct packed_table *packed, struct frame *frame)
{
    struct table *table = frame_open_table(frame, packed->schema);
    table->count = 0;
    for (size_t i = 0; i < packed->count; i++)
        unpack_row(packed, i, frame_add_row(frame, packed->schema));
    table->state = packed->state;
}

void table_stand(struct buf *standing, const struct schema *schema, struct frame *frame)
{
    struct table table = *frame_table(frame, schema);
    if (table.state.collected) {
        table.state.fresh = false;
        standing->length = 0;
        table_pack(&table, standing);
    } else if (standing->length > 0) {
        table_unpack((const void *)standing->bytes, frame);
    }
}

bool packed_table_find(const struct packed_table *packed, const char *key, size_t *hint, void *row)
{
    const uint32_t hash = text_hash(key);
    for (size_t tried = 0; tried < packed->count; tried++) {
        const size_t index = (*hint + tried) % packed->count;
        if (packed->rows[index].key_hash != hash)
            continue;
        unpack_row(packed, index, row);
        *hint = index;
        if (text_equal(row_key(packed->schema, row), key))
            return true;
    }
    return false;
}
