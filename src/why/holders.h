/* Follows a wait for a lock to the storage that its holder waits for. */
#pragma once

#include "model/tables/waits.h"

enum { HOLDERS_WAITS = 8 };

struct holder {
    struct wait_row waits[HOLDERS_WAITS]; /* for storage; of the holder, or of whom it waits for */
    size_t count;
    double waiting; /* their threads, added up */
    bool is_of_same_server;
};

/* False if no holder is known, or it does not wait for storage. */
bool holder_find(const struct frame *frame, const struct wait_row *lock, struct holder *holder);
