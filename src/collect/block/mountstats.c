#include "collect/block/mountstats.h"

#include <string.h>

#include "util/number.h"
#include "util/text.h"

enum { MOST_NUMBERS = 16 };
enum { CALLS, TRANSMISSIONS, TOTAL_MS = 7, FAILURES };
enum { SERVER_READ_BYTES = 4, SERVER_WRITTEN_BYTES };

static size_t scan_numbers(const char *at, uint64_t numbers[MOST_NUMBERS])
{
    size_t count = 0;
    memset(numbers, 0, MOST_NUMBERS * sizeof *numbers);
    while (count < MOST_NUMBERS && scan_u64(&at, &numbers[count]))
        count++;
    return count;
}

/* The payload. Each operation's own bytes include its headers. */
static void take_bytes(const char *at, struct mount_stats *stats)
{
    uint64_t numbers[MOST_NUMBERS];
    scan_numbers(at, numbers);
    stats->counters.op[OP_READ].sectors = numbers[SERVER_READ_BYTES] / SECTOR_BYTES;
    stats->counters.op[OP_WRITE].sectors = numbers[SERVER_WRITTEN_BYTES] / SECTOR_BYTES;
}

static void take_connection(const char *at, struct mount_stats *stats)
{
    enum { UDP_REPLIES = 3, REPLIES = 6 };
    uint64_t numbers[MOST_NUMBERS];
    at += strspn(at, " \t");
    scan_numbers(at + strcspn(at, " \n"), numbers);
    stats->calls.replies += numbers[text_after(at, "udp ") != NULL ? UDP_REPLIES : REPLIES];
    if (stats->port_count < MOST_CONNECTIONS)
        stats->ports[stats->port_count++] = numbers[0];
}

/* NULL for the question about free space, which dmon itself asks. */
static struct op_counters *counters_of(const char *name, struct mount_stats *stats)
{
    if (text_has_word("READ READ_PLUS", ' ', name))
        return &stats->counters.op[OP_READ];
    if (text_equal(name, "WRITE"))
        return &stats->counters.op[OP_WRITE];
    if (text_equal(name, "COMMIT"))
        return &stats->counters.op[OP_FLUSH];
    return text_has_word("FSSTAT STATFS", ' ', name) ? NULL : &stats->calls.other;
}

static void take_operation(const char *line, struct mount_stats *stats)
{
    char name[32];
    uint64_t numbers[MOST_NUMBERS];
    const size_t length = strcspn(line, ":\n");
    const size_t count = line[length] == ':' ? scan_numbers(line + length + 1, numbers) : 0;
    if (count <= TOTAL_MS)
        return;
    stats->calls.knows_failures = count > FAILURES;
    if (numbers[CALLS] == 0)
        return;
    if (numbers[TRANSMISSIONS] > numbers[CALLS])
        stats->calls.retransmits += numbers[TRANSMISSIONS] - numbers[CALLS];
    text_copy(name, MIN(sizeof name, length + 1), line);
    struct op_counters *sum = counters_of(name, stats);
    if (sum == NULL)
        return;
    sum->requests += numbers[CALLS];
    sum->ms += (uint32_t)numbers[TOTAL_MS];
    /* Another call fails whenever a name is not there, which is no fault of the storage. */
    if (sum != &stats->calls.other)
        stats->calls.failures += numbers[FAILURES];
    stats->counters.queue_ms += (uint32_t)numbers[TOTAL_MS];
}

static bool is_octal(const char *digits)
{
    return strspn(digits, "01234567") >= 3;
}

/* Blanks and backslashes in it are octal escapes. Returns what follows it. */
static const char *take_target(const char *at, char target[PATH_MAX])
{
    size_t length = 0;
    for (; *at != ' ' && *at != '\n' && *at != '\0' && length + 1 < PATH_MAX; length++) {
        const bool escaped = *at == '\\' && is_octal(at + 1);
        target[length] = (char)(escaped ? (at[1] & 3) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
        at += escaped ? 4 : 1;
    }
    target[length] = '\0';
    return at;
}

/* "device SOURCE mounted on TARGET with fstype nfs4 statvers=1.1" */
static bool take_heading(const char *line, struct mount_stats *stats)
{
    const char *source = text_after(line, "device ");
    const char *target =
        source != NULL ? text_after(source + strcspn(source, " \n"), " mounted on ") : NULL;
    if (target == NULL)
        return false;
    const char *type = text_after(take_target(target, stats->target), " with fstype nfs");
    return type != NULL && (type[0] == ' ' || text_after(type, "4 ") != NULL);
}

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return *line == '\n' ? line + 1 : line;
}

bool mountstats_next(const char **cursor, struct mount_stats *stats)
{
    const char *line = *cursor;
    while (*line != '\0' && !take_heading(line, stats))
        line = next_line(line);
    if (*line == '\0')
        return false;
    stats->counters = (struct counters){.counted = COUNTED_FLUSHES};
    stats->calls = (struct call_counters){.replies = 0};
    stats->ports[0] = stats->port_count = 0;
    bool in_operations = false;
    /* Not by their indentation, since a server's name for itself can span lines. */
    for (line = next_line(line); *line != '\0' && text_after(line, "device ") == NULL;
         line = next_line(line)) {
        const char *words = line + strspn(line, " \t");
        if (in_operations)
            take_operation(words, stats);
        else if (text_after(words, "bytes:") != NULL)
            take_bytes(words + strlen("bytes:"), stats);
        else if (text_after(words, "xprt:") != NULL)
            take_connection(words + strlen("xprt:"), stats);
        in_operations |= text_after(words, "per-op") != NULL;
    }
    *cursor = line;
    return true;
}
