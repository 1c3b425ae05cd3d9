/* The behaviours of UDP and ICMP. */
#include <netinet/ip_icmp.h>
#include <string.h>

#include "tests/net_probe/behaviours.h"

enum {
    ECHO_PATIENCE = 30,
};

static uint8_t reply[UINT16_MAX];

/* Any network may lose a datagram, so it goes again each second. Gives the reply's length. */
static size_t exchange(int fd, const void *data, size_t length, unsigned seconds)
{
    for (unsigned i = 0; i < seconds; i++) {
        trial_require(wire_send(fd, data, length));
        if (!trial_await_input(fd, 1))
            continue;
        const ssize_t count = recv(fd, reply, sizeof(reply), 0);
        trial_require(count >= 0);
        return (size_t)count;
    }
    trial_conclude("no answer");
}

void datagram_echo(const struct trial *trial)
{
    static uint8_t datagram[UINT16_MAX];
    const size_t length = (uint16_t)trial->amount;
    for (size_t i = 0; i < length; i++)
        datagram[i] = (uint8_t)(i % 251);
    const int fd = trial_connect(trial->name, trial->first_port, SOCK_DGRAM);
    const size_t echoed = exchange(fd, datagram, length, ECHO_PATIENCE);
    trial_conclude(echoed == length && memcmp(reply, datagram, length) == 0 ? "echoed" : "damaged");
}

void datagram_closed_port(const struct trial *trial)
{
    const int fd = trial_connect(trial->name, trial->first_port + PORT_CLOSED, SOCK_DGRAM);
    exchange(fd, WIRE_GREETING, strlen(WIRE_GREETING), trial->amount);
    trial_conclude("answered");
}

void datagram_ping(const struct trial *trial)
{
    const struct addrinfo *address = trial_resolve(trial->name, 0, SOCK_DGRAM);
    const struct icmphdr ping = {.type = ICMP_ECHO};
    const int fd = socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP);
    trial_require(fd >= 0);
    trial_require(connect(fd, address->ai_addr, address->ai_addrlen) == 0);
    exchange(fd, &ping, sizeof(ping), trial->amount);
    trial_conclude("answered");
}
