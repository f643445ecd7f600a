/* What a stretch of frames adds up to, in memory that does not grow with their number. */
#pragma once

#include "model/listing.h"
#include "model/shares.h"
#include "model/timeline.h"
#include "report/section.h"
#include "report/study.h"
#include "why/findings.h"

/* What a device's charts are drawn from. A slot keeps the largest value, and the worst of hits is
 * the smallest, so those are kept as the per cent of misses. */
enum chart_track {
    CHART_READ,
    CHART_WRITE,
    CHART_OPS,
    CHART_LATENCY,
    CHART_P99,
    CHART_BUSY,
    CHART_QUEUE,
    CHART_MISSES,
    CHART_BLOCK_MISSES,
    /* Only `total` has these: */
    CHART_ARC_MISSES,
    CHART_CACHED,
    CHART_DIRTY,
    CHART_REFAULT,
    CHART_EVICTED,
    CHART_TRACKS
};
enum { PEAK_KIB_S, PEAK_OPS_S, PEAK_OP_MS, PEAK_QUEUE, PEAK_BUSY, PEAK_SPACE, PEAK_P99_MS, PEAKS };
enum { KEPT_PROCESSES = 32, SHOWN_PROCESSES = 5, MOST_SECTIONS = 6 };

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
    struct weighted ms[OP_KINDS], op_ms, busy_pct, avg_queue, ops_s, hit_pct;
    struct peak {
        double value;
        struct timestamp time;
    } peaks[PEAKS];
    struct process_total *processes; /* the busiest first, once finished */
    size_t process_count;
    struct study *study; /* NULL unless the summary makes them, and the device has worked */
    bool is_charted;
    struct track_slots *charts[CHART_TRACKS]; /* NULL for a figure that was never known */
};

/* A name that went to another device. */
struct handover {
    const char *name;
    const struct device_summary *from;
    int64_t ns;
};

struct summary {
    size_t chart_bytes; /* the memory that its charts may take; 0 for no charts */
    uint64_t samples, gaps;
    struct timestamp previous;
    size_t place;        /* among the hosts of a report */
    bool hides_failures; /* some device did work, and did not count what failed */
    bool lacks_states;   /* in some samples, so it can miss findings */
    bool changes_offset; /* so a time without its offset could be taken for another */
    char host[80];
    struct name_map devices;              /* in the order of their arrival */
    struct name_map by_name, by_identity; /* pointers to them; see summary_devices.c */
    struct handover *handovers;
    size_t handover_count, handover_capacity;
    struct findings findings;
    double seconds; /* of the samples whose length is known */
    bool makes_studies;
    struct device_users users;
    /* Of a recording's processes: */
    struct focus focus;
    struct program_totals programs;
    struct accounts accounts;
    struct name_map files;
    /* For each class, the threads that wait in it or in an earlier one; NULL if none ever did. */
    struct track_slots *waiting[WAIT_CLASSES];
    bool names_programs, names_files;
    bool some_traced, some_untraced;
    struct timeline timeline;
    /* Once it is finished. Those that an option has asked for come first. */
    struct section sections[MOST_SECTIONS];
    size_t section_count, asked_sections;
};

extern const struct schema summary_schema, process_total_schema;

/* It must stay at its address. */
void summary_init(struct summary *summary, const struct selection *selection, bool with_charts);
/* Leaves its charts their share of the memory, as one of so many hosts. */
void summary_share_memory(struct summary *summary, size_t hosts);
/* The entry for the device that a row is of, whatever it is called at that time. */
struct device_summary *summary_device_of(struct summary *summary, const struct frame *frame,
                                         const struct disk_row *row);
/* The device that had the finding's name at its time; NULL if the report leaves that out. */
const struct device_summary *summary_device_of_finding(const struct summary *summary,
                                                       const struct finding *finding);
/* Findings come from the selection's scope; the figures, from the rows in the table. */
bool summary_take(struct summary *summary, const struct frame *frame, const struct listing *rows,
                  struct error *error);
void summary_finish(struct summary *summary);
/* The devices in the order of their arrival, and `total` last. */
void summary_fill_listing(const struct summary *summary, struct listing *listing);
bool summary_has_unwell(const struct summary *summary);
double summary_moved_bytes(const struct device_summary *device);
void summary_free(struct summary *summary);
