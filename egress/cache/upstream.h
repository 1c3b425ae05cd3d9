/* The cache's requests to registries, over TLS that it verifies. Any thread; a fetch blocks. */
#pragma once

#include "common/error.h"
#include "common/net/endpoint.h"
#include "common/text_list.h"
#include "egress/cache/request.h"

/* Once, before the process is confined. It trusts the host's authorities and those in the file. */
int upstream_prepare(const char *certificate_file, struct error *error);

/* The head of the last reply, after any redirections. It is borrowed, and a text may be NULL. */
struct upstream_head {
    unsigned status;
    uint64_t length; /* or CACHE_LENGTH_UNKNOWN */
    const char *type, *digest, *range;
    const char *challenge;         /* only from the server that was asked first */
    const struct text_list *hosts; /* the other servers on the way, each as "tcp HOST PORT" */
};

struct upstream_fetch {
    const char *url;
    bool only_head;
    const char *form;                  /* makes it a POST; may be NULL */
    const struct cache_request *asked; /* it has the login, and the other fields */
    bool with_range;
    /* Each gives whether to go on. `body` may be NULL if `head` never does. */
    bool (*head)(void *context, const struct upstream_head *head);
    bool (*body)(void *context, const char *data, size_t length);
    void *context;
};

/* Gives whether a whole reply came, and was taken. The login goes only to the URL's own server. */
bool upstream_fetch(const struct upstream_fetch *fetch);
/* Where the registry has what the request names. For a token, that is its ping. Caller frees. */
char *upstream_url(const struct endpoint *registry, const struct cache_request *request);
