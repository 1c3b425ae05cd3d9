/* The process's end of its sockets to yardd. The process ends when yardd is gone. */
#pragma once

#include "egress/supervisor/protocol.h"

/* `fd` came with the order and is the callee's; or it is -1. */
typedef void supervisor_order(const struct egress_message *order, int fd);

void supervisor_open(supervisor_order *carry_out);
/* Before supervisor_open, what is sent is dropped. */
void supervisor_send(const struct egress_message *message);
/* Whether yardd has yet to read much of what was sent. */
bool supervisor_is_behind(void);

struct supervisor_question;

/* `fd` is the callee's, or -1. The question has been freed. */
typedef void supervisor_answer(void *context, bool yes, int fd);

/* `endpoint` may be NULL. `answer` is never called from within this call. */
struct supervisor_question *supervisor_ask(enum egress_message_type type,
                                           const struct endpoint *endpoint,
                                           supervisor_answer *answer, void *context);
/* Accepts NULL. */
void supervisor_cancel(struct supervisor_question *question);
