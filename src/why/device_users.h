/* The processes and files of a frame, by the devices that they use, at every level of the stack. */
#pragma once

#include "model/tables/active_files.h"
#include "model/tables/procs.h"

struct device_use {
    const struct process_row *process; /* one of these two is NULL */
    const struct active_file_row *file;
    bool reads, writes; /* which of the process's figures are of this device */
    const struct device_use *next;
};

/* A zeroed one is ready. Its lists are made when the first is asked for. */
struct device_users {
    const struct frame *frame;
    struct use_list {
        const struct device_use *first;
    } * lists;
    size_t capacity;
    struct arena uses;
    bool is_ready;
};

void device_users_begin(struct device_users *users, const struct frame *frame);
/* The first of a list, or NULL. A process whose device is not certain is in the list of `total`. */
const struct device_use *device_users_of(struct device_users *users, const struct disk_row *row);
void device_users_free(struct device_users *users);
