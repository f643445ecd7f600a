#include "ui/panes/account_pane.h"

#include "ui/panes/wait_graph.h"
#include "ui/panes/why_pane.h"
#include "util/text.h"
#include "why/verdict.h"

enum { CLASS_WIDTH = 15, LONGEST_CHAIN = 4 };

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

/* Each holder's own longest wait, until one waits for nobody. */
static void draw_chain(struct area *area, const struct waiting *waiting,
                       const struct program_account *account)
{
    char name[sizeof account->waits[0].waits_for];
    text_copy(name, sizeof name, account->program);
    for (int link = 0; link < LONGEST_CHAIN && account != NULL; link++) {
        const struct wait_total *wait = account_longest_wait(account);
        for (size_t i = 0; link > 0 && wait != NULL && i < account->wait_count; i++) {
            /* The account is of all processes of that name, and the holder does not wait for
             * itself. */
            const struct wait_total *other = &account->waits[i];
            if (!text_equal(other->waits_for, name) &&
                (text_equal(wait->waits_for, name) || other->seconds > wait->seconds))
                wait = other;
        }
        if (wait == NULL || text_equal(wait->waits_for, name))
            return;
        struct area line = cut_top(area, 1);
        cut_right(&line, 1);
        put_format(&line, STYLE_PLAIN, " %*s%s waits for %s%s", 2 * link, "", name,
                   text_or(wait->waits_for, words_for_wait(wait->kind)),
                   wait->file[0] != '\0' ? ", at " : "");
        put_path(&line, STYLE_PLAIN, wait->file);
        char program[sizeof name];
        text_copy(name, sizeof name, wait->waits_for);
        const char *id = strrchr(name, '[');
        text_format(program, sizeof program, "%.*s", id != NULL ? (int)(id - name) : 0, name);
        account = accounts_find(&waiting->accounts, program);
    }
}

static void draw_help(struct area *area, const struct shown *shown, const char *program)
{
    struct inquiry inquiry;
    struct buf text = {0};
    why_inquire(shown, &inquiry, HISTORY_FRAMES);
    for (size_t i = 0; i < inquiry.cause_count; i++) {
        const struct finding *cause = inquiry.causes[i];
        char culprit[128];
        for (const char *at = text_or(cause->culprits, "");
             text_equal(cause->program, program) &&
             text_next_word(&at, '\n', culprit, sizeof culprit);)
            draw_line(area, STYLE_PLAIN, "On %s, %s is held up by %s.", cause->device, program,
                      culprit);
    }
    verdict_add_prediction(&inquiry, program, &text);
    draw_rule(area, "What would help");
    draw_paragraph(
        area, STYLE_BOLD,
        text_or(buf_text(&text), "No change of storage is known to make it much faster."));
    buf_free(&text);
    inquiry_free(&inquiry);
}

void account_pane_draw(const struct shown *shown, struct area area, const struct waiting *waiting,
                       const char *program)
{
    const struct program_account *account = accounts_find(&waiting->accounts, program);
    draw_rule(&area, "Where the time of %s went, summed over its threads", program);
    if (account == NULL) {
        draw_line(&area, STYLE_PLAIN,
                  "It was not seen to run or to wait for storage at this moment.");
        return;
    }
    draw_classes(&area, waiting, account);
    if (account_longest_wait(account) != NULL)
        draw_rule(&area, "Who waits for whom");
    draw_chain(&area, waiting, account);
    draw_help(&area, shown, program);
}
