/* The kinds of cause. */
#pragma once

#include <stdint.h>

// clang-format off
/* What is broken. Each has a file in faults/, and comes before those that it can explain. */
#define EACH_FAULT(DO) \
    DO(throttled) DO(full) DO(blocked) DO(errors) DO(rebuilding) DO(degraded) DO(stall) \
    DO(amplification) DO(slow_member)

/* blame.c gives each wait one of these. Trouble, like a fault, is wrong whenever it happens. */
#define EACH_TROUBLE(DO) \
    DO(discards) DO(swapping) DO(thrashing) DO(flush_bound) DO(tail) DO(slowdown) DO(writeback)

/* A limit holds back a load on storage that works as it should. */
#define EACH_LIMIT(DO) \
    DO(contention) DO(metadata) DO(cache_misses) DO(saturated) DO(serial) DO(busy)

#define EACH_KIND(DO) EACH_FAULT(DO) EACH_TROUBLE(DO) EACH_LIMIT(DO) DO(healthy) DO(not_storage)
// clang-format on

#define KIND_NAME(name) KIND_##name,
enum kind { EACH_KIND(KIND_NAME) KINDS };

#define FIRST_MEASURED KIND_discards
#define FIRST_LIMIT KIND_contention

/* For sets of kinds. */
#define KIND_BIT(kind) (UINT32_C(1) << (kind))
#define KIND(name) KIND_BIT(KIND_##name)
#define ANY_LIMIT (KIND_BIT(KINDS) - KIND_BIT(FIRST_LIMIT))
/* What follows from anything that makes requests slow. */
#define SLOWNESS (KIND(tail) | KIND(slowdown) | KIND(flush_bound) | ANY_LIMIT)
