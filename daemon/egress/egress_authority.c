#include "daemon/egress/egress_authority.h"

#include <unistd.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/places.h"
#include "daemon/forward/forwards.h"

enum {
    START_INTERVAL_MS = 500
};

/* It ends whenever it has been idle for a while, and the process asks for another. */
static void on_helper_ended(void *context, const char *reason)
{
    (void)reason;
    struct egress_helper *helper = context;
    helper->child = NULL;
}

static void end_helper(struct egress_helper *helper)
{
    egress_child_kill(helper->child);
    *helper = (struct egress_helper){0};
}

/* Gives a connection to it, or -1. `loss` says what its absence means. */
static int start_helper(struct egress_helper *helper, const char *role,
                        const struct text_list *settings, const char *loss)
{
    if (clock_now() < helper->next_start)
        return -1;
    end_helper(helper);
    helper->next_start = clock_now() + START_INTERVAL_MS;
    int ends[2];
    if (system_socket_pair(ends) < 0)
        return -1;
    struct error error;
    helper->child = egress_child_start(role, settings, (const int[]){ends[1], -1}, on_helper_ended,
                                       helper, &error);
    close(ends[1]);
    if (helper->child)
        return ends[0];
    log_line("%s: %s", loss, error.message);
    close(ends[0]);
    return -1;
}

static int start_cache(struct egress_helper *helper, const struct image_cache_settings *cache)
{
    AUTO_FREE char *usual = places_cache(NULL);
    AUTO_TEXT_LIST struct text_list settings = {0};
    text_list_add(&settings, cache->folder ? cache->folder : usual);
    text_list_add_format(&settings, "%ju", (uintmax_t)cache->limit);
    text_list_add(&settings, cache->certificates ? cache->certificates : "");
    return start_helper(helper, EGRESS_ROLE_CACHE, &settings,
                        "images are pulled without the cache");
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
        fd = start_helper(&authority->resolver, EGRESS_ROLE_RESOLVER, NULL,
                          "a VM's names cannot be looked up");
    else if (question->type == EGRESS_ASK_CACHE && rules->image_cache.limit)
        fd = start_cache(&authority->cache, &rules->image_cache);
    else if (question->type == EGRESS_ASK_SSH_AGENT && rules->ssh_agent_socket)
        fd = io_connect(rules->ssh_agent_socket, IO_NONBLOCKING);
    egress_messages_send(messages, &answer, fd);
}

void egress_authority_end_cache(struct egress_authority *authority)
{
    LOOP_ASSERT_ON_THREAD();
    end_helper(&authority->cache);
}

void egress_authority_withdraw(struct egress_authority *authority)
{
    LOOP_ASSERT_ON_THREAD();
    end_helper(&authority->resolver);
    end_helper(&authority->cache);
}
