/* The screen's menu of probes, with the results that stay. */
#pragma once

#include "loop/probe_job.h"

enum { MOST_PROBES = 32 };

/* A zeroed one is empty. */
struct probe_menu {
    struct probe_offer offers[MOST_PROBES];
    struct {
        const struct probe *probe;
        bool write;
        char name[PROBE_WORD];
    } entries[MOST_PROBES];
    size_t count;
    struct probe_job job;
};

void probe_menu_make(struct probe_menu *menu);
bool probe_menu_start(struct probe_menu *menu, size_t index, const char *target,
                      const struct probe_choices *choices, struct error *error);
void probe_menu_free(struct probe_menu *menu);
