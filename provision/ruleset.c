#include "provision/ruleset.h"

#include "common/buffer.h"
#include "common/protocol/channel.h"
#include "common/text.h"

/* Only parsed addresses and numbers are written, never a user's own text. */
static void add_range(struct buffer *rules, const struct address_range *range,
                      const struct rule *ports, const char *verdict)
{
    if (!address_is_v4(&range->base))
        return;
    buffer_printf(rules, "\t\tip daddr %s", address_range_text(range).text);
    if (ports && !ports->bare) {
        buffer_add_text(rules, " th dport {");
        for (size_t i = 0; i < ports->span_count; i++) {
            buffer_printf(rules, "%s %u", i ? "," : "", ports->spans[i].first);
            if (ports->spans[i].last != ports->spans[i].first)
                buffer_printf(rules, "-%u", ports->spans[i].last);
        }
        buffer_add_text(rules, " }");
    }
    buffer_printf(rules, " %s\n", verdict);
}

static void add_entries(struct buffer *rules, const struct policy *policy, bool denials)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct rule *rule = &policy->entries[i].rule;
        if (rule->kind == RULE_RANGE && (policy->entries[i].effect == POLICY_DENY) == denials)
            add_range(rules, &rule->range, rule, denials ? "goto refuse" : "accept");
    }
}

static bool is_guarded(const struct address_block *block, const struct policy *policy)
{
    return block->class != ADDRESS_PRIVATE || policy->mode != POLICY_OPEN;
}

static void add_mode(struct buffer *rules, const struct policy *policy)
{
    if (policy->mode == POLICY_NONE)
        return;
    add_entries(rules, policy, true);
    add_entries(rules, policy, false);
    if (policy->mode == POLICY_ALLOWLIST && !policy->asks)
        return;
    for (const struct address_block *block = address_blocks; block->range; block++) {
        struct address_range range;
        if (address_parse_range(block->range, &range) && is_guarded(block, policy))
            add_range(rules, &range, NULL, "goto refuse");
    }
    buffer_add_text(rules, "\t\taccept\n");
}

char *ruleset_render(const struct policy *policy, struct digest_text *mark)
{
    AUTO_BUFFER struct buffer rules = {0};
    add_mode(&rules, policy);
    *mark = digest_of_text(buffer_text(&rules), 16);
    /* Only yard's own table is replaced, in one transaction. The host judges names. */
    return text_format("table inet yard\n"
                       "delete table inet yard\n"
                       "table inet yard {\n"
                       "\tchain refuse {\n"
                       "\t\tlog group 1\n"
                       "\t\treject\n"
                       "\t}\n"
                       "\tchain wall {\n"
                       "\t\ttype filter hook output priority -150; policy accept;\n"
                       "\t\toifname != \"yard0\" accept\n"
                       "\t\tmeta l4proto != { 6, 17 } goto refuse\n"
                       "\t\tip daddr " GUEST_PUBLIC_STANDINS " accept\n"
                       "\t\tip daddr " GUEST_PRIVATE_STANDINS " accept comment \"%s\"\n"
                       "%s"
                       "\t\tgoto refuse\n"
                       "\t}\n"
                       "\tchain steer {\n"
                       "\t\ttype nat hook output priority -100; policy accept;\n"
                       "\t\toifname \"yard0\" meta l4proto 6 redirect to :%d\n"
                       "\t}\n"
                       "}\n",
                       mark->text, buffer_text(&rules), GUEST_REDIRECT_PORT);
}

/* Lets through what the policy unlocks in a guarded range, and refuses the rest of it. */
static void add_guarded(struct buffer *rules, const struct policy *policy,
                        const struct address_range *guarded, bool host_owned)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct rule *rule = &policy->entries[i].rule;
        const struct address_range *overlap =
            rule->range.prefix > guarded->prefix ? &rule->range : guarded;
        const struct policy alone = {
            .mode = POLICY_PUBLIC, .entries = &policy->entries[i], .count = 1};
        if (address_in(&overlap->base, guarded) &&
            policy_check_address(&alone, NULL, &overlap->base,
                                 rule->bare ? 1 : rule->spans[0].first,
                                 host_owned) == VERDICT_ALLOWED)
            add_range(rules, overlap, rule, "accept");
    }
    add_range(rules, guarded, NULL, "goto refuse");
}

static void add_routed_mode(struct buffer *rules, const struct policy *policy,
                            const struct ruleset_route *route)
{
    struct address_range range;
    add_entries(rules, policy, true);
    for (size_t i = 0; route->host_addresses && i < route->host_addresses->count; i++)
        if (address_parse_range(route->host_addresses->items[i], &range))
            add_guarded(rules, policy, &range, true);
    for (const struct address_block *block = address_blocks; block->range; block++)
        if (address_parse_range(block->range, &range) && is_guarded(block, policy))
            add_guarded(rules, policy, &range, false);
    if (policy->mode == POLICY_ALLOWLIST)
        add_entries(rules, policy, false);
    else
        buffer_add_text(rules, "\t\taccept\n");
}

char *ruleset_render_routed(const struct policy *policy, const struct ruleset_route *route,
                            struct digest_text *mark)
{
    AUTO_BUFFER struct buffer rules = {0};
    /* In the narrower modes, queries would be a way out. */
    if (policy->mode >= POLICY_PUBLIC)
        buffer_printf(&rules, "\t\tip daddr { %s, %s } th dport 53 accept\n", route->gateway,
                      route->resolver);
    for (size_t i = 0; route->host_ports && i < route->host_ports->count; i++)
        buffer_printf(&rules, "\t\tip daddr %s th dport %u accept\n", route->gateway,
                      route->host_ports->items[i]);
    buffer_printf(&rules, "\t\tip daddr %s goto refuse\n", route->subnet);
    if (policy->mode != POLICY_NONE)
        add_routed_mode(&rules, policy, route);
    *mark = digest_of_text(buffer_text(&rules), 16);
    /* Its priority puts it ahead of address translation, which Lima uses for DNS. */
    return text_format("table inet yard\n"
                       "delete table inet yard\n"
                       "table inet yard {\n"
                       "\tchain refuse {\n"
                       "\t\tmeta l4proto 6 reject with tcp reset\n"
                       "\t\treject\n"
                       "\t}\n"
                       "\tchain wall {\n"
                       "\t\ttype filter hook output priority -150; policy drop;\n"
                       "\t\toifname \"lo\" accept comment \"%s\"\n"
                       "\t\tct direction reply accept\n"
                       "\t\tmeta nfproto ipv6 goto refuse\n"
                       "\t\tip daddr { %s, 255.255.255.255 } udp sport 68 udp dport 67 accept\n"
                       "\t\tmeta l4proto != { 6, 17 } goto refuse\n"
                       "%s"
                       "\t\tgoto refuse\n"
                       "\t}\n"
                       "}\n",
                       mark->text, route->gateway, buffer_text(&rules));
}
