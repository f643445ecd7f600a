/* The Waits view: the graph, a bar for each program, and on Enter that program's account. */
#include "ui/panes/account_pane.h"
#include "ui/panes/wait_graph.h"
#include "ui/screens/desk.h"
#include "ui/state/waiting.h"
#include "util/text.h"

enum {
    MOST_PROGRAMS = 128,
    NAME_WIDTH = 20,
    THREADS_WIDTH = 8,
    CLASS_WIDTH = 13,
    HOLDER_WIDTH = 24
};
/* A program with fewer threads at work than this would show as 0. */
#define LEAST_THREADS 0.005

struct programs {
    struct waiting waiting;
    const struct program_account *at[MOST_PROGRAMS];
    size_t count;
};

static double held_threads(const struct waiting *waiting, const struct program_account *account)
{
    return (account_storage_s(account) + account->blocked_s) / waiting->seconds;
}

static double working_threads(const struct waiting *waiting, const struct program_account *account)
{
    return (account_working_s(account) + account->blocked_s) / waiting->seconds;
}

/* The cursor follows its program; until a key moves it, it stays on the first. */
static void gather(struct programs *programs, const struct shown *shown, struct cursor *cursor)
{
    programs->waiting = waiting_read(shown);
    const size_t ranked = accounts_rank(&programs->waiting.accounts, programs->at, MOST_PROGRAMS);
    programs->count = 0;
    for (size_t i = 0; i < ranked; i++)
        if (working_threads(&programs->waiting, programs->at[i]) >= LEAST_THREADS)
            programs->at[programs->count++] = programs->at[i];
    cursor->count = programs->count;
    cursor->index = MIN(cursor->index, MAX(cursor->count, 1) - 1);
    for (size_t i = 0; i < programs->count; i++)
        if (text_equal(programs->at[i]->program, cursor->key))
            cursor->index = i;
}

/* The heading and each row are cut alike. */
struct cells {
    struct area name, threads, bar, kind, holder, file;
};

static struct cells cut_cells(struct area line, int holder_width)
{
    struct cells cells;
    const int bar_width = line.width < 100 ? line.width / 5 : line.width / 3;
    cut_left(&line, 1);
    cut_right(&line, 1);
    cells.name = cut_left(&line, line.width < 100 ? NAME_WIDTH - 4 : NAME_WIDTH);
    cells.threads = cut_left(&line, THREADS_WIDTH);
    cut_left(&line, 1);
    cells.bar = cut_left(&line, bar_width);
    cut_left(&line, 1);
    cells.kind = cut_left(&line, line.width < 60 ? CLASS_WIDTH - 2 : CLASS_WIDTH + 1);
    cells.holder =
        cut_left(&line, holder_width > 0 ? MIN(holder_width + 1, line.width * 2 / 3) : 0);
    cells.file = line;
    return cells;
}

static void draw_heading(struct cells cells)
{
    put_text(&cells.name, STYLE_BOLD, "Program");
    put_right(&cells.threads, STYLE_BOLD, "Waiting");
    put_text(&cells.bar, STYLE_BOLD, "Its time");
    put_text(&cells.kind, STYLE_BOLD, "Mostly");
    put_text(&cells.holder, STYLE_BOLD, "Waits for");
    put_text(&cells.file, STYLE_BOLD, "File");
}

/* The holder of its longest wait that has one. */
static const char *holder_of(const struct program_account *account)
{
    const struct wait_total *longest = NULL;
    for (size_t i = 0; i < account->wait_count; i++) {
        const struct wait_total *wait = &account->waits[i];
        if (wait->waits_for[0] != '\0' && (longest == NULL || wait->seconds > longest->seconds))
            longest = wait;
    }
    return longest != NULL ? longest->waits_for : "";
}

