#include "util/bundle.h"

#include <fcntl.h>
#include <limits.h>
#include <nss.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "util/io.h"
#include "util/memory.h"
#include "util/text.h"

/* The bundle's script starts lib/dmon, which is the dynamic loader. The kernel has then loaded no
 * interpreter, so an installed dmon knows without a look at any disk that it is no bundle. */
static bool find_in_bundle(const char *directory, char path[PATH_MAX])
{
    if (getauxval(AT_BASE) != 0 || !io_read_link(AT_FDCWD, "/proc/self/exe", path, PATH_MAX))
        return false;
    char *name = strrchr(path, '/');
    if (name == NULL || !text_equal(name, "/dmon"))
        return false;
    *name = '\0';
    text_append(path, PATH_MAX, "/../share/%s", directory);
    return true;
}

void bundle_begin(void)
{
    char path[PATH_MAX];
    if (find_in_bundle("", path))
        (void)__nss_configure_lookup("passwd", "files"); /* else the host's choice stands */
}

bool bundle_try(const char *variable, const char *directory, bool (*attempt)(void))
{
    char path[PATH_MAX];
    if (!find_in_bundle(directory, path))
        return false;
    const char *given = getenv(variable);
    char *saved = given != NULL ? memory_copy_text(given) : NULL;
    const bool succeeded = setenv(variable, path, 1) == 0 && attempt();
    const int restored = saved != NULL ? setenv(variable, saved, 1) : unsetenv(variable);
    free(saved);
    return succeeded && restored == 0;
}

bool bundle_call(const char *variable, const char *directory, bool (*call)(void))
{
    char path[PATH_MAX];
    return find_in_bundle(directory, path) ? bundle_try(variable, directory, call) : call();
}
