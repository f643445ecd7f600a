/* The last line: a question, whose earlier answers Up and Down recall, or a message. */
#pragma once

#include "ui/widgets/line_editor.h"

typedef void prompt_answer(void *context, const char *text);
enum { KEPT_ANSWERS = 32 };

/* A zeroed one is ready. */
struct prompt {
    const char *question; /* NULL if none is open */
    struct line_editor editor;
    char fallback[PATH_MAX];
    bool ends_pasted; /* so blanks at its ends are what the copy took along */
    prompt_answer *accept;
    void *context;
    struct {
        const char *question;
        char *text;
    } answers[KEPT_ANSWERS]; /* the latest first */
    int recalled;            /* or -1 */
    char message[1024];
};

/* An empty answer takes the fallback. */
void prompt_ask(struct prompt *prompt, const char *question, const char *fallback,
                prompt_answer *accept, void *context);
void prompt_say(struct prompt *prompt, const char *pattern, ...) PRINTF_LIKE(2, 3);
void prompt_take(struct prompt *prompt, struct input_event input);
void prompt_draw(const struct prompt *prompt, struct area line);
void prompt_free(struct prompt *prompt);
