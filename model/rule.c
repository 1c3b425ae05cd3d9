#include "model/rule.h"

#include <string.h>

#include "common/buffer.h"
#include "common/text.h"

static bool parse_span(char *text, struct rule_span *span)
{
    uint64_t first = 1, last = UINT16_MAX;
    if (!text_equal(text, "*")) {
        const char *start = strsep(&text, "-");
        if (!text_to_number(start, UINT16_MAX, &first) ||
            !text_to_number(text ? text : start, UINT16_MAX, &last))
            return false;
    }
    *span = (struct rule_span){(uint16_t)first, (uint16_t)last};
    return first > 0 && first <= last;
}

static bool parse_ports(char *text, struct rule *rule)
{
    rule->bare = !text;
    if (rule->bare && rule->kind == RULE_RANGE) {
        rule->spans[rule->span_count++] = (struct rule_span){1, UINT16_MAX};
    } else if (rule->bare) {
        rule->spans[rule->span_count++] = (struct rule_span){80, 80};
        rule->spans[rule->span_count++] = (struct rule_span){443, 443};
    }
    while (text)
        if (rule->span_count == RULE_PORT_SPANS ||
            !parse_span(strsep(&text, ","), &rule->spans[rule->span_count++]))
            return false;
    return true;
}

/* Cuts the ports off. An IPv6 address has them after brackets or after its prefix length. */
static char *split_ports(char **host)
{
    char *bracket = strchr(*host, ']');
    if (**host == '[' && bracket && (!bracket[1] || bracket[1] == ':')) {
        (*host)++;
        *bracket = '\0';
        return bracket[1] ? bracket + 2 : NULL;
    }
    char *slash = strchr(*host, '/');
    char *colon = strchr(slash ? slash : *host, ':');
    if (!colon || strchr(colon + 1, ':'))
        return NULL;
    *colon = '\0';
    return colon + 1;
}

int rule_parse(const char *text, struct rule *rule, struct error *error)
{
    AUTO_FREE char *copy = text_copy(text);
    char *host = copy;
    *rule = (struct rule){0};
    if (strstr(text, "://"))
        return error_set(
            error, ERROR_CONFIG,
            "\"%s\" is a URL; write only its host, such as example.com or example.com:8443", text);
    char *ports = split_ports(&host);
    if (address_parse_range(host, &rule->range)) {
        rule->kind = RULE_RANGE;
        if (address_classify(&rule->range.base, NULL) == ADDRESS_LOOPBACK &&
            !address_is_any(&rule->range.base))
            return error_set(error, ERROR_CONFIG,
                             "\"%s\" is the host's loopback; list its port under network.hostPorts",
                             text);
    } else {
        rule->kind = text_starts(host, "*.") ? RULE_WILDCARD : RULE_NAME;
        if (!endpoint_clean_name(host + (rule->kind == RULE_WILDCARD ? 2 : 0), rule->name))
            return error_set(error, ERROR_CONFIG,
                             "\"%s\" is not a host name, a *.wildcard, an address or a range",
                             text);
    }
    if (!parse_ports(ports, rule))
        return error_set(error, ERROR_CONFIG,
                         "\"%s\" has bad ports; write them as :22, :80,443, :8000-8100 or :*",
                         text);
    return 0;
}

char *rule_text(const struct rule *rule)
{
    struct buffer text = {0};
    if (rule->kind != RULE_RANGE)
        buffer_printf(&text, "%s%s", rule->kind == RULE_WILDCARD ? "*." : "", rule->name);
    else if (address_is_v4(&rule->range.base) || rule->bare)
        buffer_add_text(&text, address_range_text(&rule->range).text);
    else
        buffer_printf(&text, "[%s]", address_range_text(&rule->range).text);
    for (size_t i = 0; i < rule->span_count && !rule->bare; i++) {
        buffer_printf(&text, "%c%u", i ? ',' : ':', rule->spans[i].first);
        if (rule->spans[i].last != rule->spans[i].first)
            buffer_printf(&text, "-%u", rule->spans[i].last);
    }
    return buffer_take(&text);
}

bool rule_covers_port(const struct rule *rule, uint16_t port)
{
    for (size_t i = 0; i < rule->span_count; i++)
        if (port >= rule->spans[i].first && port <= rule->spans[i].last)
            return true;
    return port == RULE_ANY_PORT;
}

bool rule_covers_name(const struct rule *rule, const char *name)
{
    if (rule->kind != RULE_WILDCARD)
        return rule->kind == RULE_NAME && text_equal(rule->name, name);
    const size_t length = strlen(name), tail = strlen(rule->name);
    return length > tail && text_ends(name, rule->name) && name[length - tail - 1] == '.';
}

bool rule_covers_address(const struct rule *rule, const struct address *address)
{
    return rule->kind == RULE_RANGE && address_in(address, &rule->range);
}

static bool covers_hosts(const struct rule *rule, const struct rule *other)
{
    if (other->kind == RULE_RANGE)
        return rule_covers_address(rule, &other->range.base) &&
               rule->range.prefix <= other->range.prefix;
    if (other->kind == RULE_NAME)
        return rule_covers_name(rule, other->name);
    return rule->kind == RULE_WILDCARD &&
           (text_equal(rule->name, other->name) || rule_covers_name(rule, other->name));
}

/* The first port that a rule leaves out is a span's own first, or follows one of the rule's. */
static bool covers_span(const struct rule *rule, const struct rule_span *span)
{
    for (size_t i = 0; i < rule->span_count; i++) {
        const uint16_t last = rule->spans[i].last;
        if (last >= span->first && last < span->last && !rule_covers_port(rule, last + 1))
            return false;
    }
    return rule_covers_port(rule, span->first);
}

bool rule_covers_rule(const struct rule *rule, const struct rule *other)
{
    if (!covers_hosts(rule, other))
        return false;
    for (size_t i = 0; i < other->span_count; i++)
        if (!covers_span(rule, &other->spans[i]))
            return false;
    return true;
}
