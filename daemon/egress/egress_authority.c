#include "daemon/egress/egress_authority.h"

#include <unistd.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "daemon/forward/forwards.h"

enum {
    RESOLVER_INTERVAL_MS = 500
};

/* It ends whenever it has been idle for a while, and the process asks for another. */
static void on_resolver_ended(void *context, const char *reason)
{
    (void)reason;
    struct egress_authority *authority = context;
    authority->resolver = NULL;
}

static int start_resolver(struct egress_authority *authority)
{
    if (clock_now() < authority->next_resolver)
        return -1;
    egress_authority_withdraw(authority);
    authority->next_resolver = clock_now() + RESOLVER_INTERVAL_MS;
    int ends[2];
    if (system_socket_pair(ends) < 0)
        return -1;
    struct error error;
    authority->resolver = egress_child_start(EGRESS_ROLE_RESOLVER, (const int[]){ends[1], -1},
                                             on_resolver_ended, authority, &error);
    close(ends[1]);
    if (authority->resolver)
        return ends[0];
    log_line("a VM's names cannot be looked up: %s", error.message);
    close(ends[0]);
    return -1;
}

void egress_authority_answer(struct egress_authority *authority, const struct egress_rules *rules,
                             const struct egress_message *question,
                             struct egress_messages *messages)
{
    LOOP_ASSERT_ON_THREAD();
    struct egress_message answer = {.type = EGRESS_ANSWER};
    int fd = -1;
    if (question->type == EGRESS_ASK_PORT)
        answer.yes = forwards_hold_port(question->endpoint.transport, question->endpoint.port);
    else if (question->type == EGRESS_ASK_RESOLVER)
        fd = start_resolver(authority);
    else if (question->type == EGRESS_ASK_SSH_AGENT && rules->ssh_agent_socket)
        fd = io_connect(rules->ssh_agent_socket, IO_NONBLOCKING);
    egress_messages_send(messages, &answer, fd);
}

void egress_authority_withdraw(struct egress_authority *authority)
{
    LOOP_ASSERT_ON_THREAD();
    egress_child_kill(authority->resolver);
    *authority = (struct egress_authority){0};
}
