#include "report/account_output.h"

#include "model/row_sum.h"
#include "output/formats/format.h"
#include "report/verdict_output.h"
#include "util/text.h"

enum { TEXT_WIDTH = 79, MOST_PRINTED_FILES = 8 };
/* Below this, what a program moved is only its start-up. */
#define WORTH_A_SENTENCE (256.0 * 1024)

static void add_sentence(struct buf *out, const char *pattern, ...) PRINTF_LIKE(2, 3);

static void add_sentence(struct buf *out, const char *pattern, ...)
{
    char sentence[512];
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(sentence, sizeof sentence, pattern, arguments);
    va_end(arguments);
    text_add_wrapped(out, sentence, TEXT_WIDTH, 0);
}

/* True if it names a device. */
static bool add_ratio(struct buf *out, const struct account *account, bool writing)
{
    const struct device_account *device = account_main_device(account, writing);
    const double seconds = account->real_s + (writing ? or_zero(account->sync_s) : 0);
    const double program = writing ? account->app_write_bytes : account->app_read_bytes;
    const double kept = max_known(0, account->storage_write_bytes - account->cancelled_bytes);
    const double charged = writing ? kept : account->storage_read_bytes;
    double disk = 0;
    if (device != NULL)
        disk = writing ? device->write_bytes : device->read_bytes;
    if (!known(program) || max_known(program, charged) < WORTH_A_SENTENCE)
        return false;
    const char *verb = writing ? "wrote" : "read";
    const struct phrase program_speed = say_speed(program / 1024 / seconds);
    const struct phrase disk_speed = say_speed(disk / 1024 / seconds);
    const bool synced = known(account->sync_s);
    const bool may_be_dirty = writing && !synced;
    if (charged < program / 100 || device == NULL || (disk < charged / 100 && !synced)) {
        add_sentence(out, "The program %s %s, and hardly any of it %s a disk%s.", verb,
                     program_speed.text, writing ? "reached" : "came from",
                     may_be_dirty && charged >= program / 100 ? " yet; --sync waits for it" : "");
        return false;
    }
    if (program < WORTH_A_SENTENCE)
        add_sentence(out,
                     "The disk %s %s %s for the program, but not through read or write calls, so "
                     "how much it used cannot be seen.",
                     device->device, verb, disk_speed.text);
    else
        add_sentence(out, "The program %s %s and the disk %s %s: %.1f times as much%s.", verb,
                     program_speed.text, device->device, disk_speed.text, disk / program,
                     may_be_dirty && disk < charged / 2 ? " so far; --sync waits for the rest"
                                                        : "");
    if (writing && disk > 2 * max_known(program, charged) && !device->other_io)
        add_sentence(out, "The excess is the filesystem's own, or other programs'.");
    return true;
}

static void add_traced(struct buf *out, const struct account *account)
{
    if (known(account->fetched_bytes))
        buf_printf(out, "cache     asked %s, missed %s, hits %s%s; page faults fetched %s\n",
                   say_bytes(account->asked_bytes).text, say_bytes(account->fetched_bytes).text,
                   say_number(column_number(schema_find(&account_schema, "hit_pct"), account)).text,
                   account->asked_bytes > 0 ? "%" : "", say_bytes(account->faulted_bytes).text);
    if (account->requests > 0)
        buf_printf(out, "latency   %.0f requests: p50 %s, p99 %s, max %s\n", account->requests,
                   say_seconds(account->p50_ms / 1000).text,
                   say_seconds(account->p99_ms / 1000).text,
                   say_seconds(account->max_ms / 1000).text);
    if (account->untimed_requests > 0)
        buf_printf(out, "          %.0f of them not timed: the kernel did not show the end\n",
                   account->untimed_requests);
    if (account->throttled_ms > 0)
        buf_printf(out, "held      %s for dirty data\n",
                   say_seconds(account->throttled_ms / 1000).text);
}

