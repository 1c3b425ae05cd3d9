#include "model/egress_rules.h"

#include <stdlib.h>

#include "common/text.h"

static char *copy_optional(const char *text)
{
    return text ? text_copy(text) : NULL;
}

void egress_rules_copy(struct egress_rules *to, const struct egress_rules *from)
{
    *to = (struct egress_rules){
        .generation = from->generation,
        .proxy.http = copy_optional(from->proxy.http),
        .proxy.https = copy_optional(from->proxy.https),
        .proxy.all = copy_optional(from->proxy.all),
        .proxy.exceptions = copy_optional(from->proxy.exceptions),
        .ssh_agent_socket = copy_optional(from->ssh_agent_socket),
    };
    policy_copy(&to->policy, &from->policy);
    port_list_add_all(&to->host_ports, &from->host_ports);
}

void egress_rules_free(struct egress_rules *rules)
{
    policy_free(&rules->policy);
    port_list_free(&rules->host_ports);
    free(rules->proxy.http);
    free(rules->proxy.https);
    free(rules->proxy.all);
    free(rules->proxy.exceptions);
    free(rules->ssh_agent_socket);
    *rules = (struct egress_rules){0};
}
