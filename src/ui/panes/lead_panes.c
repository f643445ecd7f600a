#include "ui/panes/lead_panes.h"

#include "model/tables/active_files.h"
#include "model/tables/procs.h"
#include "ui/panes/wait_graph.h"
#include "ui/state/waiting.h"
#include "util/text.h"

enum { SPEED_WIDTH = 11, WAIT_WIDTH = 11, KIND_WIDTH = 9, PID_WIDTH = 8 };
enum { WIDTH_FOR_BOTH_SPEEDS = 56, WIDTH_FOR_NOTES = 90, NOTE_WIDTH = 26 };

static void put_speed(struct area place, char letter, double kib_s, bool chosen)
{
    char text[64];
    if (!(kib_s > 0))
        return;
    text_format(text, sizeof text, " %c %5s/s", letter, say_size(kib_s * 1024).text);
    put_right(&place, style_if_chosen(letter == 'r' ? STYLE_READ : STYLE_WRITE, chosen), text);
}

static void put_speeds(struct area *line, const struct lead *lead, bool has_room, bool chosen)
{
    const bool reads_more = or_zero(lead->read_kib_s) >= or_zero(lead->write_kib_s);
    if (has_room || !reads_more)
        put_speed(cut_right(line, SPEED_WIDTH), 'w', lead->write_kib_s, chosen);
    if (has_room || reads_more)
        put_speed(cut_right(line, SPEED_WIDTH), 'r', lead->read_kib_s, chosen);
}

/* The program's bar of the Waits view, in small. False if it has not waited for storage. */
static bool put_waits(struct area *line, const struct lead *lead, const struct waiting *waiting)
{
    const bool has_program = waiting != NULL && lead->kind == SUBJECT_PROCESS;
    const struct program_account *account =
        has_program ? accounts_find(&waiting->accounts, lead->name) : NULL;
    if (account == NULL ||
        account_storage_s(account) + account->blocked_s < 0.01 * waiting->seconds)
        return false;
    double threads[WAIT_CLASSES];
    struct area bar =
        cut_right(line, line->width >= WIDTH_FOR_BOTH_SPEEDS ? WAIT_WIDTH + 2 : WAIT_WIDTH);
    waiting_threads(waiting, account, threads);
    cut_left(&bar, 1);
    stack_draw_bar(
        bar, wait_stack(), threads,
        max_known(1, (account_working_s(account) + account->blocked_s) / waiting->seconds), false);
    return true;
}

static void put_state(struct area *line, const struct lead *lead, const struct waiting *waiting,
                      bool chosen)
{
    char waits[32] = "";
    if (lead->wait_pct >= 1)
        text_format(waits, sizeof waits, "waits %.0f%%", lead->wait_pct);
    const bool has_notes = line->width >= WIDTH_FOR_NOTES;
    const bool has_speeds = known(lead->read_kib_s) || known(lead->write_kib_s);
    const bool has_room = line->width >= WIDTH_FOR_BOTH_SPEEDS;
    struct area note = cut_right(line, has_notes ? NOTE_WIDTH : 0);
    cut_left(&note, 2);
    put_cut(&note, style_if_chosen(STYLE_DIM, chosen), lead->note);
    /* A narrow pane has the bar in place of the words. A file that is not traced has only its note.
     */
    const bool has_words = !put_waits(line, lead, waiting) || has_room;
    const int words_width = has_speeds ? WAIT_WIDTH : shown_width(lead->note) + 1;
    struct area state = cut_right(line, has_words ? words_width : 0);
    if (waits[0] != '\0')
        put_right(&state, style_if_chosen(lead->wait_pct >= 50 ? STYLE_WARM : STYLE_DIM, chosen),
                  waits);
    else if (!has_notes && shown_width(lead->note) < state.width)
        put_right(&state, style_if_chosen(STYLE_DIM, chosen), lead->note);
    if (has_speeds)
        put_speeds(line, lead, has_room, chosen);
}

static void put_lead(struct area line, const struct lead *lead, const struct waiting *waiting,
                     bool chosen)
{
    const bool is_quiet = lead->read_kib_s == 0 && lead->write_kib_s == 0 && !(lead->wait_pct > 0);
    const enum style style = style_if_chosen(is_quiet ? STYLE_DIM : STYLE_PLAIN, chosen);
    cut_right(&line, 1);
    put_state(&line, lead, waiting, chosen);
    cut_left(&line, 1);
    if (lead->is_unsure)
        put_text(&line, style_if_chosen(STYLE_DIM, chosen), "maybe ");
    if (lead->count > 1)
        put_format(&line, style, "%s (%.0f)", lead->name, lead->count);
    else if (lead->title == NULL)
        put_path(&line, style, lead->name);
    else if (lead->title[0] == '/' && strstr(lead->title, lead->name) != NULL)
        put_cut(&line, style, strstr(lead->title, lead->name)); /* without its directory */
    else
        put_cut(&line, style, lead->title);
}

static const char *why_empty(const struct shown *shown, const struct table_state *state,
                             const char *otherwise)
{
    if (state->trouble[0] != '\0')
        return state->trouble;
    if (!state->collected)
        return shown_is_past(shown) ? "None were kept of this moment." : "";
    return state->partial ? "None of yours; root sees them all." : otherwise;
}

