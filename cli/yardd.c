#include "cli/yardd.h"

#include <poll.h>

#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/trace.h"
#include "common/os/io.h"
#include "common/os/system.h"

static void print_news(void *context, enum task_news news, const char *text)
{
    if (news == TASK_TRACE)
        trace_step(text);
    else
        progress_tell(context, news, text);
}

/* Begins the wait for one request, which `finish` ends. */
static struct client begin(void)
{
    progress_begin(YARDD_WAITING);
    return (struct client){.news = print_news, .wants_progress = progress_is_wanted()};
}

static json_t *finish(json_t *result)
{
    progress_end();
    trace_step("host: yardd has answered");
    return result;
}

json_t *yardd_call(const char *operation, json_t *fields, struct error *error)
{
    const struct client client = begin();
    return finish(client_call(&client, operation, fields, error));
}

json_t *yardd_list(const char *operation, json_t *fields, struct error *error)
{
    const struct client client = begin();
    return finish(client_list(&client, operation, fields, error));
}

json_t *yardd_open(const char *operation, json_t *fields, int *fd, struct error *error)
{
    const struct client client = begin();
    return finish(client_open(&client, operation, fields, fd, error));
}

void yardd_mention_suspension(int fd)
{
    static bool is_told;
    if (is_told && system_process_is_suspended(io_peer_pid(fd)))
        return;
    struct error error;
    is_told = suspension_check(fd, &error) < 0;
    if (is_told)
        output_notice("%s; %s", error.message, error.hint);
}

json_t *yardd_next_event(int fd, struct error *error)
{
    while (poll(&(struct pollfd){fd, POLLIN, 0}, 1, SUSPENSION_LOOK_MS) == 0)
        yardd_mention_suspension(fd);
    return client_next_event(fd, error);
}
