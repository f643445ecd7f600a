/* What a probe found. It holds no pointers, so a worker can send it whole. */
#pragma once

#include "model/histogram.h"
#include "model/listing.h"

enum {
    PROBE_ROWS = 256,
    PROBE_FIGURES = 24,
    PROBE_WARNINGS = 8,
    PROBE_PATH = 1024,
    PROBE_WORD = 40
};

struct probe_row {
    struct timestamp time;
    char step[PROBE_WORD], mode[16];
    char note[160]; /* why it was skipped, or cannot be trusted */
    bool trusted, skipped;
    double depth, spread_pct, block_bytes, ops, bytes, ops_s, kib_s, real_s, user_s, sys_s;
    double mean_us, p50_us, p99_us, device_ops, device_bytes, device_flushes;
    double stable_kib_s; /* to stable storage, where kib_s is what the program saw */
    double jobs, p99_spread_pct;
    double queued_s; /* for which the first job was ready to run, and kept off the CPU */
    double elapsed_s, total_bytes; /* at the end of a slice of a longer step */
};

/* One entry of the summary or the set-up: a text, or if that is empty a number. */
struct probe_figure {
    char key[PROBE_WORD], text[64];
    double number;
    size_t row_from_1; /* the row that it comes from; 0 if from several */
    bool came_later;   /* than its probe's first release */
};

struct probe_figures {
    struct probe_figure at[PROBE_FIGURES];
    size_t count;
};

struct probe_result {
    char probe[PROBE_WORD], target[PROBE_PATH], device[256];
    char plan[PROBE_PATH + 768]; /* what it reads and writes */
    char activity[96];           /* what it does now */
    double activity_s;           /* how long that should take; 0 if there is no telling */
    char columns[192];           /* the keys that a person should see */
    char bar[PROBE_WORD];        /* the key to draw as a bar */
    bool spans_magnitudes;       /* so the bars are logarithmic */
    bool sums_up_first_step;
    char verdict[1024];
    char warnings[PROBE_WARNINGS][256];
    size_t warning_count, row_count, planned_rows;
    bool trusted, finished, cancelled, failed;
    struct error error;
    struct probe_figures setup, summary;
    struct histogram histogram;
    struct probe_row rows[PROBE_ROWS];
};

extern const struct schema probe_row_schema;
/* So many of its columns were in the first release. */
enum { PROBE_FIRST_COLUMNS = 26 };

/* With every figure unknown. */
void probe_row_init(struct probe_row *row);
/* Returns the entry, or NULL if there is no room for it. */
struct probe_figure *probe_figure_set(struct probe_figures *figures, const char *key,
                                      double number);
void probe_figure_set_text(struct probe_figures *figures, const char *key, const char *text);
const struct probe_figure *probe_figure_find(const struct probe_figures *figures, const char *key);
struct value probe_figure_value(const struct probe_figure *figure);
/* Adds a warning, unless it is there already. */
void probe_result_warn(struct probe_result *result, const char *pattern, ...) PRINTF_LIKE(2, 3);
/* Fills an empty table with the rows, and the columns that a person should see. */
void probe_result_listing(const struct probe_result *result, struct listing *listing);
/* How long a row's bar is, from 0 to 1, or unknown. */
double probe_result_bar(const struct probe_result *result, const struct probe_row *row);
/* What the bars measure, such as "ops/s, log scale"; "" if there are none. */
struct phrase probe_result_bar_title(const struct probe_result *result);
/* Whether each of its jobs used a whole CPU. */
bool probe_row_is_cpu_bound(const struct probe_row *row);