static void put_caveat(struct area line, const struct table_state *state, const char *otherwise)
{
    cut_right(&line, 1);
    if (state->stale_s > 0)
        put_right(&line, STYLE_ALARM, " stale ");
    else if (state->partial)
        put_right(&line, STYLE_DIM, " root sees all ");
    else
        put_right(&line, STYLE_DIM, otherwise);
}

static void draw_pane(const struct shown *shown, const struct leads *leads, struct area area,
                      enum subject_kind kind)
{
    const bool of_files = kind == SUBJECT_FILE;
    const struct table_state *state =
        &frame_table(&shown->frame, of_files ? &active_file_schema : &process_schema)->state;
    const bool could_trace = of_files && !frame_is_traced(&shown->frame) && !shown_is_replay(shown);
    struct box box = draw_box(area, of_files ? "files" : "processes");
    struct waiting waiting = {.seconds = 0};
    if (!of_files)
        waiting = waiting_read(shown);
    int count = 0;
    for (size_t i = 0; i < leads->count; i++)
        if (leads->at[i].kind == kind) {
            put_lead(cut_top(&box.inside, 1), &leads->at[i], &waiting, false);
            count++;
        }
    accounts_free(&waiting.accounts);
    if (count == 0)
        draw_paragraph(&box.inside, STYLE_DIM,
                       why_empty(shown, state, "None seen in this interval."));
    put_caveat(box.top, state, could_trace ? " t: their rates " : "");
}

void lead_panes_draw(const struct shown *shown, struct area area, const struct disk_row *row)
{
    if (area.height < 3)
        return;
    struct leads *leads =
        &(struct leads){.selection = &shown->choices->selection, .by_program = true};
    leads_of_device(leads, &shown->frame, row);
    draw_pane(shown, leads, cut_left(&area, area.width / 2), SUBJECT_PROCESS);
    draw_pane(shown, leads, area, SUBJECT_FILE);
}

static void spell_key(const struct lead *lead, char *key, size_t size)
{
    text_format(key, size, "%d %.0f %s", (int)lead->kind, or_zero(lead->pid), lead->name);
}

/* Until a key moves it, the cursor stays on the first lead. */
static void gather(struct leads *leads, struct place *place, const struct shown *shown)
{
    struct cursor *cursor = &place->lead;
    char key[sizeof cursor->key];
    leads_of(leads, &shown->frame, &place->opened);
    cursor->count = leads->count;
    cursor->index = MIN(cursor->index, MAX(cursor->count, 1) - 1);
    for (size_t i = 0; i < leads->count; i++) {
        spell_key(&leads->at[i], key, sizeof key);
        if (text_equal(key, cursor->key))
            cursor->index = i;
    }
}

void lead_list_draw(struct place *place, const struct shown *shown, struct area area,
                    const char *title)
{
    static const char *const kinds[] = {[SUBJECT_DEVICE] = "device",
                                        [SUBJECT_PROCESS] = "process",
                                        [SUBJECT_FILE] = "file",
                                        [SUBJECT_CGROUP] = "cgroup"};
    const struct table_state *state = &frame_table(&shown->frame, &process_schema)->state;
    struct cursor *cursor = &place->lead;
    struct box box = draw_box(area, title);
    struct leads *leads = &(struct leads){.selection = &shown->choices->selection};
    gather(leads, place, shown);
    put_caveat(box.top, state, "");
    const size_t end = cursor_fit(cursor, box.inside, true);
    if (leads->count == 0)
        draw_paragraph(&box.inside, STYLE_DIM,
                       why_empty(shown, state, "None seen in this interval."));
    if (end < cursor->count)
        put_format(&box.bottom, STYLE_DIM, " %zu more below ", cursor->count - end);
    for (size_t i = cursor->top; i < end; i++) {
        const struct lead *lead = &leads->at[i];
        const bool chosen = i == cursor->index;
        struct area line = cut_top(&box.inside, 1);
        struct area whole = line;
        put_spaces(&whole, style_if_chosen(STYLE_PLAIN, chosen), whole.width);
        put_format(&line, style_if_chosen(STYLE_DIM, chosen), " %-*s", KIND_WIDTH - 2,
                   kinds[lead->kind]);
        put_format(&line, style_if_chosen(STYLE_PLAIN, chosen), "%*s", PID_WIDTH,
                   known(lead->pid) ? say_id(lead->pid).text : "");
        put_lead(line, lead, NULL, chosen);
    }
}

bool lead_list_take(struct places *places, const struct shown *shown, struct input_event input)
{
    struct cursor *cursor = &places->now.lead;
    struct leads *leads = &(struct leads){.selection = &shown->choices->selection};
    gather(leads, &places->now, shown);
    const size_t before = cursor->index;
    if (leads->count == 0)
        return input.action == ACTION_ENTER && places_go_back(places);
    if (input.action != ACTION_ENTER && !cursor_move(cursor, input))
        return false;
    const struct lead *lead = &leads->at[cursor->index];
    const bool has_moved = cursor->index != before;
    spell_key(lead, cursor->key, sizeof cursor->key);
    if (input.action == ACTION_ENTER)
        places_open(places, lead->kind, lead->name, lead->pid);
    return has_moved || input.action == ACTION_ENTER;
}
