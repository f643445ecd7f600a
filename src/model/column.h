/* A column says all that sorting, --columns, help and every format need to know about one field of
 * some kind of row. Devices, processes, files and probe results each have a schema of them. */
#pragma once

#include "util/error.h"
#include "util/timestamp.h"

enum unit {
    UNIT_TEXT,
    UNIT_TIME,
    UNIT_FLAG,
    UNIT_ID, /* a number that is never scaled */
    UNIT_COUNT,
    UNIT_MEAN,
    UNIT_RATE,
    UNIT_BYTES,
    UNIT_KIB,
    UNIT_KIB_S,
    UNIT_REQUEST_KIB,
    UNIT_SECONDS,
    UNIT_MS,
    UNIT_US,
    UNIT_PERCENT,
    UNIT_CELSIUS,
};

/* What must be collected to fill a column. Whatever nothing shows or keeps is not collected. The
 * bits above these stand for whole tables; see table_need. */
enum need {
    NEED_LABELS = 1 << 0,
    NEED_READ_AHEAD = 1 << 1,
    NEED_MEMORY = 1 << 2,
    NEED_TOP = 1 << 3,
    NEED_TRACE = 1 << 4,  /* stays unknown without the tracer, which no column starts */
    NEED_TRACER = 1 << 5, /* the user has asked for it */
    NEED_PROCESS_DEVICES = 1 << 6,
    NEED_COMMAND_LINES = 1 << 7,
    NEED_PARENTS = 1 << 8,
    NEED_CGROUPS = 1 << 9,
    NEED_WAITS = 1 << 10,
    NEED_TOTALS = 1 << 11,
    NEED_NFS = 1 << 12, /* its mounts, as rows of the disks */
    NEED_SPACE = 1 << 13,
    NEED_FAULTS = 1 << 14, /* what the kernel knows of them without asking a drive */
    NEED_HEALTH = 1 << 15,
    NEED_DRIVES = 1 << 16,
    NEED_BLOCK_CACHES = 1 << 17,
    NEED_REFUSALS = 1 << 18, /* of space; the tracer heeds it only when it starts */
    NEED_ROUGH_WAITS =
        1 << 19, /* in place of NEED_WAITS: fewer looks, and only at who uses storage */
    NEED_TIMED_WAITS = 1 << 20, /* --waits: each wait and each request is timed in the kernel */
    NEED_WAKERS = 1 << 21,      /* with that: who sleeps behind a thread that waits for storage */
    NEED_CONDITION = NEED_SPACE | NEED_FAULTS | NEED_HEALTH | NEED_DRIVES | NEED_BLOCK_CACHES,
    FIRST_TABLE_NEED = 1 << 24,
};

/* Where a figure of the machine is read: the last number on the line that begins with a key. */
struct figure_source {
    const char *path;
    const char *keys; /* separated by spaces, where kernels differ */
    double scale;     /* to the column's unit, or PAGES */
};

#define PAGES (-1.0)

/* A column in Prometheus, in the base unit that follows from the column's. */
struct metric {
    const char *name;
    /* An amount is per interval. A mean is per request, and the column's weight is their rate. */
    enum { GAUGE, SUM_OF_RATE, SUM_OF_AMOUNT, SUM_OF_MEAN } kind;
    const char *help;
};

struct value {
    enum { VALUE_ABSENT, VALUE_NUMBER, VALUE_TEXT, VALUE_TIME, VALUE_FLAG } kind;
    union {
        double number;
        const char *text;
        const struct timestamp *time;
        bool flag;
    };
};

enum storage {
    STORE_NUMBER,
    STORE_POINTER,
    STORE_CHARS,
    STORE_WORD,
    STORE_TIME,
    STORE_FLAG,
    STORE_DERIVED
};

struct column {
    const char *key, *title, *help;
    enum unit unit;
    uint8_t width;    /* on screen; a text grows from it */
    uint8_t priority; /* when the screen is narrow, the highest number goes first */
    uint64_t needs;
    enum storage storage;
    size_t offset;            /* in the row; a derived column may use it as it likes */
    const char *const *words; /* STORE_WORD: the names of an enum's values, then NULL */
    struct value (*derive)(const struct column *column, const void *row);
    bool hidden;     /* from lists of columns, and from what is printed */
    bool unrecorded; /* as every derived column is */
    /* In a row that is made of several: */
    bool adds_up, takes_largest;
    size_t weight_offset; /* of the figure that its mean is weighted by, or 0 */
    bool logged;          /* it follows the columns of the log's first format */
    bool counter;         /* its source only grows, and the column is the rate */
    struct figure_source source;
    struct metric metric;
};

