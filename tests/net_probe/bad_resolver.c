#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <err.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/net_probe/server.h"
#include "tests/net_probe/wire.h"

enum {
    DELAY_US = 300 * 1000,
    QUEUE_BYTES = 8 * 1024 * 1024,
};

struct query {
    struct sockaddr_in asker;
    union {
        HEADER header;
        uint8_t bytes[NS_PACKETSZ];
    };
    size_t length;
};

static int server;
static struct in_addr answer;

static void add_address(struct query *query)
{
    uint8_t *at = query->bytes + query->length;
    NS_PUT16(NS_CMPRSFLGS << 8 | NS_HFIXEDSZ, at); /* the question's name */
    NS_PUT16(ns_t_a, at);
    NS_PUT16(ns_c_in, at);
    NS_PUT32(0, at);
    NS_PUT16(sizeof(answer), at);
    memcpy(at, &answer, sizeof(answer));
    query->length = (size_t)(at - query->bytes) + sizeof(answer);
    query->header.ancount = htons(1);
}

/* Turns the query into its reply. Gives false if it gets none. */
static bool make_reply(struct query *query)
{
    char name[NS_MAXDNAME];
    const uint8_t *question = query->bytes + NS_HFIXEDSZ;
    const int name_length =
        dn_expand(query->bytes, query->bytes + query->length, question, name, sizeof(name));
    if (name_length < 0)
        return false;
    const bool is_slow = strcasestr(name, ".slow.") != NULL;
    name[strcspn(name, ".")] = '\0';
    query->length = NS_HFIXEDSZ + (size_t)name_length + NS_QFIXEDSZ;
    query->header.qr = query->header.ra = 1;
    query->header.arcount = 0;
    if (strcasecmp(name, "mute") == 0)
        return false;
    if (strcasecmp(name, "servfail") == 0) {
        query->header.rcode = ns_r_servfail;
    } else if (strcasecmp(name, "refused") == 0) {
        query->header.rcode = ns_r_refused;
    } else {
        if (is_slow)
            usleep(DELAY_US);
        if (ns_get16(question + name_length) == ns_t_a)
            add_address(query);
    }
    return true;
}

static void *serve_query(void *argument)
{
    struct query *query = argument;
    if (make_reply(query))
        sendto(server, query->bytes, query->length, 0, (struct sockaddr *)&query->asker,
               sizeof(query->asker));
    free(query);
    return NULL;
}

static struct in_addr parse_address(const char *text)
{
    struct in_addr address;
    if (inet_pton(AF_INET, text, &address) != 1)
        errx(2, "%s is no IPv4 address", text);
    return address;
}

noreturn void bad_resolver_run(uint16_t port, const char *own_address, const char *answer_address)
{
    const struct sockaddr_in local = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = parse_address(own_address)};
    answer = parse_address(answer_address);
    server = socket(AF_INET, SOCK_DGRAM, 0);
    /* dnsmasq may have the same port on all addresses. */
    setsockopt(server, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(server, (const struct sockaddr *)&local, sizeof(local)) < 0)
        err(1, "cannot bind port %u", port);
    setsockopt(server, SOL_SOCKET, SO_RCVBUFFORCE, &(int){QUEUE_BYTES}, sizeof(int));
    for (;;) {
        struct query *query = calloc(1, sizeof(*query));
        if (!query)
            err(1, "calloc");
        socklen_t size = sizeof(query->asker);
        const ssize_t length = recvfrom(server, query->bytes, sizeof(query->bytes), 0,
                                        (struct sockaddr *)&query->asker, &size);
        if (length < 0)
            err(1, "cannot receive a query");
        query->length = (size_t)length;
        wire_start_thread(serve_query, query);
    }
}
