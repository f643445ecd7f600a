/* The deleted files that still hold space on a filesystem, because they are open. du sees none. */
#pragma once

#include "collect/health/source.h"

/* Fills the answer's `deleted_files`, if they hold at least `least_bytes`. It looks at every
 * descriptor of the machine, and opens no file. */
void deleted_files_find(const struct sysroot *root, const struct subject_row *subject,
                        double least_bytes, struct condition_row *answer);
