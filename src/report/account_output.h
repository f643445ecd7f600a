/* The report of `dmon run`. */
#pragma once

#include "model/account.h"
#include "why/inquiry.h"

void account_add_text(struct buf *out, const struct account *account, const struct inquiry *waits);
void account_add_json(struct buf *out, const struct account *account, const struct inquiry *waits);
