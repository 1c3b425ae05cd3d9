#include "model/egress_rules.h"

#include <stdlib.h>

#include "common/text.h"

void egress_rules_copy(struct egress_rules *to, const struct egress_rules *from)
{
    *to = (struct egress_rules){
        .generation = from->generation,
        .proxy.http = text_copy_optional(from->proxy.http),
        .proxy.https = text_copy_optional(from->proxy.https),
        .proxy.all = text_copy_optional(from->proxy.all),
        .proxy.exceptions = text_copy_optional(from->proxy.exceptions),
        .ssh_agent_socket = text_copy_optional(from->ssh_agent_socket),
        .image_cache.limit = from->image_cache.limit,
        .image_cache.folder = text_copy_optional(from->image_cache.folder),
        .image_cache.certificates = text_copy_optional(from->image_cache.certificates),
        .project = from->project,
        .ask_seconds = from->ask_seconds,
    };
    broker_terms_copy(&to->broker, &from->broker);
    policy_copy(&to->policy, &from->policy);
    port_list_add_all(&to->host_ports, &from->host_ports);
    port_list_add_all(&to->guarded_ports, &from->guarded_ports);
}

void egress_rules_free(struct egress_rules *rules)
{
    policy_free(&rules->policy);
    port_list_free(&rules->host_ports);
    port_list_free(&rules->guarded_ports);
    free(rules->proxy.http);
    free(rules->proxy.https);
    free(rules->proxy.all);
    free(rules->proxy.exceptions);
    free(rules->ssh_agent_socket);
    free(rules->image_cache.folder);
    free(rules->image_cache.certificates);
    broker_terms_free(&rules->broker);
    *rules = (struct egress_rules){0};
}

bool egress_rules_same_cache(const struct egress_rules *a, const struct egress_rules *b)
{
    return a->image_cache.limit == b->image_cache.limit &&
           text_equal_optional(a->image_cache.folder, b->image_cache.folder) &&
           text_equal_optional(a->image_cache.certificates, b->image_cache.certificates);
}
