#include "daemon/egress/egress_report.h"

#include "common/text.h"
#include "daemon/egress/egress_log.h"
#include "model/suggestion.h"

static bool is_look_up(const json_t *entry)
{
    return json_count(entry, "port") == RULE_ANY_PORT;
}

/* Caller frees. */
static char *host_and_reason(const json_t *entry)
{
    return text_format("%s %s", json_text(entry, "host"), json_text(entry, "reason"));
}

static void fold_look_ups(json_t *entries)
{
    json_auto_t *connections = json_object();
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        AUTO_FREE char *key = host_and_reason(entry);
        if (!is_look_up(entry))
            json_object_set(connections, key, entry);
    }
    for (size_t i = json_array_size(entries); i-- > 0;) {
        const json_t *look_up = json_array_get(entries, i);
        AUTO_FREE char *key = host_and_reason(look_up);
        json_t *connection = json_object_get(connections, key);
        if (!is_look_up(look_up) || !connection)
            continue;
        if (json_count(look_up, "last") > json_count(connection, "last"))
            json_object_set(connection, "last", json_at(look_up, "last"));
        /* An unlisted name's look-up leads on to a connection. Any other ends its attempt. */
        if (!text_equal(json_text(look_up, "reason"), policy_verdict_text(VERDICT_UNLISTED))) {
            const uint64_t count = json_count(connection, "count") + json_count(look_up, "count");
            json_object_set_new(connection, "count", json_integer((json_int_t)count));
        }
        json_array_remove(entries, i);
    }
}

static json_t *text_or_null(const char *text)
{
    return text ? json_string(text) : json_null();
}

static void add_hint(json_t *entry, const struct hint_basis *basis)
{
    struct decision decision;
    const bool is_understood = egress_log_read_entry(entry, &decision);
    AUTO_HINT struct hint hint = {0};
    if (is_understood)
        hint = hint_for(basis, &decision);
    const bool was_refused = !json_flag(entry, "allowed");
    json_object_set_new(entry, "allowed_now",
                        json_boolean(is_understood && hint.verdict == VERDICT_ALLOWED));
    json_object_set_new(
        entry, "obstacle",
        json_boolean(is_understood && policy_verdict_is_obstacle(decision.verdict)));
    AUTO_FREE char *rule = is_understood ? decision_own_rule(&decision) : NULL;
    json_object_set_new(entry, "rule", text_or_null(rule));
    json_object_set_new(entry, "allow_rules", text_list_to_json(&hint.rules));
    json_object_set_new(entry, "command", text_or_null(was_refused ? hint.command : NULL));
    json_object_set_new(entry, "advice", text_or_null(was_refused ? hint.advice : NULL));
}

void egress_report_add_hints(json_t *entries, const struct hint_basis *basis)
{
    fold_look_ups(entries);
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry)
        add_hint(entry, basis);
}

json_t *egress_report_suggest(const json_t *entries, const struct hint_basis *basis)
{
    AUTO_FREE struct decision *decisions =
        memory_resize(NULL, json_array_size(entries), sizeof(*decisions));
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (egress_log_read_entry(json_array_get(entries, i), &decisions[count]))
            count++;
    AUTO_SUGGESTION struct suggestion suggestion = {0};
    suggestion_make(basis, decisions, count, &suggestion);
    return suggestion_to_json(&suggestion);
}
