#include "store/paste/names.h"

#include "model/tables/latencies.h"
#include "util/text.h"

#define SECTORS 0.5
#define MB 1024.0
#define BYTES (1 / 1024.0)

/* To read a new form, add its names here. dmon's own titles need no line. A key that begins with
 * "_" belongs to the reads, writes or discards before it, and without those to all requests. */
// clang-format off
static const struct meaning {
    const char *names, *key;
    double scale;
    bool is_amount;
} meanings[] = {
    {"Device Device: DEV device name disk_device disk-device", "device", 1, false},
    {"tps total_ops/s", "ops_s", 1, false},
    {"read/s", "reads_s", 1, false},
    {"write/s", "writes_s", 1, false},
    {"delete/s", "discards_s", 1, false},
    {"f/s other/s", "flushes_s", 1, false},
    {"rkB/s kB_read/s kr/s read-KiB/s rkB", "read_kib_s", 1, false},
    {"wkB/s kB_wrtn/s kw/s write-KiB/s wkB kB_w+d/s", "write_kib_s", 1, false},
    {"dkB/s kB_dscd/s delete-KiB/s dkB", "discard_kib_s", 1, false},
    {"rMB/s MB_read/s Mr/s", "read_kib_s", MB, false},
    {"wMB/s MB_wrtn/s Mw/s MB_w+d/s", "write_kib_s", MB, false},
    {"dMB/s MB_dscd/s", "discard_kib_s", MB, false},
    {"rsec/s rd_sec/s Blk_read/s", "read_kib_s", SECTORS, false},
    {"wsec/s wr_sec/s Blk_wrtn/s Blk_w+d/s", "write_kib_s", SECTORS, false},
    {"dsec/s dc_sec/s Blk_dscd/s", "discard_kib_s", SECTORS, false},
    {"kB_read", "read_kib_s", 1, true},
    {"kB_wrtn kB_w+d", "write_kib_s", 1, true},
    {"kB_dscd", "discard_kib_s", 1, true},
    {"Blk_read", "read_kib_s", SECTORS, true},
    {"Blk_wrtn", "write_kib_s", SECTORS, true},
    {"kBps", "_kib_s", 1, false},
    {"MB/s", "_kib_s", MB, false},
    {"B/s", "_kib_s", BYTES, false},
    {"kB", "_size_kib", 1, false},
    {"sec/s", "kib_s", SECTORS, false},
    {"rareq-sz read_sz-KiB", "read_size_kib", 1, false},
    {"wareq-sz write_sz-KiB", "write_size_kib", 1, false},
    {"dareq-sz delete-sz-KiB", "discard_size_kib", 1, false},
    {"rrqm/s", "read_merges_s", 1, false},
    {"wrqm/s", "write_merges_s", 1, false},
    {"await ms/t svc_t asvc_t", "op_ms", 1, false},
    {"r_await ms/read", "read_ms", 1, false},
    {"w_await ms/write", "write_ms", 1, false},
    {"d_await ms/delete", "discard_ms", 1, false},
    {"f_await ms/other", "flush_ms", 1, false},
    {"avgqu-sz aqu-sz wait actv", "avg_queue", 1, false},
    {"q-depth qlen", "queue", 1, false},
    {"%util util util-percent %b", "busy_pct", 1, false},
    /* svctm is only the busy time divided by the requests. */
    {"svctm avgrq-sz areq-sz rqm/s drqm/s %rrqm %wrqm %drqm %w wsvc_t MB_read MB_wrtn MB_dscd MB_w+d Blk_dscd", NULL, 1, false},
};
// clang-format on

static const struct column *column_of(const char *key, enum op op)
{
    char whole[32];
    if (key == NULL || key[0] != '_')
        return key != NULL ? schema_find(&disk_schema, key) : NULL;
    text_format(whole, sizeof whole, "%s%s", op < OP_KINDS ? op_words[op] : "",
                key + (op == OP_KINDS));
    return schema_find(&disk_schema, whole);
}

static const struct column *own_column(const char *name)
{
    for (size_t i = 0; i < disk_schema.count; i++) {
        const struct column *column = &disk_schema.columns[i];
        if (text_equal(column->title, name) || text_equal(column->key, name))
            return column;
    }
    return NULL;
}

bool paste_field_named(const char *name, enum op *op, struct paste_field *field)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        const struct meaning *meaning = &meanings[i];
        if (text_has_word(meaning->names, ' ', name)) {
            *field = (struct paste_field){column_of(meaning->key, *op), meaning->scale,
                                          meaning->is_amount};
            return true;
        }
    }
    *field = (struct paste_field){own_column(name), 1, false};
    for (enum op each = 0; field->column != NULL && each < OP_KINDS; each++)
        if (field->column->offset ==
            offsetof(struct disk_row, op) + each * sizeof(struct op_figures))
            *op = each;
    return field->column != NULL;
}

bool paste_number(const char *text, double *number, char *suffix)
{
    char plain[NUMBER_TEXT_MAX];
    const char *end = plain;
    text_copy(plain, sizeof plain, text);
    if (strchr(plain, ',') != NULL)
        *strchr(plain, ',') = '.';
    if (!is_digit(plain[0]) || !scan_decimal(&end, number) || !is_digit(end[-1]) ||
        !(*number < 1e15))
        return false;
    *suffix = *end;
    return *end == '\0' || (end[1] == '\0' && strchr("%BkKMGT", *end) != NULL);
}

static bool take_number(const struct paste_field *field, const char *text, struct disk_row *row)
{
    const enum unit unit = field->column->unit;
    const bool is_size = unit == UNIT_KIB || unit == UNIT_KIB_S || unit == UNIT_REQUEST_KIB;
    double *figure = (void *)((char *)row + field->column->offset);
    double number = 0;
    char suffix = 0;
    if (!paste_number(text, &number, &suffix))
        return false;
    /* A suffix is a unit of its own, whatever the name says. */
    static const char suffixes[] = "BkMGT";
    const char *step = suffix != 0 ? strchr(suffixes, suffix == 'K' ? 'k' : suffix) : NULL;
    if (step == NULL)
        number *= field->scale;
    else
        number *= is_size ? pow(1024, (double)(step - suffixes) - 1)
                          : pow(1000, (double)(step - suffixes));
    if (!field->is_amount)
        *figure = add_known(*figure, number);
    else if (number >= 100 && *figure > 0) /* both are rounded */
        row->interval_s = max_known(1, rounded(number / *figure));
    return true;
}

bool paste_field_take(const struct paste_field *field, const char *text, struct frame *frame,
                      struct disk_row *row)
{
    const struct column *column = field->column;
    if (column == NULL || text_equal(text, "-") || text_equal(text, "null") || text[0] == '\0')
        return true;
    void *place = (char *)row + column->offset;
    if (column->storage == STORE_NUMBER)
        return take_number(field, text, row);
    if (column->storage == STORE_POINTER)
        *(const char **)place = arena_keep(&frame->texts, text);
    for (uint32_t i = 0; column->storage == STORE_WORD && column->words[i] != NULL; i++)
        if (text_equal(column->words[i], text))
            *(uint32_t *)place = i;
    return true;
}
