/* Where Enter leads, and the way back. */
#include "ui/view.h"
#include "util/text.h"

void places_show_view(struct ui *ui, size_t view)
{
    ui->place = (struct place){.view = view};
    ui->trail_length = 0;
    ui->over = OVER_NOTHING;
}

void places_visit(struct ui *ui, size_t view)
{
    if (ui->trail_length == KEPT_PLACES) /* where the way began is worth most */
        memmove(&ui->trail[1], &ui->trail[2], (--ui->trail_length - 1) * sizeof *ui->trail);
    ui->trail[ui->trail_length++] = ui->place;
    ui->place = (struct place){.view = view};
}

void places_open(struct ui *ui, enum subject_kind kind, const char *name, double pid)
{
    static const char *const view_of[] = {[SUBJECT_DEVICE] = "disks",
                                          [SUBJECT_PROCESS] = "procs",
                                          [SUBJECT_FILE] = "files",
                                          [SUBJECT_CGROUP] = "procs"};
    struct subject_name *opened = &ui->place.opened;
    places_visit(ui, view_named(view_of[kind]));
    opened->kind = kind;
    opened->pid = (int32_t)min_known(or_zero(pid), INT32_MAX);
    text_copy(opened->name, sizeof opened->name, name);
}

bool places_go_back(struct ui *ui)
{
    if (ui->trail_length == 0)
        return false;
    if (ui->place.has_paused)
        moment_play_on(ui);
    ui->place = ui->trail[--ui->trail_length];
    return true;
}
