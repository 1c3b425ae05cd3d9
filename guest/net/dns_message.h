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

bool dns_message_parse(const uint8_t *query, size_t length, struct dns_question *question);
/* A reply with no record, or with one address in network byte order. */
void dns_message_reply(const struct dns_question *question, ns_rcode code, const uint32_t *address,
                       struct buffer *reply);
/* Tells the asker to come back over TCP. */
void dns_message_truncated(const struct dns_question *question, struct buffer *reply);
