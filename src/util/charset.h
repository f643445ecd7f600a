/* The characters that the user's terminal takes. */
#pragma once

#include "util/base.h"

/* Takes them from the environment's locale. True if they are Unicode; else ASCII will do. */
bool charset_use(void);
