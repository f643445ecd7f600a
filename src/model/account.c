#include "model/account.h"

/* A filesystem can multiply small synced writes, but not by so much. */
#define MOST_AMPLIFICATION 100.0

/* Untraced, it is the one that moved least of those that can hold the command's bytes. If none can,
 * as while they are still dirty, it is the one that moved most. */
const struct device_account *account_main_device(const struct account *account, bool writing)
{
    const double own = writing ? account->storage_write_bytes - or_zero(account->cancelled_bytes)
                               : account->storage_read_bytes;
    const struct device_account *best = NULL;
    double best_rank = 0;
    for (size_t i = 0; i < account->device_count; i++) {
        const struct device_account *device = &account->devices[i];
        const bool is_traced = account->knows_devices && device->type != TYPE_NFS;
        const double bytes = writing ? device->write_bytes : device->read_bytes;
        if (is_traced ? !(writing ? device->got_writes : device->got_reads)
                      : bytes > MOST_AMPLIFICATION * own)
            continue;
        const double fit = is_traced || !(bytes >= 0.9 * own) ? bytes : own + own * own / bytes;
        const double rank = fit * (device->other_io ? 1e-3 : 1);
        best = rank > best_rank ? device : best;
        best_rank = max_known(best_rank, rank);
    }
    return best;
}

static struct value read_amplification(const struct column *column, const void *any)
{
    (void)column;
    const struct account *account = any;
    const struct device_account *device = account_main_device(account, false);
    return value_of_number(ratio(device != NULL ? device->read_bytes : 0, account->app_read_bytes));
}

static struct value write_amplification(const struct column *column, const void *any)
{
    (void)column;
    const struct account *account = any;
    const struct device_account *device = account_main_device(account, true);
    return value_of_number(
        ratio(device != NULL ? device->write_bytes : 0, account->app_write_bytes));
}

static struct value hit_pct(const struct column *column, const void *any)
{
    (void)column;
    const struct account *account = any;
    return value_of_number(hit_pct_of(account->fetched_bytes, account->asked_bytes));
}

static struct value file_hit_pct(const struct column *column, const void *any)
{
    (void)column;
    const struct file_account *file = any;
    return value_of_number(hit_pct_of(file->fetched_bytes, file->asked_bytes));
}

static struct value read_size_bytes(const struct column *column, const void *any)
{
    (void)column;
    const struct device_account *device = any;
    return value_of_number(rounded(ratio(device->read_bytes, device->reads)));
}

static struct value write_size_bytes(const struct column *column, const void *any)
{
    (void)column;
    const struct device_account *device = any;
    return value_of_number(rounded(ratio(device->write_bytes, device->writes)));
}

#define FIGURE(field, unit) \
    { \
        COLUMN_FIELD(struct account, field, STORE_NUMBER, unit, "", 0, 0, "") \
    }
#define DEVICE(field, how, unit, title) \
    COLUMN_FIELD(struct device_account, field, how, unit, title, 6, 0, "")

#define OF_FILE(field, how, unit, title) \
    COLUMN_FIELD(struct file_account, field, how, unit, title, 6, 0, "")

