/* Puts the sources' answers into the rows of the disks, in the loop. */
#pragma once

#include "collect/collector.h"

void condition_join(void **memory, const struct collect_request *request, struct frame *frame);
void condition_join_forget(void *memory);