static void add_limit(struct buf *out, const struct account *account)
{
    /* Others in the cgroup may use the limit up, which does not touch a command without I/O. */
    if (account->storage_read_bytes + account->storage_write_bytes == 0)
        return;
    if (account->limit_binds)
        add_sentence(out,
                     "Its cgroup's limit of %s, was reached, so these speeds and times are the "
                     "limit's and not the disk's.",
                     account->limit);
    else if (account->limit_pct > 0)
        add_sentence(out,
                     "It ran under its cgroup's limit of %s, and used %s%% of that on average; a "
                     "burst may have been held back.",
                     account->limit, say_number(account->limit_pct).text);
}

static bool is_worth_a_row(const struct file_account *file)
{
    const bool used_storage = file->read_bytes + file->write_bytes > 0 || file->syncs > 0;
    return used_storage ||
           or_zero(file->asked_bytes) + or_zero(file->dirtied_bytes) >= WORTH_A_SENTENCE;
}

static void add_files(struct buf *out, const struct account *account)
{
    struct listing files = {0};
    struct file_account rest = {REST_NAME, "", 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    columns_pick(&files.columns, &file_account_schema,
                 "read_bytes,write_bytes,dirtied_bytes,asked_bytes,hit_pct,syncs,sync_ms,path");
    for (size_t i = 0; i < account->file_count; i++) {
        const struct file_account *file = &account->files[i];
        if (files.count < MOST_PRINTED_FILES && is_worth_a_row(file) &&
            !text_equal(file->path, REST_NAME))
            listing_add(&files, file, 0);
        else
            row_add_figures(&file_account_schema, &rest, file);
    }
    if (is_worth_a_row(&rest))
        listing_add(&files, &rest, 0);
    if (files.count > 0)
        text_add_table(out, &files, NULL, NULL);
    listing_free(&files);
}

static void add_curve_text(struct buf *out, const struct account *account)
{
    struct buf sentences = {0};
    if (account->curve == NULL || !(account->asked_bytes >= WORTH_A_SENTENCE))
        return;
    curve_explain(account->curve, &sentences);
    text_add_wrapped(out, buf_text(&sentences), TEXT_WIDTH, 0);
    buf_free(&sentences);
}

static void add_files_json(struct buf *out, const struct account *account)
{
    struct listing files = {0};
    columns_add_all(&files.columns, &file_account_schema);
    listing_add_array(&files, account->files, account->file_count, sizeof *account->files);
    json_add_key(out, "files");
    if (account->knows_files)
        json_add_rows(out, &files);
    else
        buf_add_text(out, "null");
    listing_free(&files);
}

/* "3.3 s: 3% CPU, 95% waiting for 400 syncs of orders.db". Several threads can pass 100%. */
static void add_opening(struct buf *out, const struct account *account, const struct inquiry *waits)
{
    const struct program_account sum = accounts_sum(&waits->accounts);
    const double cpu_s = account->user_s + account->sys_s;
    const double to_pct = 100 / account->real_s;
    struct buf line = {0};
    buf_printf(&line, "%s: %.0f%% CPU", say_seconds(account->real_s).text, cpu_s * to_pct);
    enum wait_class most = WAIT_READ;
    for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
        most = wait_is_storage(kind) && sum.seconds[kind] > sum.seconds[most] ? kind : most;
    const double others_s = account_storage_s(&sum) - sum.seconds[most];
    const struct wait_total *longest = account_longest_wait(&sum);
    const bool is_timed = waits->overview.has_timed_waits;
    if (sum.seconds[most] * to_pct >= 1) {
        buf_printf(&line, ", %s%.0f%% waiting for ", is_timed ? "" : "about ",
                   sum.seconds[most] * to_pct);
        if (sum.calls[most] >= 1.5 &&
            (most == WAIT_SYNC || most == WAIT_READ || most == WAIT_WRITE))
            buf_printf(&line, "%.0f ", sum.calls[most]);
        buf_add_text(&line, words_for_wait(most));
        if (longest->kind == most && longest->file[0] != '\0' &&
            longest->seconds > sum.seconds[most] / 2)
            buf_printf(&line, " of %s",
                       strrchr(longest->file, '/') != NULL ? strrchr(longest->file, '/') + 1
                                                           : longest->file);
    }
    if (others_s * to_pct >= 5)
        buf_printf(&line, ", %.0f%% in other waits for storage", others_s * to_pct);
    if (sum.seconds[WAIT_CPU_QUEUE] * to_pct >= 5)
        buf_printf(&line, ", %.0f%% waiting for a CPU", sum.seconds[WAIT_CPU_QUEUE] * to_pct);
    const double rest_s =
        account->real_s - cpu_s - sum.seconds[WAIT_CPU_QUEUE] - account_storage_s(&sum);
    if (rest_s * to_pct >= 5)
        buf_printf(&line,
                   is_timed ? ", %.0f%% in waits that are not for storage"
                            : ", %.0f%% in waits that were not seen; --waits times them",
                   rest_s * to_pct);
    text_add_visible(out, buf_text(&line));
    buf_add_char(out, '\n');
    buf_free(&line);
}

void account_add_text(struct buf *out, const struct account *account, const struct inquiry *waits)
{
    struct listing devices = {0};
    add_opening(out, account, waits);
    buf_printf(out, "time      real %.3f s, user %.3f s, sys %.3f s", account->real_s,
               account->user_s, account->sys_s);
    if (known(account->sync_s))
        buf_printf(out, ", then sync %.3f s", account->sync_s);
    buf_printf(out, "; exit status %.0f\n", account->exit_status);
    buf_printf(out, "memory    %s at most; faults: %.0f major, %.0f minor\n",
               say_bytes(account->max_rss_bytes).text, account->major_faults,
               account->minor_faults);
    buf_printf(out, "switches  %.0f voluntary, %.0f involuntary\n", account->voluntary_switches,
               account->involuntary_switches);
    buf_printf(out, "program   read %s and wrote %s through system calls\n",
               say_bytes(account->app_read_bytes).text, say_bytes(account->app_write_bytes).text);
    buf_printf(out, "storage   read %s for it; %s was written or made dirty\n",
               say_bytes(account->storage_read_bytes).text,
               say_bytes(account->storage_write_bytes).text);
    if (account->cancelled_bytes > 0)
        buf_printf(out, "undone    %s of dirty data was deleted before it was written\n",
                   say_bytes(account->cancelled_bytes).text);
    add_traced(out, account);
    columns_add_all(&devices.columns, &(struct schema){.columns = device_account_schema.columns,
                                                       .count = device_account_schema.count - 2});
    listing_add_array(&devices, account->devices, account->device_count, sizeof *account->devices);
    listing_sort(&devices,
                 (struct ordering){schema_find(&device_account_schema, "other_io"), true});
    if (devices.count > 0)
        text_add_table(out, &devices, NULL, NULL);
    add_files(out, account);
    const bool names_reader = add_ratio(out, account, false);
    const bool names_writer = add_ratio(out, account, true);
    if ((names_reader || names_writer) && !account->knows_devices)
        add_sentence(
            out, "That disk fits its bytes best; only --trace proves that the command used it.");
    add_limit(out, account);
    char shared[300] = "";
    for (size_t i = 0; i < account->device_count; i++)
        if (account->devices[i].other_io)
            text_append(shared, sizeof shared, "%s%s", shared[0] != '\0' ? ", " : "",
                        account->devices[i].device);
    if (shared[0] != '\0')
        add_sentence(out, "Other I/O ran on %s meanwhile, so not all of that is the command's.",
                     shared);
    add_curve_text(out, account);
    listing_free(&devices);
}

void account_add_json(struct buf *out, const struct account *account, const struct inquiry *waits)
{
    struct column_list figures = {0};
    struct listing devices = {0};
    columns_add_all(&figures, &account_schema);
    columns_add_all(&devices.columns, &device_account_schema);
    listing_add_array(&devices, account->devices, account->device_count, sizeof *account->devices);
    buf_add_char(out, '{');
    json_add_members(out, &figures, account);
    json_add_key(out, "devices");
    json_add_rows(out, &devices);
    add_files_json(out, account);
    json_add_accounts(out, &waits->accounts, account->curve);
    json_add_curve(out, account->curve);
    buf_add_text(out, "}\n");
    listing_free(&devices);
}
