/* The report of `dmon run`. */
#pragma once

#include "model/account.h"
#include "util/buf.h"

void account_add_text(struct buf *out, const struct account *account);
void account_add_json(struct buf *out, const struct account *account);
