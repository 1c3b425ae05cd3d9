#include "egress/broker/refusal.h"

#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/text.h"

bool refusal_set(struct refusal *refusal, enum refusal_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *printable = escape_terminal(text, ESCAPE_KEEP_LINES);
    refusal_free(refusal);
    *refusal = (struct refusal){status, text_format("yard: %s\n", printable)};
    return false;
}

void refusal_make_head(const struct refusal *refusal, struct head *head)
{
    AUTO_FREE char *length = text_format("%zu", strlen(refusal->text));
    head->status = refusal->status;
    head_set(head, "content-type", "text/plain; charset=utf-8");
    head_set(head, "content-length", length);
    head_set(head, "x-content-type-options", "nosniff");
    head_set(head, "server", "yard");
}

void refusal_free(struct refusal *refusal)
{
    free(refusal->text);
    *refusal = (struct refusal){0};
}
