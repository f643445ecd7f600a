/* --from and --to in a recording, which is not read from its start. They mean what they do in a
 * file (store/window.h), except that a time of day is its last occurrence. */
#pragma once

#include "store/recording/table_file.h"

struct period {
    int64_t from_ns, to_ns;
};

bool period_find(const struct listed_folder *folder, struct moment from, struct moment to,
                 struct period *period, struct error *error);
/* That of all the samples. False if none can be read. */
bool period_of_all(const struct listed_folder *folder, struct timestamp *first,
                   struct timestamp *last);
