#include <time.h>

#include "cli/client/client.h"
#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/buffer.h"
#include "common/text.h"
#include "common/units.h"

static void describe_ports(struct buffer *text, const json_t *ports)
{
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port)
        buffer_printf(text, "%s%ju/%s", index ? ", " : "",
                      (uintmax_t)json_count(port, "guest_port"), json_text(port, "transport"));
    if (!json_array_size(ports))
        buffer_add_text(text, "none");
}

static void describe_destinations(struct buffer *text, const json_t *destinations)
{
    size_t index;
    json_t *entry;
    json_array_foreach (destinations, index, entry)
        buffer_printf(text, "%s%s %s", index ? ", " : "",
                      json_flag(entry, "allowed") ? "allowed" : "refused",
                      json_text(entry, "host"));
}

static void describe_usage(struct buffer *text, const json_t *usage)
{
    if (json_is_number(json_at(usage, "cpu")))
        buffer_printf(text, "%.2f cores, ", json_number_value(json_at(usage, "cpu")));
    buffer_printf(text, "%s of memory", units_size(json_count(usage, "memory")).text);
    if (json_is_number(json_at(usage, "sent")))
        buffer_printf(text, ", %.1f KiB/s sent, %.1f KiB/s received",
                      (double)json_count(usage, "sent") / KIB,
                      (double)json_count(usage, "received") / KIB);
}

/* Caller frees. */
static char *describe(const char *topic, const json_t *data)
{
    struct buffer text = {0};
    if (text_equal(topic, "policy"))
        buffer_printf(&text, "generation %ju", (uintmax_t)json_count(data, "generation"));
    else if (text_equal(topic, "ports"))
        describe_ports(&text, json_at(data, "ports"));
    else if (text_equal(topic, "network"))
        describe_destinations(&text, json_at(data, "destinations"));
    else if (text_equal(topic, "approvals"))
        buffer_printf(&text, "%s %s %s", json_text(data, "id"), json_text(data, "host"),
                      json_text(data, "state"));
    else if (text_equal(topic, "usage"))
        describe_usage(&text, data);
    else if (text_equal(topic, "containers"))
        buffer_add_text(&text, "changed");
    else
        buffer_add_text(&text, json_text(data, "state"));
    if (*json_text(data, "reason"))
        buffer_printf(&text, " (%s)", json_text(data, "reason"));
    return buffer_take(&text);
}

static void print_event(const json_t *event)
{
    if (text_equal(json_text(event, "type"), "missed")) {
        output_notice("%ju events were lost here, because this output was read too slowly",
                      (uintmax_t)json_count(event, "count"));
        return;
    }
    const time_t seconds = (time_t)(json_count(event, "time") / 1000);
    char clock[16] = "";
    struct tm parts;
    if (localtime_r(&seconds, &parts))
        strftime(clock, sizeof(clock), "%T", &parts);
    const char *topic = json_text(event, "topic"), *run = json_text(event, "run");
    AUTO_FREE char *text = describe(topic, json_at(event, "data"));
    output_line("%s  %s%s%s  %-8s %s", clock, json_text(event, "project.name"), *run ? "/run-" : "",
                run, topic, text);
}

static json_t *subscription_of(const struct invocation *invocation)
{
    const json_t *given = json_at(invocation->options, "topic");
    json_t *topics = json_array();
    for (size_t i = 0; i < json_array_size(given); i++)
        json_array_append_new(topics, json_printable(json_text_item(given, i)));
    return json_pack("{so sb}", "topics", topics, "all", json_flag(invocation->options, "all"));
}

static int run_events(const struct invocation *invocation, struct error *error)
{
    progress_begin(YARDD_WAITING);
    AUTO_CLOSE int fd = client_subscribe(&(struct client){0}, subscription_of(invocation), error);
    progress_end();
    if (fd < 0)
        return -1;
    output_step("Waiting for events. Press Ctrl-C to stop.");
    for (;;) {
        json_auto_t *event = yardd_next_event(fd, error);
        if (!event)
            return -1;
        if (invocation->json)
            output_json_line(event);
        else
            print_event(event);
        if (fflush(stdout) != 0)
            return error_errno(error, "cannot write the output");
    }
}

static const struct verb_option events_options[] = {
    {"all", 0, NULL, "Follow all projects"},
    {"topic", 0, "TOPIC", "Print only this topic; you can give several"},
    {0},
};

const struct verb verb_events = {
    .name = "events",
    .function = run_events,
    .summary = "Print what happens to the VM, as it happens",
    .description =
        "It prints a line for each event until you press Ctrl-C. The topics are state, policy,\n"
        "ports, network, egress and approvals; and, only with --topic, usage and containers.\n"
        "It neither starts the VM nor keeps it awake.",
    .flags = VERB_REPORTS,
    .options = events_options,
};
