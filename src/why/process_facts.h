/* What `why` asks of a row of the table `procs`. */
#pragma once

#include "model/tables/procs.h"

/* NULL if the frame has no row for it. */
const struct process_row *process_find(const struct frame *frame, double pid);
bool process_is_kernel(const struct process_row *process);
/* Its own writes that ended, as far as that is known. */
double process_written_kib_s(const struct process_row *process);
/* The share of the interval for which storage held it. */
double process_waiting_share(const struct process_row *process);
/* Its command, and the role that a server's helper has given itself. */
void process_name_with_role(const struct process_row *process, char *name, size_t size);
