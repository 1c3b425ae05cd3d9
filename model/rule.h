/* One entry of an allow list: a name, a wildcard or a range, and its ports. */
#pragma once

#include "common/error.h"
#include "common/net/endpoint.h"

enum rule_kind {
    RULE_NAME,
    RULE_WILDCARD, /* every name below `name`, but not `name` itself */
    RULE_RANGE,
};

enum {
    RULE_PORT_SPANS = 8,
    RULE_ANY_PORT = 0, /* as a question: is there any port for this? */
};

struct rule {
    enum rule_kind kind;
    char name[HOST_NAME_SIZE];
    struct address_range range;
    struct rule_span {
        uint16_t first, last;
    } spans[RULE_PORT_SPANS];
    size_t span_count;
    bool bare; /* written without ports: 80 and 443 for a name, all for a range */
};

int rule_parse(const char *text, struct rule *rule, struct error *error);
/* Its one spelling. Caller frees. */
char *rule_text(const struct rule *rule);
/* Whether the first permits every connection that the second does. */
bool rule_covers_rule(const struct rule *rule, const struct rule *other);
bool rule_covers_port(const struct rule *rule, uint16_t port);
bool rule_covers_name(const struct rule *rule, const char *name);
bool rule_covers_address(const struct rule *rule, const struct address *address);
