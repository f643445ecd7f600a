#include "views/views.h"

#include "util/text.h"

#define DECLARE(name) extern const struct view view_##name;
#define POINT_AT(name) &view_##name,
#define NAME(name) #name,
EACH_VIEW(DECLARE)
const struct view *const views[] = {EACH_VIEW(POINT_AT)};
const char *const view_names[] = {EACH_VIEW(NAME) NULL};
const size_t view_count = COUNT_OF(views);
_Static_assert(COUNT_OF(views) <= MOST_VIEWS, "each view has a digit as its key");

size_t view_named(const char *name)
{
    for (size_t i = 0; i < view_count; i++)
        if (text_equal(view_names[i], name))
            return i;
    return 0;
}
