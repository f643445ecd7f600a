/* The terminal. curses draws into a file in memory, and what it wrote is passed on only as fast as
 * the terminal takes it, so a stalled ssh link stops neither sampling nor the log. There is one
 * terminal, and it is restored on every exit, a crash included. */
#pragma once

#include "util/error.h"

bool terminal_open(struct error *error);
int terminal_input_fd(void);
/* To poll for POLLOUT; -1 while nothing waits to be written. */
int terminal_backlog_fd(void);
/* Sends what has been drawn, as far as it goes at once. False if the terminal is gone. */
bool terminal_send(void);
void terminal_resize(void);
/* Gives the terminal back to the shell, and takes it again. */
void terminal_leave(void);
void terminal_return(void);
void terminal_close(void);