// clang-format off
static const struct column account_columns[] = {
    FIGURE(exit_status, UNIT_ID), FIGURE(real_s, UNIT_SECONDS), FIGURE(user_s, UNIT_SECONDS),
    FIGURE(sys_s, UNIT_SECONDS), FIGURE(sync_s, UNIT_SECONDS), FIGURE(max_rss_bytes, UNIT_BYTES),
    FIGURE(major_faults, UNIT_COUNT), FIGURE(minor_faults, UNIT_COUNT),
    FIGURE(voluntary_switches, UNIT_COUNT), FIGURE(involuntary_switches, UNIT_COUNT),
    FIGURE(app_read_bytes, UNIT_BYTES), FIGURE(app_write_bytes, UNIT_BYTES),
    FIGURE(storage_read_bytes, UNIT_BYTES), FIGURE(storage_write_bytes, UNIT_BYTES),
    {COLUMN_DERIVED(read_amplification, UNIT_MEAN, "", 0, 0, "")},
    {COLUMN_DERIVED(write_amplification, UNIT_MEAN, "", 0, 0, "")},
    FIGURE(asked_bytes, UNIT_BYTES), FIGURE(fetched_bytes, UNIT_BYTES), FIGURE(faulted_bytes, UNIT_BYTES),
    {COLUMN_DERIVED(hit_pct, UNIT_PERCENT, "", 0, 0, "")},
    FIGURE(throttled_ms, UNIT_MS), FIGURE(requests, UNIT_COUNT),
    FIGURE(p50_ms, UNIT_MS), FIGURE(p99_ms, UNIT_MS), FIGURE(max_ms, UNIT_MS),
    FIGURE(cancelled_bytes, UNIT_BYTES),
    {COLUMN_FIELD(struct account, limit, STORE_CHARS, UNIT_TEXT, "", 0, 0, "")}, FIGURE(limit_pct, UNIT_PERCENT),
    FIGURE(untimed_requests, UNIT_COUNT),
};

static const struct column device_columns[] = {
    {DEVICE(device, STORE_CHARS, UNIT_TEXT, "Device")},
    {DEVICE(reads, STORE_NUMBER, UNIT_COUNT, "reads")},
    {DEVICE(read_bytes, STORE_NUMBER, UNIT_BYTES, "read")},
    {COLUMN_DERIVED(read_size_bytes, UNIT_BYTES, "size", 6, 0, "")},
    {DEVICE(read_ms, STORE_NUMBER, UNIT_MS, "ms/r")},
    {DEVICE(writes, STORE_NUMBER, UNIT_COUNT, "writes")},
    {DEVICE(write_bytes, STORE_NUMBER, UNIT_BYTES, "written")},
    {COLUMN_DERIVED(write_size_bytes, UNIT_BYTES, "size", 6, 0, "")},
    {DEVICE(write_ms, STORE_NUMBER, UNIT_MS, "ms/w")},
    {DEVICE(flushes, STORE_NUMBER, UNIT_COUNT, "flushes")},
    {DEVICE(type, STORE_WORD, UNIT_TEXT, "Type"), .words = device_type_words},
    {DEVICE(other_io, STORE_FLAG, UNIT_FLAG, "others")},
};
static const struct column file_columns[] = {
    {OF_FILE(read_bytes, STORE_NUMBER, UNIT_BYTES, "disk r"), .adds_up = true},
    {OF_FILE(write_bytes, STORE_NUMBER, UNIT_BYTES, "disk w"), .adds_up = true},
    {OF_FILE(dirtied_bytes, STORE_NUMBER, UNIT_BYTES, "dirtied"), .adds_up = true},
    {OF_FILE(asked_bytes, STORE_NUMBER, UNIT_BYTES, "asked"), .adds_up = true},
    {OF_FILE(fetched_bytes, STORE_NUMBER, UNIT_BYTES, "fetched"), .adds_up = true},
    {.key = "hit_pct", .title = "%hit", .help = "", .unit = UNIT_PERCENT, .width = 5, .storage = STORE_DERIVED, .derive = file_hit_pct},
    {OF_FILE(syncs, STORE_NUMBER, UNIT_COUNT, "syncs"), .adds_up = true},
    {OF_FILE(sync_ms, STORE_NUMBER, UNIT_MS, "ms/sy"), .weight_offset = offsetof(struct file_account, syncs)},
    {OF_FILE(device, STORE_CHARS, UNIT_TEXT, "Device")},
    {OF_FILE(path, STORE_CHARS, UNIT_TEXT, "File")},
};
// clang-format on

const struct schema file_account_schema = {COLUMNS_OF(file_columns)};

const struct schema account_schema = {COLUMNS_OF(account_columns)};
const struct schema device_account_schema = {COLUMNS_OF(device_columns)};
