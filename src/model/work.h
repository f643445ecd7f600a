/* Why a request was made. The tracing programs include this too. */
#pragma once

enum work {
    WORK_OWN,       /* its owner asked for it, with read-ahead, its own syncs and their flushes */
    WORK_WRITEBACK, /* of a file that its owner made dirty */
    WORK_JOURNAL,   /* of its owner's changes */
    WORK_METADATA,  /* read by its owner, or written for its owner's changes */
    WORK_DISCARD,   /* asked for by its owner, or of what its owner freed */
    WORK_SWAP,      /* read for its owner; what is written has none */
    WORK_KERNEL,    /* a kernel thread's, such as a resync, or what dm-crypt and RAID 5 pass on */
    WORK_UNKNOWN
};
