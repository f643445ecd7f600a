/* The report of `dmon run`. */
#pragma once

#include "model/account.h"
#include "util/buf.h"

void account_add_text(struct buf *out, const struct account *account);
void account_add_json(struct buf *out, const struct account *account);
/* The keys of the cache's curve, which may be NULL. */
struct curve_row;
void json_add_curve(struct buf *out, const struct curve_row *curve);
