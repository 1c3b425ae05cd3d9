/* One port of a guest, and the host's sockets that lead to it. Loop thread only. */
#pragma once

#include "daemon/forward/port_listener.h"
#include "model/status.h"

struct forward {
    struct endpoint guest;
    struct address guest_address; /* `guest.host`, parsed */
    uint16_t wanted_port;         /* on the host, after `ports.remap` */
    uint16_t host_port;           /* another, if this user may not open that one */
    int problem;                  /* the errno that kept it from opening, or 0 */
    struct forward_socket {
        struct address_text host;
        struct port_listener *listener; /* NULL if it is not open */
    } sockets[2];

    /* These are the owner's. */
    void *owner;
    unsigned claims;
    bool retry_due;
};

/* It is not open yet. */
struct forward *forward_new(enum transport transport, uint16_t guest_port, void *owner);
/* Says where in the guest new connections go. */
void forward_point(struct forward *forward, const struct address *guest_address);
/* Listens on the host, anew if it did already, or sets `problem`. `route` is borrowed. */
void forward_open(struct forward *forward, const struct plan *plan,
                  struct port_listener_route *route);
/* Whether forward_open would now choose other addresses of the host than it did. */
bool forward_is_misplaced(const struct forward *forward, const struct plan_ports *ports);
/* Whether it still listens on `ports.bind`, though it now leads to a server that must not. */
bool forward_is_exposed(const struct forward *forward, const struct plan_ports *ports);
/* Stops listening, until forward_open. */
void forward_close(struct forward *forward);
struct port_status forward_describe(const struct forward *forward);
void forward_free(struct forward *forward);

/* The open forward, of any VM, that has this port of the host, or NULL. */
const struct forward *forward_on_host(enum transport transport, uint16_t host_port);
/* How often any forward has begun to listen on that port. */
uint32_t forward_count_openings(enum transport transport, uint16_t host_port);
