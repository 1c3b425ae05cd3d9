#include "guest/net/udp.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/uio.h>
#include <unistd.h>

#include <linux/if_tun.h>

#include "common/loop/flow.h"
#include "common/loop/loop.h"
#include "common/net/endpoint.h"
#include "guest/channel.h"
#include "guest/net/standin.h"

enum {
    CONVERSATION_LIMIT = 2048,
    REFUSAL_MS = 30000, /* a flow that ends later than this after a datagram has only gone quiet */
};

struct headers {
    struct iphdr ip;
    struct udphdr udp;
};

struct conversation {
    struct headers first; /* of the datagram that began it */
    struct flow *flow;
    uint64_t last_sent; /* by the loop's clock */
    TAILQ_ENTRY(conversation) by_age;
};

static struct watch *device;
/* The one that was used last comes first. */
static TAILQ_HEAD(conversations,
                  conversation) conversations = TAILQ_HEAD_INITIALIZER(conversations);
static size_t conversation_count;

static uint16_t checksum(const void *data, size_t length)
{
    uint32_t sum = 0;
    for (size_t at = 0; at + 2 <= length; at += 2) {
        uint16_t word;
        memcpy(&word, (const char *)data + at, sizeof(word));
        sum += word;
    }
    while (sum >> 16)
        sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~sum;
}

static void send_back(const struct headers *cause, uint8_t protocol, const void *header,
                      size_t header_length, const void *data, size_t length)
{
    struct iphdr ip = {
        .version = 4,
        .ihl = 5,
        .ttl = 64,
        .protocol = protocol,
        .tot_len = htons((uint16_t)(sizeof(ip) + header_length + length)),
        .saddr = cause->ip.daddr,
        .daddr = cause->ip.saddr,
    };
    ip.check = checksum(&ip, sizeof(ip));
    const struct iovec parts[] = {
        {&ip, sizeof(ip)}, {(void *)header, header_length}, {(void *)data, length}};
    /* A datagram that does not fit is lost, as on any network. */
    const ssize_t ignored = writev(watch_fd(device), parts, COUNT_OF(parts));
    (void)ignored;
}

static bool on_reply(void *context, const char *data, size_t length)
{
    const struct conversation *conversation = context;
    struct udphdr udp = {0};
    udp.source = conversation->first.udp.dest;
    udp.dest = conversation->first.udp.source;
    udp.len = htons((uint16_t)(sizeof(udp) + length));
    send_back(&conversation->first, IPPROTO_UDP, &udp, sizeof(udp), data, length);
    return true;
}

static void forget(struct conversation *conversation)
{
    TAILQ_REMOVE(&conversations, conversation, by_age);
    conversation_count--;
    free(conversation);
}

static void refuse(const struct headers *cause)
{
    struct {
        struct icmphdr icmp;
        struct headers cause;
    } refusal = {{.type = ICMP_DEST_UNREACH, .code = ICMP_PORT_UNREACH}, *cause};
    refusal.icmp.checksum = checksum(&refusal, sizeof(refusal));
    send_back(cause, IPPROTO_ICMP, &refusal, sizeof(refusal), NULL, 0);
}

/* A sender that the policy or the far side has refused hears so at once. */
static void on_closed(void *context)
{
    struct conversation *conversation = context;
    if (uv_now(loop_get()) - conversation->last_sent < REFUSAL_MS)
        refuse(&conversation->first);
    forget(conversation);
}

static struct conversation *find(const struct headers *headers)
{
    struct conversation *conversation;
    TAILQ_FOREACH (conversation, &conversations, by_age) {
        const struct headers *first = &conversation->first;
        if (first->ip.daddr == headers->ip.daddr && first->udp.dest == headers->udp.dest &&
            first->udp.source == headers->udp.source)
            return conversation;
    }
    return NULL;
}

static struct conversation *begin(const struct headers *headers)
{
    static const struct flow_handler handler = {on_reply, on_closed};
    AUTO_FREE char *host = standin_host(headers->ip.daddr);
    if (!host) {
        refuse(headers);
        return NULL;
    }
    AUTO_FREE char *target = endpoint_target(TRANSPORT_UDP, host, ntohs(headers->udp.dest));
    struct stream *stream = channel_open(target);
    if (!stream)
        return NULL;
    if (conversation_count == CONVERSATION_LIMIT) {
        struct conversation *oldest = TAILQ_LAST(&conversations, conversations);
        flow_free(oldest->flow);
        forget(oldest);
    }
    struct conversation *conversation = memory_new(sizeof(*conversation));
    *conversation =
        (struct conversation){.first = *headers, .flow = flow_new(stream, &handler, conversation)};
    TAILQ_INSERT_HEAD(&conversations, conversation, by_age);
    conversation_count++;
    return conversation;
}

static void carry(const struct headers *headers, const char *data, size_t length)
{
    struct conversation *conversation = find(headers);
    if (!conversation)
        conversation = begin(headers);
    if (!conversation)
        return;
    TAILQ_REMOVE(&conversations, conversation, by_age);
    TAILQ_INSERT_HEAD(&conversations, conversation, by_age);
    conversation->last_sent = uv_now(loop_get());
    flow_send(conversation->flow, data, length);
}

static void on_packet(void *context)
{
    (void)context;
    static char packet[IP_MAXPACKET];
    struct headers headers;
    const ssize_t length = read(watch_fd(device), packet, sizeof(packet));
    if (length < (ssize_t)sizeof(headers))
        return;
    memcpy(&headers, packet, sizeof(headers));
    if (headers.ip.version != 4 || headers.ip.ihl != 5 || headers.ip.protocol != IPPROTO_UDP ||
        (ntohs(headers.ip.frag_off) & (IP_MF | IP_OFFMASK)))
        return;
    carry(&headers, packet + sizeof(headers), (size_t)length - sizeof(headers));
}

int udp_start(struct error *error)
{
    struct ifreq request = {.ifr_name = "yard0"};
    request.ifr_flags = IFF_TUN | IFF_NO_PI;
    AUTO_CLOSE int fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (ioctl(fd, TUNSETIFF, &request) < 0)
        return error_errno(error, "cannot open the tun device");
    device = watch_new(memory_take_fd(&fd), on_packet, NULL);
    return 0;
}
