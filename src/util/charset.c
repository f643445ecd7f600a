#include "util/charset.h"

#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>

#include "util/bundle.h"
#include "util/text.h"

static bool asks_for_utf8(void)
{
    const char *name =
        text_or(getenv("LC_ALL"), text_or(getenv("LC_CTYPE"), text_or(getenv("LANG"), "")));
    return strcasestr(name, "UTF-8") != NULL || strcasestr(name, "utf8") != NULL;
}

static bool use_plain_utf8(void)
{
    return setlocale(LC_CTYPE, "C.UTF-8") != NULL;
}

/* The C library remembers a name that it has not found, so the bundle's locale has its own. */
static bool use_bundled_utf8(void)
{
    return setlocale(LC_CTYPE, "bundled.UTF-8") != NULL;
}

static void choose_locale(void)
{
    if (setlocale(LC_CTYPE, "") != NULL || !asks_for_utf8())
        return;
    /* ssh passes on the name of a locale that the server may lack. */
    if (!use_plain_utf8())
        (void)bundle_try("LOCPATH", "locale", use_bundled_utf8);
}

bool charset_use(void)
{
    static bool is_chosen;
    if (!is_chosen)
        choose_locale();
    is_chosen = true;
    return text_equal(nl_langinfo(CODESET), "UTF-8");
}
