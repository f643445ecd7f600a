/* Adds up what the command of `dmon run` does with each file, in bounded memory. */
#pragma once

#include "model/account.h"
#include "util/name_map.h"

/* A zeroed one is empty. */
struct own_files {
    struct name_map by_path;
    struct name_map names; /* the latest of each recent file, by its id */
    struct file_account rest;
    bool has_rest;
};

/* `id` tells a file that has been renamed, and is 0 for what is no file. It had its path at
 * `named_ns`, and all its figures go by its latest. */
void own_files_add(struct own_files *files, struct file_account file, uint64_t id,
                   uint64_t named_ns);
/* Gives the account the busiest, and one row for all the others. */
void own_files_rank(const struct own_files *files, struct account *account);
void own_files_free(struct own_files *files);
