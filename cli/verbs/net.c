#include <time.h>

#include "cli/output.h"
#include "cli/posture.h"
#include "cli/suggested_list.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/net/endpoint.h"
#include "common/os/clock.h"
#include "common/os/task.h"
#include "common/text.h"

enum {
    POLL_MS = 300
};

/* In local time: the time of day if it was today, and else the date. */
static struct clock_text describe_time(uint64_t milliseconds)
{
    const time_t then = (time_t)(milliseconds / 1000), now = time(NULL);
    struct clock_text result = {""};
    struct tm day, today;
    if (!localtime_r(&then, &day) || !localtime_r(&now, &today))
        return result;
    if (day.tm_year == today.tm_year && day.tm_yday == today.tm_yday)
        strftime(result.text, sizeof(result.text), "%T", &day);
    else
        strftime(result.text, sizeof(result.text), "%F", &day);
    return result;
}

static json_t *describe_remedy(const json_t *entry)
{
    const char *command = json_text(entry, "command"), *advice = json_text(entry, "advice");
    if (!json_flag(entry, "allowed") && json_flag(entry, "allowed_now"))
        return json_string("(allowed now)");
    if (*command && *advice)
        return json_sprintf("%s  # %s", command, advice);
    return json_string(*command ? command : advice);
}

static json_t *row_of(const json_t *entry)
{
    const char *host = json_text(entry, "host"), *transport = json_text(entry, "transport");
    const bool allowed = json_flag(entry, "allowed");
    AUTO_FREE char *with_port = endpoint_host_and_port(host, (uint16_t)json_count(entry, "port"));
    json_t *destination = text_equal(transport, "dns")
                              ? json_string(host)
                              : json_sprintf("%s/%s", with_port, transport);
    return json_pack("[soosso]", allowed ? "allowed" : "refused", destination,
                     json_sprintf("%ju", (uintmax_t)json_count(entry, "count")),
                     describe_time(json_count(entry, "last")).text,
                     allowed ? "" : json_text(entry, "reason"), describe_remedy(entry));
}

static void print_entry(const json_t *entry, bool json)
{
    if (json) {
        AUTO_FREE char *line = json_dumps(entry, JSON_COMPACT);
        puts(line);
        return;
    }
    json_auto_t *rows = json_pack("[o]", row_of(entry));
    output_table(rows);
}

/* Entries from the very millisecond of the answer are left for the next round. */
static int follow(bool json, struct error *error)
{
    for (uint64_t since = 0; task_sleep(NULL, since ? POLL_MS : 0, error) == 0;) {
        json_auto_t *log = yardd_list("net", json_pack("{sI}", "since", (json_int_t)since), error);
        if (!log)
            return -1;
        since = json_count(log, "now");
        size_t index;
        json_t *entry;
        json_array_foreach (json_at(log, "destinations"), index, entry)
            if (json_count(entry, "last") < since)
                print_entry(entry, json);
        fflush(stdout);
    }
    return -1;
}

static int run_net(const struct invocation *invocation, struct error *error)
{
    const bool follows = json_flag(invocation->options, "follow");
    const bool suggests = json_flag(invocation->options, "suggest");
    if (follows && suggests)
        return error_set(error, ERROR_USAGE, "`yard net` takes --follow or --suggest, not both");
    if (suggests)
        return suggested_list_print(invocation->json, error);
    if (follows)
        return follow(invocation->json, error);
    json_auto_t *log = yardd_list("net", NULL, error);
    if (!log)
        return -1;
    if (invocation->json)
        return output_json(log);
    json_auto_t *rows =
        json_pack("[[ssssss]]", "VERDICT", "DESTINATION", "TIMES", "LAST", "WHY", "TO ALLOW IT");
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(log, "destinations"), index, entry)
        json_array_append_new(rows, row_of(entry));
    output_table(rows);
    posture_grants(json_at(log, "grants"));
    return 0;
}

static const struct verb_option net_options[] = {
    {"follow", 'f', NULL, "Keep printing new connections"},
    {"suggest", 0, NULL, "Print the allow list that the traffic so far would need"},
    {0},
};

const struct verb verb_net = {
    .name = "net",
    .function = run_net,
    .summary = "Show which hosts the VM has connected to, or was refused",
    .description = "Next to a host that is still refused is the command that allows it, or what\n"
                   "else to do.",
    .flags = VERB_REPORTS,
    .options = net_options,
};
