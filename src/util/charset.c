#include "util/charset.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

#include "util/bundle.h"
#include "util/text.h"

/* ssh passes on the name of a locale that the server may lack, and all that dmon needs of it is the
 * encoding. */
static bool set_locale(void)
{
    const char *name =
        text_or(getenv("LC_ALL"), text_or(getenv("LC_CTYPE"), text_or(getenv("LANG"), "")));
    const bool is_utf8 = strcasestr(name, "UTF-8") != NULL || strcasestr(name, "utf8") != NULL;
    return setlocale(LC_CTYPE, is_utf8 ? "C.UTF-8" : "") != NULL;
}

bool charset_use(void)
{
    static bool is_set;
    if (!is_set)
        (void)bundle_call("LOCPATH", "locale", set_locale); /* else it stays ASCII */
    is_set = true;
    return text_equal(nl_langinfo(CODESET), "UTF-8");
}

static iconv_t opened;

static bool open_utf16(void)
{
    opened = iconv_open("UTF-8", "UTF-16");
    return (intptr_t)opened != -1;
}

iconv_t charset_open_utf16(void)
{
    return bundle_call("GCONV_PATH", "gconv", open_utf16) ? opened : NULL;
}
