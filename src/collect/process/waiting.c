#include "collect/process/waiting.h"

#include <sys/syscall.h>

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
    {"swap", "swap"},
    {"nfs rpc_", "an NFS server"},
    {"fuse request_wait_answer", "a FUSE daemon"},
    {"percpu_rwsem_wait", "a frozen filesystem"},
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
    case NO_CALL:
        return "a page fault";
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

const char *waiting_of_thread(int proc, const char *task)
{
    /* The kernel counts this sleep as a wait for I/O, even with only pipes or sockets in it. */
    static const struct clue ring = {"io_cqring io_uring_enter", "io_uring (any I/O)"};
    char status[256];
    char function[96];
    char call[32];
    read_of(proc, task, "stat", status, sizeof status);
    /* The name in brackets may hold anything, a bracket too. */
    const char *name_end = text_or(strrchr(status, ')'), "");
    const bool sleeps = text_after(name_end, ") S") != NULL;
    if (!sleeps && text_after(name_end, ") D") == NULL)
        return NULL;
    read_of(proc, task, "wchan", function, sizeof function);
    if (sleeps)
        return match(&ring, 1, function);
    read_of(proc, task, "syscall", call, sizeof call);
    const char *at = call;
    uint64_t number = 0;
    if (text_equal(call, "running") && strlen(function) <= 1)
        return NULL;
    /* A kernel thread shows call 0 with all its arguments 0. */
    if (scan_u64(&at, &number) && text_after(call, "0 0x0 0x0 0x0") == NULL)
        return waiting_words(function, (int64_t)number);
    const bool in_no_call = text_after(call, "-1 ") != NULL && text_after(call, "-1 0x0 ") == NULL;
    return waiting_words(function, in_no_call ? NO_CALL : UNKNOWN_CALL);
}
