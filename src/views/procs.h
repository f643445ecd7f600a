/* The processes that move data or wait for it. */
#pragma once

#include "views/view.h"

#define PROCESS_RATES "app_read_kib_s,app_write_kib_s,read_kib_s,write_kib_s,"
#define TRACED_PROCESS_RATES "writeback_kib_s,ops_s,op_ms,syncs_s,"

extern const struct view view_procs;

/* The keys of the columns that say who a row is, each with its comma. */
const char *process_name_columns(const struct view_filter *filter);
