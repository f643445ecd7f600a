/* Where the user is, where Enter leads, and the way back. */
#pragma once

#include "ui/state/leads.h"
#include "ui/widgets/cursor.h"

enum { KEPT_PLACES = 16 };

/* A view, and what Enter has opened in it. */
struct place {
    size_t view;
    struct subject_name opened;
    struct cursor lead;
    bool has_paused; /* going there did, so going back plays on */
};

/* What covers the view. */
enum over { OVER_NOTHING, OVER_HELP, OVER_WHY, OVER_COLUMNS };

struct places {
    struct place now, trail[KEPT_PLACES];
    size_t trail_length;
    enum over over;
};

/* Forgets the way back. */
void places_show_view(struct places *places, size_t view);
/* Esc comes back from each of these. */
void places_visit(struct places *places, size_t view);
void places_open(struct places *places, enum subject_kind kind, const char *name, double pid);
/* False if there is no way back. */
bool places_go_back(struct places *places);
