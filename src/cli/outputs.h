/* Refuses a command line on which writing one file would destroy another, however they are spelled.
 */
#pragma once

#include "cli/option_table.h"

/* `inputs` are the files that the command reads; "-" is stdin, and NULL is left out. */
bool outputs_check(const struct options *options, const char *const *inputs, size_t input_count,
                   struct error *error);
