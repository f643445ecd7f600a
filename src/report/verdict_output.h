/* What `dmon why` prints, and a cause as JSON. */
#pragma once

#include "why/account.h"
#include "why/inquiry.h"

/* Wraps each line as a paragraph, but never a command. */
void report_add_lines(struct buf *out, const char *lines, size_t indent);
void verdict_add_text(struct buf *out, const struct inquiry *inquiry);
void verdict_add_json(struct buf *out, const struct inquiry *inquiry);
/* The member "accounts", after a comma. `curve` may be NULL. */
void json_add_accounts(struct buf *out, const struct accounts *accounts,
                       const struct curve_row *curve);
/* Without the braces. */
void json_add_finding_members(struct buf *out, const struct finding *finding);
/* A member that is an array of the text's lines. The text may be NULL. */
void json_add_lines(struct buf *out, const char *key, const char *lines);
/* The keys of the cache's curve, which may be NULL. */
void json_add_curve(struct buf *out, const struct curve_row *curve);
