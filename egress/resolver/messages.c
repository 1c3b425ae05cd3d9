#include "egress/resolver/messages.h"

bool resolver_type_is_served(uint32_t type)
{
    const bool is_protocol = type == ns_t_opt || (type >= ns_t_tkey && type < ns_t_any);
    return type > 0 && type <= UINT16_MAX && !is_protocol;
}

bool resolver_addresses_are(const struct resolver_addresses *addresses, enum address_class class)
{
    for (size_t i = 0; i < addresses->count; i++)
        if (address_classify(&addresses->items[i].address, NULL) != class)
            return false;
    return addresses->count > 0;
}

struct resolver_addresses resolver_loopback(void)
{
    struct resolver_addresses loopback = {.count = 2};
    address_parse("127.0.0.1", &loopback.items[0].address);
    address_parse("::1", &loopback.items[1].address);
    return loopback;
}
