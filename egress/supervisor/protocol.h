/*
 * What yardd and yard-egress say to each other: one JSON object a line, on a socket pair.
 *
 * A descriptor travels on a second pair, just ahead of the message that announces it, and only from
 * yardd. So yardd reads nothing but text from a process that a guest may have taken over.
 */
#pragma once

#include "common/buffer.h"
#include "model/egress_rules.h"

/* yardd starts `yard-egress ROLE VERSION`, since an upgrade can replace the program under it. */
#define EGRESS_PROTOCOL_VERSION "5"
#define EGRESS_ROLE_FILTER "filter"
#define EGRESS_ROLE_RESOLVER "resolver"
/* After the version come yard's cache folder, the limit in bytes, and a file of authorities or "".
 */
#define EGRESS_ROLE_CACHE "cache"

enum {
    EGRESS_CACHE_SETTINGS = 3,
    EGRESS_MESSAGES_FD = 3,    /* in the other roles, this leads to the filtering process */
    EGRESS_DESCRIPTORS_FD = 4, /* only in the filter's role */
    EGRESS_ORDER_LIMIT = 16 * 1024 * 1024, /* bytes in a message from yardd */
    EGRESS_REPORT_LIMIT = 1024,            /* bytes in a message to yardd */
    EGRESS_LOG_LIMIT = 1000,               /* entries in the egress log */
    EGRESS_CONNECTION_LIMIT = 8192,        /* TCP connections and UDP flows that a VM has open */
    EGRESS_LOOKUP_LIMIT = 4096,            /* look-ups that wait for the host's resolver */
    EGRESS_QUESTION_LIMIT = 16, /* hosts for which connections wait for the user's answer */
    EGRESS_WAITER_LIMIT = 64,   /* connections that wait for one of them */
};

/* Each comment names the fields that the message uses. */
enum egress_message_type {
    /* From yardd. The first three are each confirmed with EGRESS_DONE, in order. */
    EGRESS_SET_RULES,        /* rules */
    EGRESS_SET_CONTROL_PORT, /* endpoint.port, and number: for how many milliseconds */
    EGRESS_FLUSH_LOG,
    EGRESS_CONNECT, /* a descriptor, serial, and number: the greetings that went unanswered */
    EGRESS_DISCONNECT,
    EGRESS_ANSWER,  /* to the oldest open question: yes, and maybe a descriptor */
    EGRESS_DECIDED, /* endpoint and verdict: for the connections that wait for the user */
    EGRESS_REPORT_TRAFFIC,

    /* To yardd. */
    EGRESS_READY, /* text: words for what confines the process */
    EGRESS_DONE,
    EGRESS_CONNECTED,  /* serial, as in EGRESS_CONNECT */
    EGRESS_UNANSWERED, /* serial */
    EGRESS_LOST,       /* serial */
    EGRESS_POWER_OFF,
    EGRESS_LOG,           /* endpoint, whose port is 0 for a look-up; verdict; number: how often */
    EGRESS_WAITING,       /* endpoint, and number: how many connections now wait for the user */
    EGRESS_SECRET_USED,   /* endpoint; text: its name; number: in how many requests */
    EGRESS_TRAFFIC,       /* sent and received; it answers EGRESS_REPORT_TRAFFIC */
    EGRESS_ASK_PORT,      /* endpoint.transport and .port: does this host port lead into a VM? */
    EGRESS_ASK_SSH_AGENT, /* for a connection to the user's SSH agent */
    EGRESS_ASK_RESOLVER,  /* for a connection to a new resolver process */
    EGRESS_ASK_CACHE,     /* the same for a process of the image cache */
    EGRESS_MESSAGE_TYPE_COUNT,
};

struct egress_message {
    enum egress_message_type type;
    uint32_t serial, number;
    uint64_t sent, received; /* bytes, since the process began */
    bool yes, has_descriptor;
    struct endpoint endpoint; /* its host is clean, or empty */
    enum policy_verdict verdict;
    struct judged_address judged; /* in EGRESS_LOG */
    char text[128];               /* plain words */
    /* Borrowed. The path of the SSH agent's socket is not sent, and arrives as "". */
    const struct egress_rules *rules;
};

void egress_message_put(struct buffer *output, const struct egress_message *message);
/*
 * Takes one message from the front of `input`, and checks each of its fields. Gives 1, or 0 if it
 * is not all there yet. Rules are read into `rules`, which the caller frees. Without that, the
 * message must be one for yardd.
 */
int egress_message_take(struct buffer *input, struct egress_message *message,
                        struct egress_rules *rules, struct error *error);