/* The start of a column that reads the row's field of the same name as its key. */
#define COLUMN_FIELD(row_type, field, how, its_unit, its_title, its_width, its_priority, its_help) \
    .key = #field, .title = (its_title), .help = (its_help), .unit = (its_unit), \
    .width = (its_width), .priority = (its_priority), .storage = (how), \
    .offset = offsetof(row_type, field)

/* The start of a column whose value the function of the same name as its key computes. */
#define COLUMN_DERIVED(function, its_unit, its_title, its_width, its_priority, its_help) \
    .key = #function, .title = (its_title), .help = (its_help), .unit = (its_unit), \
    .width = (its_width), .priority = (its_priority), .storage = STORE_DERIVED, \
    .derive = (function)

struct frame;
struct table;

struct schema {
    const struct column *columns;
    size_t count;
    /* For a table of the frame: */
    const char *name; /* of its files in a recording; NULL if it is not recorded */
    size_t row_size;
    size_t key_offset; /* of the text that names a row; 0 if none does */
    bool lasts;        /* its rows stand until the next ones come */
    /* For a table with too many rows to record; they are in the order of their weight. */
    struct {
        bool (*matters)(const void *row);
        size_t most;
        const char *name_key;
        bool rest_by_device; /* so that each device's rows still add up */
        bool has_no_rest;    /* its rows hold one another, so no sum of them means anything */
        /* Instead of all that: joins small rows in its own way, and loses none of their sum. */
        void (*condense)(const struct table *table, struct frame *kept);
    } trimming;
};

#define COLUMNS_OF(array) .columns = (array), .count = COUNT_OF(array)

enum { MAX_COLUMNS = 256 };

struct column_list {
    const struct column *at[MAX_COLUMNS];
    size_t count;
};

static inline struct value value_of_number(double number)
{
    return (struct value){.kind = isfinite(number) ? VALUE_NUMBER : VALUE_ABSENT, .number = number};
}

static inline struct value value_of_text(const char *text)
{
    const bool present = text != NULL && text[0] != '\0';
    return (struct value){.kind = present ? VALUE_TEXT : VALUE_ABSENT, .text = text};
}

static inline struct value column_value(const struct column *column, const void *row)
{
    const void *field = (const char *)row + column->offset;
    switch (column->storage) {
    case STORE_NUMBER:
        return value_of_number(*(const double *)field);
    case STORE_POINTER:
        return value_of_text(*(const char *const *)field);
    case STORE_CHARS:
        return value_of_text(field);
    case STORE_WORD:
        return value_of_text(column->words[*(const uint32_t *)field]);
    case STORE_TIME:
        return (struct value){.kind = VALUE_TIME, .time = field};
    case STORE_FLAG:
        return (struct value){.kind = VALUE_FLAG, .flag = *(const bool *)field};
    default:
        return column->derive(column, row);
    }
}

static inline double column_number(const struct column *column, const void *row)
{
    const struct value value = column_value(column, row);
    return value.kind == VALUE_NUMBER ? value.number : UNKNOWN;
}

static inline bool column_is_recorded(const struct column *column)
{
    return column->storage != STORE_DERIVED && !column->unrecorded;
}

const char *unit_name(enum unit unit);
/* The cell for a person to read; "-" if absent. A number is made to fit the width, in `scratch`. A
 * text is returned as it is, so it has yet to be made visible. */
const char *column_show(const struct column *column, const void *row, size_t width,
                        struct phrase *scratch);

/* How speeds are shown to people: 28365, 27.70 or 27.7M. */
enum speed_unit { SPEED_IN_KB, SPEED_IN_MB, SPEED_SCALED };

/* The same with speeds in that unit; and the title that goes with it. */
const char *column_show_as(const struct column *column, const void *row, size_t width,
                           enum speed_unit speeds, struct phrase *scratch);
const char *column_title(const struct column *column, enum speed_unit speeds);

const struct column *schema_find(const struct schema *schema, const char *key);
void columns_add(struct column_list *list, const struct column *column);
/* But those that are hidden. */
void columns_add_all(struct column_list *list, const struct schema *schema);
/* Adds a comma-separated list of keys from a user. */
bool columns_parse(struct column_list *list, const struct schema *schema, const char *keys,
                   struct error *error);
/* The same for a list in the source, where a wrong key is a bug. */
void columns_pick(struct column_list *list, const struct schema *schema, const char *keys);
uint64_t columns_needs(const struct column_list *list);
