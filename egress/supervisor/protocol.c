#include "egress/supervisor/protocol.h"

#include <string.h>

#include "common/protocol/control.h"
#include "common/text.h"

static const char *const type_names[EGRESS_MESSAGE_TYPE_COUNT] = {
    [EGRESS_SET_RULES] = "set-rules",
    [EGRESS_SET_CONTROL_PORT] = "set-control-port",
    [EGRESS_FLUSH_LOG] = "flush-log",
    [EGRESS_CONNECT] = "connect",
    [EGRESS_DISCONNECT] = "disconnect",
    [EGRESS_ANSWER] = "answer",
    [EGRESS_DECIDED] = "decided",
    [EGRESS_REPORT_TRAFFIC] = "report-traffic",
    [EGRESS_READY] = "ready",
    [EGRESS_DONE] = "done",
    [EGRESS_CONNECTED] = "connected",
    [EGRESS_UNANSWERED] = "unanswered",
    [EGRESS_LOST] = "lost",
    [EGRESS_POWER_OFF] = "power-off",
    [EGRESS_LOG] = "log",
    [EGRESS_WAITING] = "waiting",
    [EGRESS_SECRET_USED] = "secret-used",
    [EGRESS_TRAFFIC] = "traffic",
    [EGRESS_ASK_PORT] = "ask-port",
    [EGRESS_ASK_SSH_AGENT] = "ask-ssh-agent",
    [EGRESS_ASK_RESOLVER] = "ask-resolver",
    [EGRESS_ASK_CACHE] = "ask-cache",
};

/* Text that is not UTF-8 spoils the whole message, and so cannot go missing unnoticed. */
static void put_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(object, key, json_string_nocheck(text));
}

static void put_number(json_t *object, const char *key, uint64_t number)
{
    if (number)
        json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *rules_to_json(const struct egress_rules *rules)
{
    json_t *entries = json_array();
    for (size_t i = 0; i < rules->policy.count; i++) {
        const struct policy_entry *entry = &rules->policy.entries[i];
        AUTO_FREE char *rule = rule_text(&entry->rule);
        json_t *item = json_object();
        put_text(item, "rule", rule);
        put_number(item, "effect", entry->effect);
        json_array_append_new(entries, item);
    }
    json_t *fake_ranges = json_array();
    for (size_t i = 0; i < rules->policy.fake_count; i++)
        json_array_append_new(fake_ranges,
                              json_string(address_range_text(&rules->policy.fake_ranges[i]).text));
    json_t *object = json_object();
    json_object_set_new(object, "fake_ranges", fake_ranges);
    put_number(object, "generation", rules->generation);
    put_text(object, "mode", policy_mode_names[rules->policy.mode]);
    json_object_set_new(object, "entries", entries);
    json_object_set_new(object, "host_ports", port_list_to_json(&rules->host_ports));
    json_object_set_new(object, "guarded_ports", port_list_to_json(&rules->guarded_ports));
    put_text(object, "http_proxy", rules->proxy.http);
    put_text(object, "https_proxy", rules->proxy.https);
    put_text(object, "all_proxy", rules->proxy.all);
    put_text(object, "no_proxy", rules->proxy.exceptions);
    put_number(object, "ssh_agent", rules->ssh_agent_socket != NULL);
    put_number(object, "asks", rules->policy.asks);
    json_object_set_new(object, "broker", broker_terms_to_json(&rules->broker));
    return object;
}

void egress_message_put(struct buffer *output, const struct egress_message *message)
{
    json_auto_t *object = json_object();
    put_text(object, "type", type_names[message->type]);
    put_number(object, "serial", message->serial);
    put_number(object, "number", message->number);
    put_number(object, "sent", message->sent);
    put_number(object, "received", message->received);
    put_number(object, "yes", message->yes);
    put_number(object, "descriptor", message->has_descriptor);
    put_number(object, "transport", message->endpoint.transport);
    put_text(object, "host", message->endpoint.host);
    put_number(object, "port", message->endpoint.port);
    put_number(object, "verdict", message->verdict);
    if (message->judged.known)
        put_text(object, "address", address_text(&message->judged.address).text);
    put_number(object, "host_owned", message->judged.host_owned);
    put_text(object, "text", message->text);
    if (message->rules)
        json_object_set_new(object, "rules", rules_to_json(message->rules));
    control_put(output, object);
}

/* Reads an object's members, and remembers one that is wrong. An absent one is 0 or "". */
struct reader {
    const json_t *object;
    const char *wrong;
};

static uint64_t read_large_number(struct reader *reader, const char *key, json_int_t maximum)
{
    const json_t *value = json_object_get(reader->object, key);
    const json_int_t number = json_integer_value(value);
    if (!value || (json_is_integer(value) && number >= 0 && number <= maximum))
        return (uint64_t)number;
    reader->wrong = key;
    return 0;
}

static uint32_t read_number(struct reader *reader, const char *key, uint32_t maximum)
{
    return (uint32_t)read_large_number(reader, key, maximum);
}

static const char *read_text(struct reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->object, key);
    if (value && !json_is_string(value))
        reader->wrong = key;
    return json_text(reader->object, key);
}

