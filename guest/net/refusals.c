#include "guest/net/refusals.h"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <netinet/ip.h>
#include <string.h>

#include <linux/netfilter/nfnetlink_log.h>

#include "common/loop/loop.h"
#include "common/net/endpoint.h"
#include "common/text.h"
#include "guest/channel.h"

enum {
    LOG_GROUP = 1,      /* as in the ruleset's log statement */
    PACKET_BYTES = 128, /* enough for the headers */
    MESSAGE_SIZE = 8192,
};

static struct mnl_socket *netlink;

static void report(const uint8_t *packet, size_t length)
{
    struct iphdr header;
    if (length < sizeof(header))
        return;
    memcpy(&header, packet, sizeof(header));
    const size_t port_at = (size_t)header.ihl * 4 + 2;
    if (header.version != 4 || length < port_at + 2 ||
        (header.protocol != IPPROTO_TCP && header.protocol != IPPROTO_UDP))
        return;
    const struct address address = address_from_v4(&header.daddr);
    AUTO_FREE char *endpoint = endpoint_target(
        header.protocol == IPPROTO_TCP ? TRANSPORT_TCP : TRANSPORT_UDP, address_text(&address).text,
        (uint16_t)(packet[port_at] << 8 | packet[port_at + 1]));
    AUTO_FREE char *target = text_format("refused %s", endpoint);
    struct stream *stream = channel_open(target);
    if (stream)
        stream_release(stream);
}

static int on_attribute(const struct nlattr *attribute, void *context)
{
    (void)context;
    if (mnl_attr_get_type(attribute) == NFULA_PAYLOAD)
        report(mnl_attr_get_payload(attribute), mnl_attr_get_payload_len(attribute));
    return MNL_CB_OK;
}

static int on_message(const struct nlmsghdr *message, void *context)
{
    return mnl_attr_parse(message, sizeof(struct nfgenmsg), on_attribute, context);
}

static void on_readable(void *context)
{
    _Alignas(struct nlmsghdr) char block[MESSAGE_SIZE];
    const ssize_t length = mnl_socket_recvfrom(netlink, block, sizeof(block));
    if (length > 0)
        mnl_cb_run(block, (size_t)length, 0, 0, on_message, context);
}

static ssize_t join_log_group(void)
{
    _Alignas(struct nlmsghdr) char block[MESSAGE_SIZE] = {0};
    struct nlmsghdr *request = mnl_nlmsg_put_header(block);
    request->nlmsg_type = NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_CONFIG;
    request->nlmsg_flags = NLM_F_REQUEST;
    struct nfgenmsg *group = mnl_nlmsg_put_extra_header(request, sizeof(*group));
    group->res_id = htons(LOG_GROUP);

    const struct nfulnl_msg_config_cmd command = {.command = NFULNL_CFG_CMD_BIND};
    const struct nfulnl_msg_config_mode mode = {.copy_range = htonl(PACKET_BYTES),
                                                .copy_mode = NFULNL_COPY_PACKET};
    mnl_attr_put(request, NFULA_CFG_CMD, sizeof(command), &command);
    mnl_attr_put(request, NFULA_CFG_MODE, sizeof(mode), &mode);
    /* Otherwise the kernel holds packets back for a second, and sends them as one datagram. */
    mnl_attr_put_u32(request, NFULA_CFG_QTHRESH, htonl(1));
    return mnl_socket_sendto(netlink, request, request->nlmsg_len);
}

int refusals_start(struct error *error)
{
    netlink = mnl_socket_open2(NETLINK_NETFILTER, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (!netlink || join_log_group() < 0)
        return error_errno(error, "cannot follow the firewall's log");
    /* Both last as long as the agent. */
    watch_new(mnl_socket_get_fd(netlink), on_readable, NULL);
    return 0;
}
