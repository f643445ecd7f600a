#include "ui/panes/account_pane.h"

#include "ui/panes/wait_graph.h"
#include "util/text.h"

enum { CLASS_WIDTH = 15, FIGURES_WIDTH = 15 };

static void draw_class(struct area line, const struct program_account *account,
                       enum wait_class kind, double seconds)
{
    const double share = seconds / (account_working_s(account) + account->blocked_s);
    const struct wait_total *longest = NULL;
    for (size_t i = 0; i < account->wait_count; i++)
        if (account->waits[i].kind == kind &&
            (longest == NULL || account->waits[i].seconds > longest->seconds))
            longest = &account->waits[i];
    put_format(&line, wait_stack().layers[kind].style, " %-*s", CLASS_WIDTH - 1,
               wait_class_words[kind]);
    put_format(&line, STYLE_PLAIN, "%3.0f%% %8s  ", 100 * share, say_seconds(seconds).text);
    double alone[WAIT_CLASSES] = {0};
    alone[kind] = share;
    stack_draw_bar(cut_left(&line, line.width / 4), wait_stack(), alone, 1, false);
    cut_left(&line, 1);
    cut_right(&line, 1);
    if (longest != NULL && longest->waits_for[0] != '\0')
        put_format(&line, STYLE_PLAIN, "for %s ", longest->waits_for);
    put_path(&line, STYLE_PLAIN, longest != NULL ? longest->file : "");
}

/* The largest first, down to half a per cent. */
static void draw_classes(struct area *area, const struct waiting *waiting,
                         const struct program_account *account)
{
    const double least =
        0.005 * (account_working_s(account) + account->blocked_s) / waiting->seconds;
    double threads[WAIT_CLASSES];
    waiting_threads(waiting, account, threads);
    for (int room = area->height / 2; room > 0; room--) {
        enum wait_class largest = 0;
        for (enum wait_class kind = 0; kind < WAIT_CLASSES; kind++)
            largest = threads[kind] > threads[largest] ? kind : largest;
        if (!(threads[largest] > least))
            return;
        draw_class(cut_top(area, 1), account, largest, threads[largest] * waiting->seconds);
        threads[largest] = 0;
    }
}

void account_pane_draw(const struct shown *shown, struct area area, const struct waiting *waiting,
                       const char *program)
{
    (void)shown;
    const struct program_account *account = accounts_find(&waiting->accounts, program);
    draw_rule(&area, "Where the time of %s went, summed over its threads", program);
    if (account == NULL) {
        draw_line(&area, STYLE_PLAIN,
                  "It was not seen to run or to wait for storage at this moment.");
        return;
    }
    draw_classes(&area, waiting, account);
}
