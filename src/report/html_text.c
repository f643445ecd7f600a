#include "report/html.h"
#include "util/text.h"

void html_add_text(struct buf *out, const char *text)
{
    struct buf visible = {0};
    text_add_visible(&visible, text);
    for (const char *at = buf_text(&visible); *at != '\0'; at++)
        if (strchr("<>&\"'", *at) != NULL)
            buf_printf(out, "&#%d;", *at);
        else
            buf_add_char(out, *at);
    buf_free(&visible);
}

void html_add_short_text(struct buf *out, const char *text)
{
    char shown[160];
    text_copy_elided(shown, sizeof shown, text);
    html_add_text(out, shown);
}
