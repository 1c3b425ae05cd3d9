/* The little of DNS that the agent reads, with libresolv, and writes. */
#pragma once

#include <arpa/nameser.h>

#include "common/buffer.h"
#include "common/net/endpoint.h"

struct dns_question {
    char name[HOST_NAME_SIZE]; /* empty if it is no host name */
    uint16_t type;
    uint16_t room; /* the largest datagram that the asker takes */
    uint8_t wire[NS_HFIXEDSZ + NS_MAXCDNAME + NS_QFIXEDSZ]; /* the header and the question */
    size_t wire_length;
};

/* The data of a record that has the question's name and type. */
struct dns_record {
    const void *data;
    uint16_t length;
    uint32_t lifetime; /* in seconds */
};

bool dns_message_parse(const uint8_t *query, size_t length, struct dns_question *question);
/* `record` may be NULL. */
void dns_message_reply(const struct dns_question *question, ns_rcode code,
                       const struct dns_record *record, struct buffer *reply);
/* Makes another resolver's whole reply to the same question fit this asker. */
void dns_message_pass_on(const struct dns_question *question, const struct buffer *message,
                         struct buffer *reply);
/* Tells the asker to come back over TCP. */
void dns_message_truncated(const struct dns_question *question, struct buffer *reply);
