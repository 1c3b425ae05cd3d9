/*
 * The two engine requests that yardd must understand, on the Docker API and on libpod's.
 * Each call runs on a thread of review_queue.h's, and may ask the engine more on the side.
 */
#pragma once

#include "daemon/channel/guest.h"
#include "daemon/forward/forwards.h"

/* The ports that a start holds open on the host. A zeroed struct is an empty list. */
struct review_claims {
    struct endpoint *items;
    size_t count;
};

struct review {
    struct guest guest;
    struct forwards *forwards; /* touched only through loop_call */
    const struct plan *plan;   /* of the running VM */
    const char *subject; /* the URL without its version and query, such as "/containers/x/start" */
    bool libpod;

    json_t *body;              /* of a create; may be changed in place */
    bool rewritten;            /* and if so, this is set */
    struct text_list warnings; /* for the client, once the create has succeeded */

    struct review_claims *claims; /* a start adds to these */
    json_t *running;              /* podman's list of containers, once a start has asked for it */
};

/* For a create: refuses binds of what is not shared. */
int review_check_binds(struct review *review, struct error *error);
/* For a create: picks host ports for the random ones. */
void review_choose_ports(struct review *review);
/* For a start: opens the container's ports on the host, or says who has them. */
int review_start(struct review *review, struct error *error);
