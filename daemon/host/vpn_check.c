#include "daemon/host/vpn_check.h"

#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/advice.h"
#include "common/buffer.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "store/home.h"

/* It is public for certain, and says nothing of the project. */
#define PROBED_NAME "example.com"

enum {
    /* Such a client asks nobody before it answers, so a slow answer is not worth a slow `up`. */
    MENTION_MS = 200,
    FINDING_MS = 3000,
    IPV6_NETWORK_PREFIX = 64,
};

/* The look-up cannot be cancelled, so it holds this too. */
struct vpn_check {
    atomic_uint holders;
    struct policy policy;
    int64_t begun;
    int answered_fd;
    atomic_bool answered;
    struct text_list addresses; /* the look-up's own until `answered` */
};

static vpn_check_resolver *resolve;

void vpn_check_ask_host(const char *name, struct text_list *addresses)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(name, NULL, &wanted, &found) != 0)
        return;
    struct address address;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        if (address_from_socket(entry->ai_addr, &address))
            text_list_add_once(addresses, address_text(&address).text);
    freeaddrinfo(found);
}

void vpn_check_use(vpn_check_resolver *resolver)
{
    resolve = resolver;
}

void vpn_check_release_at(struct vpn_check **check)
{
    struct vpn_check *held = *check;
    *check = NULL;
    if (!held || --held->holders)
        return;
    policy_free(&held->policy);
    text_list_free(&held->addresses);
    memory_close_at(&held->answered_fd);
    free(held);
}

static void look_up(void *context)
{
    AUTO_VPN_CHECK struct vpn_check *check = context;
    resolve(PROBED_NAME, &check->addresses);
    check->answered = true;
    system_event_raise(check->answered_fd);
}

struct vpn_check *vpn_check_begin(const struct plan *plan)
{
    const enum policy_mode reach = plan->network.reach;
    if (!resolve || reach == POLICY_NONE || reach == POLICY_OPEN)
        return NULL;
    struct vpn_check *check = memory_new(sizeof(*check));
    check->holders = 2;
    check->begun = clock_now();
    check->answered_fd = system_event_new();
    plan_fill_policy(plan, &check->policy);
    loop_job(look_up, NULL, check);
    return check;
}

/* Gives the made-up address, borrowed, or NULL if there was none within `limit_ms` of the start. */
static const char *await_fake_address(const struct vpn_check *check, int limit_ms,
                                      const struct task *task)
{
    if (!check)
        return NULL;
    struct error ignored;
    const int64_t left = MAX(check->begun + limit_ms - clock_now(), 0);
    task_wait(task, check->answered_fd, POLLIN, (int)left, &ignored);
    if (!check->answered)
        return NULL;
    struct address address;
    for (size_t i = 0; i < check->addresses.count; i++)
        if (address_parse(check->addresses.items[i], &address) && policy_looks_fake(&address))
            return check->addresses.items[i];
    return NULL;
}

/* Such a client may make up IPv6 addresses too, for which there is no usual block. */
static void list_missing_ranges(const struct vpn_check *check, struct text_list *ranges)
{
    for (size_t i = 0; i < check->addresses.count; i++) {
        struct address address;
        if (!address_parse(check->addresses.items[i], &address) ||
            policy_is_fake_address(&check->policy, &address))
            continue;
        if (policy_looks_fake(&address)) {
            text_list_add_once(ranges, POLICY_USUAL_FAKE_RANGE);
        } else if (!address_is_v4(&address) &&
                   address_classify(&address, NULL) == ADDRESS_PRIVATE) {
            AUTO_FREE char *text =
                text_format("%s/%d", check->addresses.items[i], IPV6_NETWORK_PREFIX);
            struct address_range network;
            address_parse_range(text, &network);
            text_list_add_once(ranges, address_range_text(&network).text);
        }
    }
}

/* NULL if the user's config has all that is needed. Caller frees. */
static char *describe_fix(const struct vpn_check *check)
{
    AUTO_TEXT_LIST struct text_list ranges = {0};
    list_missing_ranges(check, &ranges);
    if (!ranges.count)
        return NULL;
    AUTO_BUFFER struct buffer list = {0};
    for (size_t i = 0; i < ranges.count; i++)
        buffer_printf(&list, "%s\"%s\"", i ? ", " : "", ranges.items[i]);
    AUTO_FREE char *path = path_join(home_places()->config, "config.yaml");
    return text_format("add `network: {fakeAddresses: [%s]}` to %s, then run `yard up`",
                       buffer_text(&list), path);
}

/* Caller frees. */
static char *describe_client(const char *address, bool is_fixed)
{
    return text_format("a VPN client seems to answer this host's look-ups with made-up addresses, "
                       "such as %s for " PROBED_NAME ", %s",
                       address,
                       is_fixed ? "and network.fakeAddresses covers them"
                                : "so yard refuses public hosts as private");
}

void vpn_check_mention(const struct vpn_check *check, const struct task *task)
{
    const char *address = await_fake_address(check, MENTION_MS, task);
    AUTO_FREE char *fix = address ? describe_fix(check) : NULL;
    if (!fix)
        return;
    AUTO_FREE char *detail = describe_client(address, false);
    task_report(task, TASK_NOTICE, "%s; %s", detail, fix);
}

void vpn_check_add_finding(const struct vpn_check *check, json_t *findings, const struct task *task)
{
    const char *address = await_fake_address(check, FINDING_MS, task);
    if (!address)
        return;
    AUTO_FREE char *fix = describe_fix(check);
    AUTO_FREE char *detail = describe_client(address, !fix);
    advice_add_finding(findings, "name look-ups", fix ? FINDING_WARNING : FINDING_OK, detail, fix);
}
