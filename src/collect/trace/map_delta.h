/* Reads a hash map whose figures only grow, and gives each entry beside what it was the last time.
 */
#pragma once

#include "util/buf.h"
#include "util/name_map.h"

struct ledger {
    int fd;
    size_t key_size, value_size; /* for a map with a value per CPU, of them all */
    struct registry previous;
    struct buf keys, values;
};

/* `before` is all zeros for a new entry. Returning false deletes the entry from the map. */
typedef bool ledger_visitor(void *context, const void *key, const void *now, const void *before);

void ledger_open(struct ledger *ledger, int fd, size_t key_size, size_t value_size);
/* False if the map could not be read to its end. */
bool ledger_read(struct ledger *ledger, ledger_visitor *visit, void *context);
void ledger_close(struct ledger *ledger);
