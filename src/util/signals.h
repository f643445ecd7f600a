/* Signals as events of the loop. Handlers are used, not ignoring or blocking, since exec resets a
 * handler: the command of `dmon run` thus gets the signals as dmon got them. */
#pragma once

#include <signal.h>

#include "util/error.h"

/* A closed pipe and a file-size limit then give errors, not a silent death. */
bool signals_survive_output_errors(struct error *error);
/* Catches those that end dmon, unless they were ignored at the start, as under nohup. */
bool signals_catch_endings(struct error *error);
bool signals_catch(int signal_number, struct error *error);
/* Readable when one has come; -1 if none is caught. */
int signals_fd(void);
void signals_drain(void);
/* True once for each arrival. */
bool signals_take(int signal_number);
/* Whether its last arrival came from a process, and not from the terminal. */
bool signals_was_sent(int signal_number);
/* True once one of those that end dmon has come. */
bool signals_ending(void);