static void draw_program(struct cells cells, const struct waiting *waiting,
                         const struct program_account *account, double full, bool chosen)
{
    const double held = held_threads(waiting, account);
    const enum style style =
        style_if_chosen(held >= LEAST_THREADS ? STYLE_PLAIN : STYLE_DIM, chosen);
    double threads[WAIT_CLASSES];
    char text[96];
    waiting_threads(waiting, account, threads);
    text_copy(text, sizeof text, account->program);
    if (account->pid_count > 1)
        text_append(text, sizeof text, " (%zu%s)", account->pid_count,
                    account->pid_count == ACCOUNT_PIDS ? "+" : "");
    put_cut(&cells.name, style, text);
    format_to_fit(text, held, 2, THREADS_WIDTH - 2, 1000);
    put_right(&cells.threads, style, text);
    stack_draw_bar(cells.bar, wait_stack(), threads, full, chosen);
    size_t largest = 0;
    for (size_t kind = 0; kind < WAIT_CLASSES; kind++)
        largest = threads[kind] > threads[largest] ? kind : largest;
    cut_right(&cells.kind, 1);
    cut_right(&cells.holder, 1);
    put_cut(&cells.kind, style_if_chosen(wait_stack().layers[largest].style, chosen),
            wait_class_words[largest]);
    put_cut(&cells.holder, style, holder_of(account));
    const struct wait_total *on_file = NULL;
    for (size_t i = 0; i < account->wait_count; i++) {
        const struct wait_total *wait = &account->waits[i];
        if (wait->file[0] != '\0' && (on_file == NULL || wait->seconds > on_file->seconds))
            on_file = wait;
    }
    put_path(&cells.file, style, on_file != NULL ? on_file->file : "");
}

static void draw_programs(struct area area, const struct programs *programs, struct cursor *cursor)
{
    const struct waiting *waiting = &programs->waiting;
    double full = 1;
    int holder_width = 0;
    for (size_t i = 0; i < programs->count; i++) {
        if (held_threads(waiting, programs->at[i]) >= LEAST_THREADS)
            full = max_known(full, working_threads(waiting, programs->at[i]));
        if (holder_of(programs->at[i])[0] != '\0')
            holder_width =
                CLAMP(shown_width(holder_of(programs->at[i])), MAX(holder_width, 9), HOLDER_WIDTH);
    }
    draw_heading(cut_cells(cut_top(&area, area.height > 1), holder_width));
    const size_t end = cursor_fit(cursor, area, true);
    for (size_t i = cursor->top; i < end; i++) {
        const struct area line = cut_top(&area, 1);
        struct area whole = line;
        put_spaces(&whole, style_if_chosen(STYLE_PLAIN, i == cursor->index), whole.width);
        draw_program(cut_cells(line, holder_width), waiting, programs->at[i], full,
                     i == cursor->index);
    }
    if (programs->count == 0 && waiting->seconds > 0)
        draw_line(&area, STYLE_DIM, "No program was seen to run or to wait for storage.");
}

static void draw_remark(const struct shown *shown, const struct waiting *waiting, struct area line)
{
    const struct table_state *state = &frame_table(&shown->frame, &wait_schema)->state;
    const struct phrase length = say_seconds(rounded(waiting->seconds));
    if (state->trouble[0] != '\0')
        draw_line(&line, STYLE_ALARM, "%s", state->trouble);
    else if (state->stale_s > 0)
        draw_line(&line, STYLE_ALARM, "These waits are stale: their reading has been stuck for %s.",
                  say_seconds(state->stale_s).text);
    else if (waiting->seconds == 0)
        draw_line(&line, STYLE_PLAIN,
                  shown_is_past(shown) ? "No waits were kept of this moment."
                                       : "The waits come with the next sample.");
    else if (waiting->is_exact)
        draw_line(&line, STYLE_DIM, "In threads, on average over the last %s.", length.text);
    else if (shown->data->is_privileged && !shown_is_past(shown))
        draw_line(&line, STYLE_DIM,
                  "Threads over the last %s, by one look a sample; t times each wait.",
                  length.text);
    else
        draw_line(&line, STYLE_DIM, "Threads over the last %s, by one look a sample.%s",
                  length.text, state->partial ? " Others' classes are unknown." : "");
}

