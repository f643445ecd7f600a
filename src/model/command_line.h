/* Command lines can hold passwords, in forms that nobody can list. So what is stored or explained
 * keeps only what is known to be harmless:
 *
 *   mysqldump -uroot -psecret shop            mysqldump -u -p ...
 *   sh -e /usr/local/bin/backup.sh secret     sh -e /usr/local/bin/backup.sh ...
 *   postgres: ann shop [local] ALTER ROLE     postgres: ann shop ...
 *
 * The three dots say that something was left out. */
#pragma once

#include "model/frame.h"

enum command_lines { COMMAND_LINES_HARMLESS, COMMAND_LINES_WHOLE, COMMAND_LINES_NONE };

/* Adds what is harmless of the line. Doing it twice changes nothing. */
void command_line_add_harmless(struct buf *out, const char *text);
/* Of every process and thread in the frame, and of their parents. */
void frame_limit_command_lines(struct frame *frame, enum command_lines kept);
