#include "collect/process/waiting.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "model/tables/procs.h"
#include "util/io.h"
#include "util/number.h"
#include "util/text.h"

enum { NO_CALL = -1, UNKNOWN_CALL = -2 };

struct clue {
    const char *parts; /* of a function's name */
    const char *words;
};

/* These say more than the system call does. */
static const struct clue specific[] = {
    {"balance_dirty_pages", WAITING_THROTTLED},
    {"jbd2 xlog xfs_log wait_transaction wait_for_commit wait_current_trans btrfs_commit "
     "wait_log_commit",
     "the journal"},
    {"swap", WAITING_SWAP},
    {"nfs rpc_", "an NFS server"},
    {"fuse request_wait_answer", "a FUSE daemon"},
    {"percpu_rwsem_wait", WAITING_FROZEN},
    {"rwsem mutex", "a lock"},
    {"kernel_clone vfork", "a child"},
};

static const struct clue vague[] = {
    {"writeback wb_wait sync", "a sync"},
    {"get_tag rq_qos wbt_wait", "a full queue"},
    {"read filemap_update", "a read"},
    {"folio page buffer bio dio io_schedule", "the disk"},
};

static const char *match(const struct clue *clues, size_t count, const char *function)
{
    char part[40];
    for (size_t i = 0; i < count; i++)
        for (const char *at = clues[i].parts; text_next_word(&at, ' ', part, sizeof part);)
            if (strstr(function, part) != NULL)
                return clues[i].words;
    return NULL;
}

static const char *words_of_call(int64_t system_call)
{
    switch (system_call) {
    case SYS_read:
    case SYS_pread64:
    case SYS_readv:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_readahead:
        return "a read";
    case SYS_write:
    case SYS_pwrite64:
    case SYS_writev:
    case SYS_pwritev:
    case SYS_pwritev2:
        return "a write";
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_sync:
    case SYS_syncfs:
    case SYS_msync:
        return "a sync";
    case SYS_sendfile:
    case SYS_splice:
    case SYS_copy_file_range:
        return "a copy";
    case SYS_getdents64:
    case SYS_statx:
#ifdef SYS_newfstatat
    case SYS_newfstatat:
#endif
    case SYS_openat:
    case SYS_mkdirat:
    case SYS_unlinkat:
        return WAITING_METADATA;
    case NO_CALL:
        return WAITING_FAULT;
    default:
        return NULL;
    }
}

const char *waiting_words(const char *function, int64_t system_call)
{
    const char *words = match(specific, COUNT_OF(specific), function);
    if (words == NULL)
        words = words_of_call(system_call);
    if (words == NULL)
        words = match(vague, COUNT_OF(vague), function);
    /* Another user's wchan reads as 0. */
    return text_or(words, strlen(function) > 1 ? "the kernel" : "unknown");
}

/* Gives "" on failure. */
static void read_of(int proc, const char *task, const char *file, char *out, size_t size)
{
    char path[96];
    text_format(path, sizeof path, "%s/%s", task, file);
    io_read_line(proc, path, out, size);
}

enum wait_kind waiting_kind(const char *function, int64_t system_call)
{
    static const struct clue accounted = {
        "folio page buffer bio dio io_schedule blk_ get_tag rq_qos wbt_wait", ""};
    const char *words = waiting_words(function, system_call);
    /* A lock is most likely a file's only in a call on a file. */
    const bool on_file = system_call >= 0 && words_of_call(system_call) != NULL;
    if (text_equal(words, "a child") || text_equal(words, "the kernel"))
        return WAIT_NOT_STORAGE;
    if (text_equal(words, "a lock"))
        return on_file ? WAIT_UNACCOUNTED : WAIT_NOT_STORAGE;
    return match(&accounted, 1, function) != NULL || strlen(function) <= 1 ? WAIT_ACCOUNTED
                                                                           : WAIT_UNACCOUNTED;
}

/* Returns the letter of its state. The name in brackets may hold anything, a bracket too. */
static char parse_stat(char *text, struct thread_status *status)
{
    enum { FIELDS_TO_DELAY = 40 }; /* after the name */
    const char *name = strchr(text, '(');
    char *name_end = strrchr(text, ')');
    const char *at = name_end;
    uint64_t ticks = 0;
    if (name == NULL || name_end == NULL || name_end < name || name_end[1] == '\0')
        return '?';
    for (int i = 0; i < FIELDS_TO_DELAY && at != NULL; i++)
        at = strchr(at + 1, ' ');
    if (at != NULL && scan_u64(&at, &ticks))
        status->delay_s = (double)ticks / (double)sysconf(_SC_CLK_TCK);
    *name_end = '\0';
    text_copy(status->name, sizeof status->name, name + 1);
    return name_end[2];
}

static int64_t parse_call(const char *call)
{
    const char *at = call;
    uint64_t number = 0;
    /* A kernel thread shows call 0 with all its arguments 0. */
    if (scan_u64(&at, &number) && text_after(call, "0 0x0 0x0 0x0") == NULL)
        return (int64_t)number;
    const bool in_no_call = text_after(call, "-1 ") != NULL && text_after(call, "-1 0x0 ") == NULL;
    return in_no_call ? NO_CALL : UNKNOWN_CALL;
}

void waiting_read_status(int proc, const char *task, bool glance, struct thread_status *status)
{
    /* The kernel counts this sleep as a wait for I/O, even with only pipes or sockets in it. */
    static const struct clue ring = {"io_cqring io_uring_enter", "io_uring (any I/O)"};
    char text[1024];
    char function[96];
    char call[32] = "";
    read_of(proc, task, "stat", text, sizeof text);
    const char state = parse_stat(text, status);
    status->words = NULL;
    status->kind = WAIT_NOT_STORAGE;
    status->is_rough = glance;
    if (state != 'D' && (state != 'S' || (glance && !status->uses_ring)))
        return;
    read_of(proc, task, "wchan", function, sizeof function);
    if (state == 'S') {
        status->words = match(&ring, 1, function);
        status->uses_ring |= status->words != NULL;
        status->kind = status->words != NULL ? WAIT_IN_RING : WAIT_NOT_STORAGE;
        return;
    }
    if (!glance || text_equal(waiting_words(function, UNKNOWN_CALL), "a lock"))
        read_of(proc, task, "syscall", call, sizeof call);
    /* On a quick disk the wait is over by now. It counts, but there is none to name. */
    const bool has_woken = text_equal(call, "running") && strlen(function) <= 1;
    status->words = has_woken ? NULL : waiting_words(function, parse_call(call));
    status->kind = waiting_kind(function, parse_call(call));
}
