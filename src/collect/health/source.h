/* A source of a device's condition: its space, its health or its block cache. To add one, write its
 * file and name it in conditions.c. Each is asked in a thread, and may block. */
#pragma once

#include "collect/sysroot.h"
#include "model/table.h"

/* A device to ask about, with what the loop knows of it. */
struct subject_row {
    ROW_STAMP;
    enum device_type type;
    char device[DEVICE_NAME_MAX];
    char array[DEVICE_NAME_MAX]; /* that it is a member of */
    char filesystem[32];         /* its type */
    const char *parents, *mount;
    double mount_id, mount_number;
    bool meant_writable, automounted;
    bool active;  /* requests have ended in this interval */
    bool stuck;   /* some are in flight, and none has ended */
    bool renewed; /* its name may have passed to another device */
};

/* In the order in which the column `health` names them. */
enum health {
    HEALTH_OFFLINE = 1 << 0,
    HEALTH_SUSPENDED = 1 << 1,
    HEALTH_READ_ONLY = 1 << 2,
    HEALTH_FULL = 1 << 3,
    HEALTH_FAULTY = 1 << 4,
    HEALTH_DEGRADED = 1 << 5,
    HEALTH_REBUILDING = 1 << 6,
    HEALTH_CHECKING = 1 << 7,
    HEALTH_ERRORS = 1 << 8,
    HEALTH_WARNING = 1 << 9,
    HEALTH_CHECKED = 1 << 10, /* so if nothing is wrong, it is ok */
};

/* What one source says of one device. */
struct condition_row {
    ROW_STAMP;
    char device[DEVICE_NAME_MAX], source[16];
    char detail[200];
    char filesystem_id[40];
    char deleted_files[400];
    double searched_s; /* when those were looked for, by the steady clock */
    char unseen[80];   /* what a privilege would show */
    double health;     /* a set of enum health */
    double late_s;
    double space_used_pct, space_free_kib, inodes_used_pct, pool_metadata_pct;
    double rebuild_pct, temperature_c, wear_pct, block_cache_dirty_kib;
    /* These only grow. An error is a request that a program saw fail. A suspected one may have been
     * retried or mended, or may have been no request at all. */
    double error_count, suspect_count, hit_count, miss_count;
    double counts_every_s;  /* if the kernel adds up its hits only now and then */
    bool sees_all_failures; /* so if its counts stand still, no request has failed */
};

extern const struct schema subject_schema, condition_schema;

struct condition_source {
    const char *name;    /* in the column `stale` */
    uint64_t needs;      /* any of them asks for it */
    int64_t pause_ns;    /* 0: at each sample, while the device is in use */
    bool of_mount;       /* it is about the filesystem on the device */
    bool reaches_device; /* so it is never asked of one that is stuck */
    bool (*applies)(const struct subject_row *subject);
    /* Asking now could wake it, or keep it from its rest. May be NULL. */
    bool (*rests)(const struct subject_row *subject);
    /* `answer` starts unknown, and `before` is the last one. False if the device turns out to have
     * no such source. */
    bool (*ask)(const struct sysroot *root, const struct subject_row *subject,
                const struct condition_row *before, struct condition_row *answer);
};

static inline uint32_t condition_health(const struct condition_row *answer)
{
    return (uint32_t)or_zero(answer->health);
}

void condition_add_health(struct condition_row *answer, uint32_t health);
/* The same with a sentence about it. `health` may be 0. */
void condition_say(struct condition_row *answer, uint32_t health, const char *pattern, ...)
    PRINTF_LIKE(3, 4);
/* What an array's last check found. `level` is such as "raid5". */
void condition_say_mismatches(struct condition_row *answer, const char *level, double sectors);
/* Nothing is known in it. */
void condition_clear(struct condition_row *answer);
