/* Reads the column `top`: items such as "NAME[PID] r=KIB_S w=KIB_S", joined by "; ". */
#pragma once

#include "util/base.h"

struct top_item {
    char name[80]; /* NAME[PID] */
    double read_kib_s, write_kib_s;
};

/* Takes the next item that has this form, and moves the cursor, which may be NULL, past it. */
bool top_next(const char **cursor, struct top_item *item);
