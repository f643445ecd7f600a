/* The probes as they are offered, and what can be chosen for one. */
#pragma once

#include "model/probe_result.h"

/* The options that only some probes take. */
enum probe_option {
    TAKES_BLOCK = 1,
    TAKES_DEPTH = 2,
    TAKES_MODE = 4,
    TAKES_WRITE = 8,
    TAKES_RATE = 16,
    TAKES_JOBS = 32,
    TAKES_MIX = 64,
    TAKES_INPUT = 128
};

struct probe_about {
    const char *name, *summary;
    bool writes; /* so it needs a directory */
};

extern const struct schema probe_about_schema;

enum { MOST_JOBS = 256 };

struct probe_mix {
    bool is_given;
    uint32_t read_pct;
};

/* 0 or an empty list leaves the choice to the probe. */
struct probe_choices {
    uint64_t size_bytes;
    int64_t time_ns;
    struct number_list blocks, depths;
    uint32_t jobs;
    struct probe_mix mix;
};

/* An entry of the screen's menu. */
struct probe_offer {
    struct probe_about about;
    uint32_t takes;
    bool is_default;
    struct probe_choices defaults;
    /* The latest run, which may be going on, and the last whole one before it. Each may be NULL. */
    struct probe_result *latest, *previous;
};

#define PROBE_BLOCKS_WANTED "up to 16 sizes from 1 to 1G, such as 4k,1M"
#define PROBE_DEPTHS_WANTED "up to 16 numbers from 1 to 1024, such as 1,8,32"
#define PROBE_JOBS_WANTED "a number from 1 to 256"
#define PROBE_MIX_WANTED "the percentage of reads, from 0 to 100"

bool probe_parse_blocks(const char *text, struct number_list *blocks);
bool probe_parse_depths(const char *text, struct number_list *depths);
bool probe_parse_jobs(const char *text, uint32_t *jobs);
bool probe_parse_mix(const char *text, struct probe_mix *mix);
