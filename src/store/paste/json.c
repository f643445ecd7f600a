/* The JSON of iostat, sadf and dmon. */
#include "store/paste/reading.h"
#include "util/text.h"

/* Moves past a string, and copies it without its escapes' backslashes. */
static const char *take_string(const char *at, char text[CELL_MAX])
{
    size_t length = 0;
    for (at++; *at != '\0' && *at != '"'; at++) {
        at += at[0] == '\\' && at[1] != '\0';
        if (length + 1 < CELL_MAX)
            text[length++] = *at;
    }
    text[length] = '\0';
    return at + (*at == '"');
}

static bool take_member(struct paste *paste, struct frame *frame, const char *key,
                        const char *value)
{
    struct paste_context *context = &paste->context;
    struct paste_field field;
    if (text_equal(key, "timestamp") || text_equal(key, "time"))
        return paste_take_stamp(paste, value);
    if (text_equal(key, "disk") || text_equal(key, "nodename")) {
        if (paste->has_block)
            return false;
        paste->header.program = "iostat";
    }
    if (text_equal(key, "nodename")) {
        text_copy(context->host, sizeof context->host, value);
        context->is_at_start = true;
    }
    if (text_equal(key, "interval"))
        paste_number(value, &context->interval_s, &(char){0});
    if (text_equal(key, "disk-device"))
        paste->header.program = "sar";
    if (text_equal(key, "date") && !paste->has_block)
        context->has_day =
            date_take(&value, &context->order, &context->day_ns) == DATE_WITHOUT_OFFSET;
    /* sadf gives the queue under its old name and its new one. */
    if (paste_field_named(key, &(enum op){OP_KINDS}, &field) && field.column != NULL &&
        (field.is_amount || field.column->storage != STORE_NUMBER ||
         !known(column_number(field.column, &paste->object))))
        paste_field_take(&field, value, frame, &paste->object);
    return true;
}

/* Any object with a device's name is a row. It goes by the members alone, since some releases of
 * sysstat leave their JSON unclosed, or write decimal commas in it. */
bool paste_take_json(struct paste *paste, struct frame *frame, const char *line)
{
    char key[CELL_MAX];
    char value[CELL_MAX];
    for (const char *at = line + paste->json_at; *(at += strcspn(at, "\"{}")) != '\0';) {
        if (*at == '{')
            paste->object = paste_blank_row(frame);
        if (*at == '}' && paste->object.device != NULL) {
            if (frame_find(frame, paste->object.device) != NULL)
                return false;
            paste_begin_block(paste, frame, text_or(paste->header.program, "dmon"));
            if (strlen(paste->object.device) < DEVICE_NAME_MAX)
                paste_add_row(frame, &paste->object);
            paste->object.device = NULL;
        }
        if (*at != '"') {
            /* So that a row is read again from its start, if it turns out to be the next block's.
             */
            paste->json_at = (size_t)(at - line) + (*at == '}');
            at++;
            continue;
        }
        at = take_string(at, key);
        at += strspn(at, ": ");
        size_t length = strspn(at, "0123456789.");
        length += length > 0 && at[length] == ',' && is_digit(at[length + 1])
                      ? strspn(at + length, ",0123456789")
                      : 0;
        text_format(value, sizeof value, "%.*s",
                    (int)(length - (length > 0 && at[length - 1] == ',')), at);
        at = *at == '"' ? take_string(at, value) : at + length;
        if (!take_member(paste, frame, key, value))
            return false;
    }
    paste->json_at = 0;
    return true;
}
