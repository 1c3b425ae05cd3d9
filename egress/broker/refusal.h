/* An answer that the broker gives in place of the server. */
#pragma once

#include "egress/broker/head.h"

enum refusal_status {
    REFUSAL_NONE = 0,
    REFUSAL_MALFORMED = 400,
    REFUSAL_FORBIDDEN = 403,
    REFUSAL_MISDIRECTED = 421,
    REFUSAL_BAD_SERVER = 502,
    REFUSAL_NO_SECRET = 503,
};

/* A zeroed struct is none. */
struct refusal {
    enum refusal_status status;
    char *text;
};

/* Gives false, for a check to return. The guest's own words in the text are escaped. */
bool refusal_set(struct refusal *refusal, enum refusal_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Fills an empty head, for a body that is the text. */
void refusal_make_head(const struct refusal *refusal, struct head *head);
void refusal_free(struct refusal *refusal);