static char *copy_unless_empty(const char *text)
{
    return *text ? text_copy(text) : NULL;
}

static void read_rules(struct reader *reader, struct egress_rules *rules)
{
    rules->generation = json_count(reader->object, "generation");
    rules->policy.mode = policy_mode_parse(read_text(reader, "mode"));
    const json_t *entries = json_at(reader->object, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        struct reader entry = {json_array_get(entries, i), NULL};
        struct error ignored;
        const enum policy_effect effect = read_number(&entry, "effect", POLICY_ALLOW);
        const int added = policy_add(&rules->policy, read_text(&entry, "rule"), effect, &ignored);
        if (added < 0 || entry.wrong)
            reader->wrong = "entries";
    }
    const json_t *fake_ranges = json_at(reader->object, "fake_ranges");
    for (size_t i = 0; i < json_array_size(fake_ranges); i++) {
        struct error ignored;
        if (policy_add_fake_range(&rules->policy, json_text_item(fake_ranges, i), &ignored) < 0)
            reader->wrong = "fake_ranges";
    }
    port_list_add_json(&rules->host_ports, json_at(reader->object, "host_ports"));
    port_list_add_json(&rules->guarded_ports, json_at(reader->object, "guarded_ports"));
    rules->proxy.http = copy_unless_empty(read_text(reader, "http_proxy"));
    rules->proxy.https = copy_unless_empty(read_text(reader, "https_proxy"));
    rules->proxy.all = copy_unless_empty(read_text(reader, "all_proxy"));
    rules->proxy.exceptions = copy_unless_empty(read_text(reader, "no_proxy"));
    if (read_number(reader, "ssh_agent", 1))
        rules->ssh_agent_socket = text_copy("");
    rules->policy.asks = read_number(reader, "asks", 1);
    if (!broker_terms_from_json(json_at(reader->object, "broker"), &rules->broker))
        reader->wrong = "broker";
}

static enum egress_message_type read_type(struct reader *reader, bool for_yardd)
{
    const char *name = read_text(reader, "type");
    const enum egress_message_type first = for_yardd ? EGRESS_READY : EGRESS_SET_RULES;
    const enum egress_message_type end = for_yardd ? EGRESS_MESSAGE_TYPE_COUNT : EGRESS_READY;
    for (enum egress_message_type type = first; type < end; type++)
        if (text_equal(name, type_names[type]))
            return type;
    reader->wrong = "type";
    return EGRESS_MESSAGE_TYPE_COUNT;
}

static void read_fields(struct reader *reader, struct egress_message *message)
{
    message->serial = read_number(reader, "serial", UINT32_MAX);
    message->number = read_number(reader, "number", UINT32_MAX);
    message->sent = read_large_number(reader, "sent", INT64_MAX);
    message->received = read_large_number(reader, "received", INT64_MAX);
    message->yes = read_number(reader, "yes", 1);
    message->has_descriptor = read_number(reader, "descriptor", 1);
    message->endpoint.transport = read_number(reader, "transport", TRANSPORT_UDP);
    message->endpoint.port = (uint16_t)read_number(reader, "port", UINT16_MAX);
    message->verdict = read_number(reader, "verdict", VERDICT_LAST);

    const char *host = read_text(reader, "host");
    const bool has_host = *host || message->type == EGRESS_LOG || message->type == EGRESS_WAITING ||
                          message->type == EGRESS_SECRET_USED;
    if (has_host && !endpoint_clean_host(host, message->endpoint.host))
        reader->wrong = "host";

    const char *address = read_text(reader, "address");
    message->judged.known = address_parse(address, &message->judged.address);
    message->judged.host_owned = read_number(reader, "host_owned", 1);
    if (*address && !message->judged.known)
        reader->wrong = "address";

    const char *text = read_text(reader, "text");
    if (*text && (strlen(text) >= sizeof(message->text) || !text_is_plain(text, " -_")))
        reader->wrong = "text";
    text_store(message->text, sizeof(message->text), text);
}

int egress_message_take(struct buffer *input, struct egress_message *message,
                        struct egress_rules *rules, struct error *error)
{
    const size_t limit = rules ? EGRESS_ORDER_LIMIT : EGRESS_REPORT_LIMIT;
    const char *start = buffer_text(input);
    const char *end = memchr(start, '\n', input->length);
    const size_t length = end ? (size_t)(end - start) : input->length;
    if (length > limit)
        return error_set(error, ERROR_PROTOCOL, "a message is longer than %zu bytes", limit);
    if (!end)
        return 0;
    json_auto_t *object = json_loadb(start, length, JSON_REJECT_DUPLICATES, NULL);
    buffer_drop(input, length + 1);
    if (!json_is_object(object))
        return error_set(error, ERROR_PROTOCOL, "a message is not a JSON object");

    struct reader reader = {object, NULL};
    *message = (struct egress_message){.type = read_type(&reader, !rules)};
    read_fields(&reader, message);
    if (rules && message->type == EGRESS_SET_RULES) {
        reader.object = json_at(object, "rules");
        read_rules(&reader, rules);
        message->rules = rules;
    }
    if (reader.wrong)
        return error_set(error, ERROR_PROTOCOL, "a message has a bad \"%s\"", reader.wrong);
    return 1;
}
