/* The characters that the user's terminal takes, and those of a file from Windows. */
#pragma once

#include <iconv.h>

#include "util/base.h"

/* Takes them from the environment's locale. True if they are Unicode; else ASCII will do. */
bool charset_use(void);
/* A converter to UTF-8 from UTF-16 with its byte order mark; or NULL, and errno says why. */
iconv_t charset_open_utf16(void);
