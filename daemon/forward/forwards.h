/*
 * A VM's ports on the host. One exists while the guest listens on it, or while a container's start
 * has claimed it. Loop thread only.
 */
#pragma once

#include "common/net/endpoint.h"
#include "daemon/channel/agent_connection.h"
#include "model/status.h"

enum {
    FORWARDS_LIMIT = 2048, /* for each VM */
    /* Of the ports in a report, so many are opened or closed at once, and as many each 100 ms. */
    FORWARDS_CHANGES_A_STEP = 64,
};

struct forwards;

struct forwards_handler {
    void (*connection)(void *context, bool opened); /* one began or ended */
    void (*notice)(void *context, const char *text);
    void (*changed)(
        void *context); /* the list has changed; a guest causes ten of these a second at most */
};

struct forwards *forwards_new(struct agent_connection *agent,
                              const struct forwards_handler *handler, void *context);
/* Holds the plan, for its `ports` and `project`. NULL closes all and opens none. */
void forwards_configure(struct forwards *forwards, const struct plan *plan);
/* Follows the guest's listeners, from now or again. */
void forwards_follow(struct forwards *forwards);
/* Takes the agent's report of them. */
void forwards_update(struct forwards *forwards, const json_t *report);
/* Caller frees `items`. */
struct port_statuses forwards_list(const struct forwards *forwards);
void forwards_free(struct forwards *forwards);

struct forwards_claim {
    bool listening;     /* the guest already listens there */
    uint16_t host_port; /* 0 if the port is ignored */
    char *holder;       /* on failure, the other project that has it, or NULL. Caller frees. */
};

/* Listens ahead of the guest. Gives 0, or the errno that kept it from doing so. */
int forwards_claim(struct forwards *forwards, const struct endpoint *guest,
                   struct forwards_claim *claim);
void forwards_unclaim(struct forwards *forwards, const struct endpoint *guest);
/* Whether a container could be given this port: it is free on the host and in the guest. */
bool forwards_port_is_free(const struct forwards *forwards, uint16_t port);
/* Replaces the TCP ports of the host that no VM may have. A forward on one of them closes. */
void forwards_guard_ports(const struct port_list *ports);
/* Whether a host port leads into any VM. */
bool forwards_hold_port(enum transport transport, uint16_t host_port);
/* How often it has begun to. This shows a port that opened and closed between two questions. */
uint32_t forwards_port_openings(enum transport transport, uint16_t host_port);
