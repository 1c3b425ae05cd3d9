#include "cli/yardd.h"

#include "cli/output.h"
#include "cli/trace.h"
#include "common/os/io.h"
#include "common/os/system.h"

static void print_news(void *context, enum task_news news, const char *text)
{
    (void)context;
    if (news == TASK_STEP)
        output_step("%s", text);
    else if (news == TASK_DETAIL)
        output_detail(text);
    else if (news == TASK_TRACE)
        trace_step(text);
    else
        output_notice("%s", text);
}

static const struct client printing = {.news = print_news};

static json_t *finish(json_t *result)
{
    output_end_progress();
    trace_step("host: yardd has answered");
    return result;
}

json_t *yardd_call(const char *operation, json_t *fields, struct error *error)
{
    return finish(client_call(&printing, operation, fields, error));
}

json_t *yardd_list(const char *operation, json_t *fields, struct error *error)
{
    return finish(client_list(&printing, operation, fields, error));
}

json_t *yardd_open(const char *operation, json_t *fields, int *fd, struct error *error)
{
    return finish(client_open(&printing, operation, fields, fd, error));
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
