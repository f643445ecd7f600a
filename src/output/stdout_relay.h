/* Where stdout or stderr is a file, a write can hang with its disk, and no flag prevents that. A
 * worker then takes over the file, and the descriptor becomes a socket that never blocks. */
#pragma once

#include "util/error.h"

/* False, with the error for a failed write to stdout; a silent one if its reader has gone. */
bool stdout_failed(int reason, struct error *error);
/* Without a worker the descriptor stays as it was. Stderr shares stdout's if they are one file. */
void relay_begin(void);
/* Waits until stdout's file has everything; once a signal has come, only for a moment. Until
 * relay_end, stderr still works. */
bool relay_finish_stdout(struct error *error);
/* After dmon's last word. False if stdout, sharing a file with stderr, was not written whole. */
bool relay_end(void);
