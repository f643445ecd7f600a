#include "ui/state/places.h"

#include "util/text.h"
#include "views/views.h"

void places_show_view(struct places *places, size_t view)
{
    places->now = (struct place){.view = view};
    places->trail_length = 0;
    places->over = OVER_NOTHING;
}

void places_visit(struct places *places, size_t view)
{
    if (places->trail_length == KEPT_PLACES) /* where the way began is worth most */
        memmove(&places->trail[1], &places->trail[2],
                (--places->trail_length - 1) * sizeof *places->trail);
    places->trail[places->trail_length++] = places->now;
    places->now = (struct place){.view = view};
}

void places_open(struct places *places, enum subject_kind kind, const char *name, double pid)
{
    static const char *const view_of[] = {[SUBJECT_DEVICE] = "disks",
                                          [SUBJECT_PROCESS] = "procs",
                                          [SUBJECT_FILE] = "files",
                                          [SUBJECT_CGROUP] = "procs",
                                          [SUBJECT_PROGRAM] = "waits"};
    struct subject_name *opened = &places->now.opened;
    places_visit(places, view_named(view_of[kind]));
    opened->kind = kind;
    opened->pid = (int32_t)min_known(or_zero(pid), INT32_MAX);
    text_copy(opened->name, sizeof opened->name, name);
}

bool places_go_back(struct places *places)
{
    if (places->trail_length == 0)
        return false;
    places->now = places->trail[--places->trail_length];
    return true;
}
