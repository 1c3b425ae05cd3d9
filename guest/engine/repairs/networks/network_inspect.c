#include <arpa/inet.h>
#include <limits.h>
#include <string.h>

#include "guest/engine/repairs/functions.h"

static bool bit_at(const uint8_t *address, size_t place)
{
    return address[place / CHAR_BIT] & (0x80U >> (place % CHAR_BIT));
}

/* podman keeps a range as its first usable address and its last. Gives NULL if there is none. */
static json_t *range_as_prefix(const json_t *range)
{
    const char *start = json_text(range, "start_ip");
    const int family = strchr(start, ':') ? AF_INET6 : AF_INET;
    uint8_t first[sizeof(struct in6_addr)] = {0}, last[sizeof(struct in6_addr)] = {0};
    if (inet_pton(family, start, first) != 1 ||
        inet_pton(family, json_text(range, "end_ip"), last) != 1)
        return NULL;
    const size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    size_t shared = 0;
    while (shared < size * CHAR_BIT && bit_at(first, shared) == bit_at(last, shared))
        shared++;
    if (shared < size * CHAR_BIT)
        first[size - 1] &= (uint8_t)~1U;
    char text[INET6_ADDRSTRLEN];
    return json_sprintf("%s/%zu", inet_ntop(family, first, text, sizeof(text)), shared);
}

/* Both of podman's APIs list the subnets in the same order. */
static void show_ranges(const struct transaction *transaction, json_t *network)
{
    json_auto_t *facts = NULL;
    transaction_ask(transaction, "GET", NULL, &facts, LIBPOD_API "/networks/%s/json",
                    json_text(network, "Id"));
    json_t *subnet;
    size_t index;
    json_array_foreach (json_at(facts, "subnets"), index, subnet) {
        json_auto_t *range = range_as_prefix(json_at(subnet, "lease_range"));
        if (range)
            json_object_set(json_array_get(json_at(network, "IPAM.Config"), index), "IPRange",
                            range);
    }
}

void network_inspect_show_settings(struct transaction *transaction)
{
    json_t *network = transaction->result;
    if (!transaction_succeeded(transaction))
        return;
    show_ranges(transaction, network);
    json_t *options = json_at(network, "Options"), *mtu = json_at(options, "mtu");
    if (mtu) {
        json_object_set(options, "com.docker.network.driver.mtu", mtu);
        json_object_del(options, "mtu");
    }
    /* podman repeats the name of the driver there. */
    json_object_set_new(json_at(network, "IPAM"), "Options", json_null());
}
