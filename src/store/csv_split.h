/* From a line of CSV to its cells. */
#pragma once

#include "model/column.h"

/* Splits one line in place. Returns the number of cells, or more than MAX_COLUMNS. */
size_t csv_split(char *line, char separator, char *cells[MAX_COLUMNS], bool *open_quote);
