#include "guest/net/syn_queue.h"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <string.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink_queue.h>

#include "common/loop/loop.h"

/* As in hold.nft. */
enum {
    QUEUE = 1,
    MARK_RESET = 0x79640001,
    MARK_HOST_UNREACHABLE = 0x79640002,
    MARK_NETWORK_UNREACHABLE = 0x79640003,
};

enum {
    PACKET_BYTES = 128, /* enough for the headers */
    MESSAGE_SIZE = 1024,
    /* Past either, the kernel drops a packet, and its sender tries again. */
    HELD_LIMIT = 32768,
    UNREAD_BYTES = 16 * 1024 * 1024,
};

struct message {
    _Alignas(struct nlmsghdr) char bytes[MESSAGE_SIZE];
};

static struct mnl_socket *netlink;
static syn_queue_handler *handle;

static struct nlmsghdr *begin_request(struct message *message, enum nfqnl_msg_types type)
{
    struct nlmsghdr *request = mnl_nlmsg_put_header(message->bytes);
    request->nlmsg_type = (uint16_t)(NFNL_SUBSYS_QUEUE << 8 | type);
    request->nlmsg_flags = NLM_F_REQUEST;
    struct nfgenmsg *queue = mnl_nlmsg_put_extra_header(request, sizeof(*queue));
    queue->res_id = htons(QUEUE);
    return request;
}

static void send_verdict(uint32_t packet, uint32_t verdict, uint32_t mark)
{
    struct message message = {0};
    struct nlmsghdr *request = begin_request(&message, NFQNL_MSG_VERDICT);
    const struct nfqnl_msg_verdict_hdr header = {.verdict = htonl(verdict), .id = htonl(packet)};
    mnl_attr_put(request, NFQA_VERDICT_HDR, sizeof(header), &header);
    if (mark)
        mnl_attr_put_u32(request, NFQA_MARK, htonl(mark));
    mnl_socket_sendto(netlink, request, request->nlmsg_len);
}

void syn_queue_answer(uint32_t packet, enum connect_outcome outcome)
{
    switch (outcome) {
    case CONNECT_DONE:
    case CONNECT_RESET:
        send_verdict(packet, NF_ACCEPT, 0);
        break;
    case CONNECT_BUSY:
    case CONNECT_NO_ANSWER:
        send_verdict(packet, NF_DROP, 0);
        break;
    case CONNECT_NO_ROUTE:
        send_verdict(packet, NF_REPEAT, MARK_HOST_UNREACHABLE);
        break;
    case CONNECT_NO_NETWORK:
        send_verdict(packet, NF_REPEAT, MARK_NETWORK_UNREACHABLE);
        break;
    default:
        send_verdict(packet, NF_REPEAT, MARK_RESET);
    }
}

static bool read_packet(const struct nlattr *payload, struct syn *syn)
{
    struct iphdr ip;
    struct tcphdr tcp;
    const size_t length = payload ? mnl_attr_get_payload_len(payload) : 0;
    if (length < sizeof(ip))
        return false;
    const char *packet = mnl_attr_get_payload(payload);
    memcpy(&ip, packet, sizeof(ip));
    const size_t tcp_at = (size_t)ip.ihl * 4;
    if (ip.version != 4 || length < tcp_at + sizeof(tcp))
        return false;
    memcpy(&tcp, packet + tcp_at, sizeof(tcp));
    syn->source_port = ntohs(tcp.source);
    syn->destination.sin_addr.s_addr = ip.daddr;
    syn->destination.sin_port = tcp.dest;
    return true;
}

static int collect_attribute(const struct nlattr *attribute, void *context)
{
    const struct nlattr **attributes = context;
    if (mnl_attr_get_type(attribute) <= NFQA_PAYLOAD)
        attributes[mnl_attr_get_type(attribute)] = attribute;
    return MNL_CB_OK;
}

static int on_message(const struct nlmsghdr *message, void *context)
{
    (void)context;
    const struct nlattr *attributes[NFQA_PAYLOAD + 1] = {0};
    mnl_attr_parse(message, sizeof(struct nfgenmsg), collect_attribute, attributes);
    if (!attributes[NFQA_PACKET_HDR])
        return MNL_CB_OK;
    const struct nfqnl_msg_packet_hdr *header = mnl_attr_get_payload(attributes[NFQA_PACKET_HDR]);
    struct syn syn = {.packet = ntohl(header->packet_id)};
    if (read_packet(attributes[NFQA_PAYLOAD], &syn))
        handle(&syn);
    else
        syn_queue_answer(syn.packet, CONNECT_NO_NETWORK);
    return MNL_CB_OK;
}

/* A new ruleset empties the queue. The kernel's complaint about a late answer is passed over. */
void syn_queue_drain(void)
{
    struct message message;
    ssize_t length;
    while ((length = mnl_socket_recvfrom(netlink, message.bytes, sizeof(message.bytes))) > 0)
        mnl_cb_run(message.bytes, (size_t)length, 0, 0, on_message, NULL);
}

static void on_readable(void *context)
{
    (void)context;
    syn_queue_drain();
}

static ssize_t join_queue(void)
{
    struct message message = {0};
    struct nlmsghdr *request = begin_request(&message, NFQNL_MSG_CONFIG);
    const struct nfqnl_msg_config_cmd command = {.command = NFQNL_CFG_CMD_BIND};
    const struct nfqnl_msg_config_params mode = {.copy_range = htonl(PACKET_BYTES),
                                                 .copy_mode = NFQNL_COPY_PACKET};
    mnl_attr_put(request, NFQA_CFG_CMD, sizeof(command), &command);
    mnl_attr_put(request, NFQA_CFG_PARAMS, sizeof(mode), &mode);
    mnl_attr_put_u32(request, NFQA_CFG_QUEUE_MAXLEN, htonl(HELD_LIMIT));
    return mnl_socket_sendto(netlink, request, request->nlmsg_len);
}

int syn_queue_start(syn_queue_handler *handler, struct error *error)
{
    handle = handler;
    netlink = mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (!netlink || join_queue() < 0)
        return error_errno(error, "cannot take the firewall's queue");
    const int fd = mnl_socket_get_fd(netlink);
    setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){UNREAD_BYTES}, sizeof(int));
    mnl_socket_setsockopt(netlink, NETLINK_NO_ENOBUFS, &(int){1}, sizeof(int));
    /* Both last as long as the agent. */
    watch_new(fd, on_readable, NULL);
    return 0;
}
