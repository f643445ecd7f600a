#include "collect/trace/map_delta.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <inttypes.h>

#include "util/text.h"

enum { BATCH = 64 };

void ledger_open(struct ledger *ledger, int fd, size_t key_size, size_t value_size)
{
    *ledger = (struct ledger){.fd = fd,
                              .key_size = key_size,
                              .value_size = value_size,
                              .previous.record_size = value_size};
}

static void visit_entry(struct ledger *ledger, const char *key, const char *now,
                        ledger_visitor *visit, void *context)
{
    uint64_t bits = 0;
    char name[24];
    memcpy(&bits, key, ledger->key_size);
    text_format(name, sizeof name, "%" PRIx64, bits);
    void *before = registry_obtain(&ledger->previous, name, NULL);
    if (visit(context, key, now, before) || bpf_map_delete_elem(ledger->fd, key) != 0)
        memcpy(before, now, ledger->value_size);
    else
        memset(before, 0, ledger->value_size);
}

bool ledger_read(struct ledger *ledger, ledger_visitor *visit, void *context)
{
    char *keys = buf_room(&ledger->keys, BATCH * ledger->key_size);
    char *values = buf_room(&ledger->values, BATCH * ledger->value_size);
    uint32_t position = 0;
    int result = 0;
    for (bool first = true; result == 0; first = false) {
        uint32_t count = BATCH;
        result = bpf_map_lookup_batch(ledger->fd, first ? NULL : &position, &position, keys, values,
                                      &count, NULL);
        if (result != 0 && result != -ENOENT) /* ENOENT: these are the last */
            return false;
        for (size_t i = 0; i < count; i++)
            visit_entry(ledger, keys + i * ledger->key_size, values + i * ledger->value_size, visit,
                        context);
    }
    registry_sweep(&ledger->previous);
    return true;
}

void ledger_close(struct ledger *ledger)
{
    registry_clear(&ledger->previous);
    buf_free(&ledger->keys);
    buf_free(&ledger->values);
}
