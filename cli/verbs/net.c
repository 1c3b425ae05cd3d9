#include <string.h>

#include "cli/output.h"
#include "cli/posture.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/os/task.h"
#include "common/text.h"

enum {
    POLL_MS = 300
};

static json_t *row_of(const json_t *entry)
{
    const char *host = json_text(entry, "host"), *transport = json_text(entry, "transport");
    const bool allowed = json_flag(entry, "allowed"), six = strchr(host, ':');
    json_t *destination = text_equal(transport, "dns")
                              ? json_string(host)
                              : json_sprintf("%s%s%s:%ju/%s", six ? "[" : "", host, six ? "]" : "",
                                             (uintmax_t)json_count(entry, "port"), transport);
    return json_pack("[sooss]", allowed ? "allowed" : "refused", destination,
                     json_sprintf("%ju", (uintmax_t)json_count(entry, "count")),
                     allowed ? "" : json_text(entry, "reason"), json_text(entry, "command"));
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
        json_array_foreach (json_at(log, "destinations"), index, entry) {
            json_auto_t *rows = json_pack("[o]", row_of(entry));
            AUTO_FREE char *line = json_dumps(entry, JSON_COMPACT);
            if (json_count(entry, "last") < since && json)
                puts(line);
            else if (json_count(entry, "last") < since)
                output_table(rows);
        }
        fflush(stdout);
    }
    return -1;
}

static int run_net(const struct invocation *invocation, struct error *error)
{
    if (json_flag(invocation->options, "follow"))
        return follow(invocation->json, error);
    json_auto_t *log = yardd_list("net", NULL, error);
    if (!log)
        return -1;
    if (invocation->json)
        return output_json(log);
    json_auto_t *rows =
        json_pack("[[sssss]]", "VERDICT", "DESTINATION", "TIMES", "WHY", "TO ALLOW IT");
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
    {0},
};

const struct verb verb_net = {
    .name = "net",
    .function = run_net,
    .summary = "Show which hosts the VM has connected to, or was refused",
    .description = "Next to a refused host is the command that allows it, if one can.",
    .flags = VERB_REPORTS,
    .options = net_options,
};
