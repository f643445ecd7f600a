/* What a stretch of frames adds up to, in memory that does not grow with their number. */
#pragma once

#include "analysis/findings.h"
#include "analysis/shares.h"
#include "analysis/timeline.h"
#include "model/listing.h"

enum chart { CHART_READ, CHART_WRITE, CHART_LATENCY, CHART_QUEUE, DEVICE_CHARTS };
enum host_chart { CHART_CACHED, CHART_DIRTY, CHART_REFAULT, CHART_EVICTED, HOST_CHARTS };
enum { PEAK_KIB_S, PEAK_OPS_S, PEAK_OP_MS, PEAK_QUEUE, PEAK_BUSY, PEAK_SPACE, PEAKS };
enum { KEPT_PROCESSES = 32, SHOWN_PROCESSES = 5, SHOWN_PROGRAMS = 20 };

/* A sum with the weight that makes it a mean. */
struct weighted {
    double sum, weight;
};

struct process_total {
    char command[64];
    double pid;               /* unknown for several of a program's processes */
    struct process_name name; /* once finished */
    double read_bytes, write_bytes;
    double rank_bytes; /* those two, and what the entry that it replaced had */
};

struct device_summary {
    char *device, *label, *id; /* the latest of each */
    char *earlier_names;       /* separated by spaces; NULL if it had no other */
    bool shares_name;          /* with another device, at another time */
    enum device_type type;
    double seconds, stalled_s, errors;
    char health[96];     /* every word that it has had; "ok" only if it had no other */
    char *health_detail; /* the latest while it was unwell; NULL if it never was */
    struct timestamp unwell_since;
    double requests[OP_KINDS], bytes[OP_KINDS];
    struct weighted ms[OP_KINDS], op_ms, busy_pct, avg_queue;
    struct peak {
        double value;
        struct timestamp time;
    } peaks[PEAKS];
    struct process_total *processes; /* the busiest first, once finished */
    size_t process_count;
    struct track_slots *charts[DEVICE_CHARTS]; /* NULL if there are none */
};

struct summary {
    bool with_charts;
    uint64_t samples, gaps;
    struct timestamp previous;
    size_t place;        /* among the hosts of a report */
    bool lacks_states;   /* in some samples, so it can miss findings */
    bool changes_offset; /* so a time without its offset could be taken for another */
    char host[80];
    struct name_map devices;              /* in the order of their arrival */
    struct name_map by_name, by_identity; /* pointers to them; see summary_devices.c */
    struct findings findings;
    /* Of a recording's processes: */
    struct program_totals all_programs;
    struct program_total programs[SHOWN_PROGRAMS + 1]; /* once finished; the rest comes last */
    size_t program_count;
    bool some_traced, some_untraced;
    struct timeline timeline;
    struct track_slots *host_charts[HOST_CHARTS];
};

extern const struct schema summary_schema, process_total_schema;

/* `selection` may be NULL. */
void summary_init(struct summary *summary, const struct selection *selection, bool with_charts);
/* The entry for the device that a row is of, whatever it is called at that time. */
struct device_summary *summary_device_of(struct summary *summary, const struct frame *frame,
                                         const struct disk_row *row);
/* Findings come from the selection's scope; the figures, from the rows in the table. */
bool summary_take(struct summary *summary, const struct frame *frame, const struct listing *rows,
                  struct error *error);
void summary_finish(struct summary *summary);
/* The devices in the order of their arrival, and `total` last. */
void summary_fill_listing(const struct summary *summary, struct listing *listing);
bool summary_has_unwell(const struct summary *summary);
double summary_moved_bytes(const struct device_summary *device);
void summary_free(struct summary *summary);
