/* Says in words what blame.c has measured over an episode, and what would help. */
#pragma once

#include "why/episode.h"

void words_describe(enum kind kind, const struct subject *subject, struct draft *draft);
/* "210 ops/s and 26 MB/s". */
struct program_name words_for_throughput(const struct load *load);
