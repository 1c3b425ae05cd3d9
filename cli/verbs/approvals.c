#include <sys/param.h>

#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/net/endpoint.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "common/units.h"

static char *destination_of(const json_t *approval)
{
    const uint16_t port = (uint16_t)json_count(approval, "port");
    return endpoint_host_and_port(json_text(approval, "host"), port);
}

static struct units_text time_left(const json_t *approval)
{
    const int64_t left = (int64_t)json_count(approval, "until") - clock_wall();
    return units_duration((uint64_t)MAX(left / 1000, 1));
}

static json_t *make_row(const json_t *approval)
{
    AUTO_FREE char *destination = destination_of(approval);
    AUTO_FREE char *count = text_format("%ju", (uintmax_t)json_count(approval, "connections"));
    return json_pack("[sssss]", json_text(approval, "id"), json_text(approval, "project.name"),
                     destination, count, time_left(approval).text);
}

static void print_table(const json_t *approvals)
{
    json_auto_t *rows =
        json_pack("[[sssss]]", "ID", "PROJECT", "DESTINATION", "CONNECTIONS", "REFUSED IN");
    for (size_t i = 0; i < json_array_size(approvals); i++)
        json_array_append_new(rows, make_row(json_array_get(approvals, i)));
    if (json_array_size(approvals))
        output_table(rows);
    else
        output_line("No connection waits for an answer.");
}

static void print_change(const json_t *approval, bool json)
{
    const char *id = json_text(approval, "id"), *state = json_text(approval, "state");
    const char *project = json_text(approval, "project.name");
    AUTO_FREE char *destination = destination_of(approval);
    if (json)
        output_json_line(approval);
    else if (text_equal(state, "waiting"))
        output_line("%s  %s asks for %s; within %s: yard approve %s", id, project, destination,
                    time_left(approval).text, id);
    else
        output_line("%s  %s: %s", id, destination, state);
    fflush(stdout);
}

/* Prints those that wait and are not among the `shown`, whose ids it adds there. */
static int catch_up(json_t *shown, bool json, struct error *error)
{
    json_auto_t *result = yardd_list("approvals", NULL, error);
    size_t index;
    json_t *approval;
    json_array_foreach (json_at(result, "approvals"), index, approval) {
        json_object_set_new(approval, "state", json_string("waiting"));
        if (!json_object_get(shown, json_text(approval, "id")))
            print_change(approval, json);
        json_object_set_new(shown, json_text(approval, "id"), json_true());
    }
    return result ? 0 : -1;
}

static int follow(bool json, struct error *error)
{
    json_t *subscription = json_pack("{s[s] sb}", "topics", "approvals", "all", true);
    AUTO_CLOSE int fd = client_subscribe(&(struct client){0}, subscription, error);
    json_auto_t *shown = json_object();
    if (fd < 0 || catch_up(shown, json, error) < 0)
        return -1;
    output_step("Waiting for connections that need an answer. Press Ctrl-C to stop.");
    for (;;) {
        json_auto_t *event = yardd_next_event(fd, error);
        const json_t *approval = json_at(event, "data");
        if (!event || (!approval && catch_up(shown, json, error) < 0))
            return -1;
        const bool was_shown = json_object_del(shown, json_text(approval, "id")) == 0;
        if (approval && !(was_shown && text_equal(json_text(approval, "state"), "waiting")))
            print_change(approval, json);
    }
}

static int run_approvals(const struct invocation *invocation, struct error *error)
{
    if (json_flag(invocation->options, "follow"))
        return follow(invocation->json, error);
    json_auto_t *result = yardd_list("approvals", NULL, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    print_table(json_at(result, "approvals"));
    return 0;
}

static int decide(const struct invocation *invocation, bool allow, struct error *error)
{
    uint64_t seconds;
    if (invocation_duration(invocation, "for", &seconds, error) < 0)
        return -1;
    json_t *fields = json_pack("{so sb sI}", "approval", json_printable(invocation->operands[0]),
                               "allow", allow, "seconds", (json_int_t)seconds);
    json_auto_t *result = yardd_call("decide", fields, error);
    if (!result)
        return -1;
    AUTO_FREE char *destination = destination_of(result);
    output_line("%s %s for %s, %s%s", allow ? "Approved" : "Rejected", destination,
                json_text(result, "project.name"), seconds ? "for " : "once",
                seconds ? units_duration(seconds).text : "");
    return 0;
}

static int run_approve(const struct invocation *invocation, struct error *error)
{
    return decide(invocation, true, error);
}

static int run_reject(const struct invocation *invocation, struct error *error)
{
    return decide(invocation, false, error);
}

static const struct verb_option approvals_options[] = {
    {"follow", 'f', NULL, "Keep printing new ones, and how each ends"},
    {0},
};

const struct verb verb_approvals = {
    .name = "approvals",
    .function = run_approvals,
    .summary = "List the connections that wait for your answer",
    .description = "With `network: {unlisted: ask}`, a connection to a host that the allow list "
                   "lacks waits\nfor `yard approve` or `yard reject`. This lists those of all "
                   "projects.",
    .flags = VERB_REPORTS,
    .options = approvals_options,
};

static const struct verb_option answer_options[] = {
    {"for", 0, "DURATION", "Give the same answer for this long, such as 15m"},
    {0},
};

const struct verb verb_approve = {
    .name = "approve",
    .function = run_approve,
    .summary = "Let a waiting connection go on",
    .description = "`yard approvals` has the ids. Without --for, the next connection asks again.",
    .operands = "ID",
    .least = 1,
    .most = 1,
    .options = answer_options,
};

const struct verb verb_reject = {
    .name = "reject",
    .function = run_reject,
    .summary = "Refuse a waiting connection",
    .description = "`yard approvals` has the ids. Without --for, the next connection asks again.",
    .operands = "ID",
    .least = 1,
    .most = 1,
    .options = answer_options,
};
