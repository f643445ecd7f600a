#include "ui/widgets/prompt.h"

#include <stdlib.h>

#include "util/memory.h"
#include "util/text.h"

void prompt_ask(struct prompt *prompt, const char *question, const char *fallback,
                prompt_answer *accept, void *context)
{
    prompt->question = question;
    prompt->accept = accept;
    prompt->context = context;
    prompt->recalled = -1;
    prompt->ends_pasted = false;
    line_editor_set(&prompt->editor, "");
    text_copy(prompt->fallback, sizeof prompt->fallback, fallback);
}

void prompt_say(struct prompt *prompt, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(prompt->message, sizeof prompt->message, pattern, arguments);
    va_end(arguments);
}

static void recall(struct prompt *prompt, int direction)
{
    int at = prompt->recalled + direction;
    while (at >= 0 && at < KEPT_ANSWERS && prompt->answers[at].question != prompt->question)
        at += direction;
    if (at == KEPT_ANSWERS || at < -1)
        return;
    prompt->recalled = at;
    line_editor_set(&prompt->editor, at >= 0 ? prompt->answers[at].text : "");
}

static void remember(struct prompt *prompt, const char *text)
{
    free(prompt->answers[KEPT_ANSWERS - 1].text);
    memmove(&prompt->answers[1], prompt->answers, sizeof prompt->answers - sizeof *prompt->answers);
    prompt->answers[0].question = prompt->question;
    prompt->answers[0].text = memory_copy_text(text);
}

/* The answer may ask the next question. */
static void answer(struct prompt *prompt)
{
    char text[PATH_MAX];
    const char *typed = prompt->ends_pasted ? text_trim(prompt->editor.text) : prompt->editor.text;
    if (typed[0] != '\0')
        remember(prompt, typed);
    text_copy(text, sizeof text, text_or(typed, prompt->fallback));
    prompt->question = NULL;
    prompt->accept(prompt->context, text);
}

void prompt_take(struct prompt *prompt, struct input_event input)
{
    if (input.byte != 0)
        prompt->ends_pasted = input.pasted;
    if (line_editor_take(&prompt->editor, input))
        return;
    if (input.action == ACTION_UP || input.action == ACTION_DOWN)
        recall(prompt, input.action == ACTION_UP ? 1 : -1);
    else if (input.action == ACTION_ENTER)
        answer(prompt);
    else if (input.action == ACTION_BACK)
        prompt->question = NULL;
}

void prompt_draw(const struct prompt *prompt, struct area line)
{
    put_format(&line, STYLE_KEY, " %s", prompt->question);
    if (prompt->fallback[0] != '\0') {
        struct area fallback = line;
        fallback.width = line.width / 2;
        put_text(&fallback, STYLE_DIM, " [");
        put_path(&fallback, STYLE_DIM, prompt->fallback);
        cut_left(&line, fallback.x - line.x);
        put_text(&line, STYLE_DIM, "]");
    }
    put_text(&line, STYLE_KEY, ": ");
    line_editor_draw(&prompt->editor, line);
}

void prompt_free(struct prompt *prompt)
{
    for (size_t i = 0; i < KEPT_ANSWERS; i++)
        free(prompt->answers[i].text);
}
