/* What the guest's resolver replies to a question. */
#pragma once

#include "guest/net/dns_message.h"

/* Replies to what the host need not be asked. Gives false, and no reply, for the rest. */
bool dns_answer_locally(const struct dns_question *question, struct buffer *reply);
/* Replies from the host's answer, as in common/protocol/lookup.h. That is NULL if none came. */
void dns_answer_from_host(const struct dns_question *question, const struct buffer *answer,
                          struct buffer *reply);
/* Whether the host's answer only says that it has no room for the question now. */
bool dns_answer_is_busy(const struct buffer *answer);