static bool shows_rows(const struct desk *desk)
{
    return desk_table_choices(desk)->columns.count > 0;
}

static uint64_t draw(struct desk *desk, void *state, struct area area)
{
    static const struct hint of_list[] = {{ACTION_ENTER, "account"},
                                          {ACTION_WHY, "why"},
                                          {ACTION_ZOOM, "zoom"},
                                          {ACTION_EARLIER, "earlier"},
                                          {ACTION_TRACE, "trace"},
                                          {ACTION_FILTER, "filter"},
                                          {0}};
    static const struct hint of_account[] = {{ACTION_BACK, "back"},
                                             {ACTION_WHY, "why"},
                                             {ACTION_EARLIER, "earlier"},
                                             {ACTION_TRACE, "trace"},
                                             {0}};
    const struct shown *shown = &desk->shown;
    const struct subject_name *opened = &desk->places.now.opened;
    struct programs programs;
    gather(&programs, shown, state);
    draw_remark(shown, &programs.waiting, cut_bottom(&area, area.height > 3));
    desk->footer.hints = opened->kind == SUBJECT_PROGRAM ? of_account : of_list;
    if (area.height >= (opened->kind == SUBJECT_PROGRAM ? 30 : 10))
        wait_graph_draw(shown,
                        cut_top(&area, opened->kind == SUBJECT_PROGRAM ? area.height / 3
                                                                       : area.height * 11 / 20));
    /* The table's own columns are for those who choose them, with C or --columns. */
    desk_fill_table(desk, &shown->frame, NULL, "pid");
    desk_table(desk)->memory.shown = desk_table(desk)->listing.columns;
    if (opened->kind == SUBJECT_PROGRAM)
        account_pane_draw(shown, area, &programs.waiting, opened->name);
    else if (shows_rows(desk))
        desk_draw_table(desk, area, NULL);
    else
        draw_programs(area, &programs, state);
    accounts_free(&programs.waiting.accounts);
    return 0;
}

static bool take(struct desk *desk, void *state, struct input_event input)
{
    struct cursor *cursor = state;
    struct programs programs;
    if (desk->places.now.opened.kind == SUBJECT_PROGRAM)
        return desk_take_selection(desk, input);
    if (shows_rows(desk))
        return desk_take_table(desk, input);
    gather(&programs, &desk->shown, cursor);
    const bool taken =
        programs.count > 0 && (input.action == ACTION_ENTER || cursor_move(cursor, input));
    if (taken)
        text_copy(cursor->key, sizeof cursor->key, programs.at[cursor->index]->program);
    if (taken && input.action == ACTION_ENTER)
        places_open(&desk->places, SUBJECT_PROGRAM, cursor->key, UNKNOWN);
    accounts_free(&programs.waiting.accounts);
    return taken || desk_take_selection(desk, input);
}

static const struct key_help meanings[] = {
    {"Program", "All processes of that name, and how many they are"},
    {"Waiting", "How many of its threads waited for storage, on average"},
    {"Its time", "Its threads by class, without those that sleep for no storage"},
    {"Mostly", "The class with most of that time"},
    {"Waits for", "Who held the lock that it waited for longest"},
    {"File", "The file that it waited for longest"},
    {"c q", "Running on a CPU; waiting for one"},
    {"r w a", "A read; a write; asynchronous I/O"},
    {"s j m", "A sync; the journal; a directory, an inode or allocation"},
    {"p x", "A mapped file's page; a swapped one"},
    {"d i u", "Too much dirty data; a cgroup's limit; a full request queue"},
    {"L", "A lock, or another thread that itself waits for storage"},
    {"f n", "A frozen filesystem; a server on the network, or FUSE"},
    {"?", "Blocked, most likely on storage, but its class cannot be seen"},
    {0}};

const struct view_screen screen_waits = {sizeof(struct cursor), draw, .take = take,
                                         .meanings = meanings};
