#include "guest/net/dns_message.h"

#include <arpa/inet.h>
#include <resolv.h>
#include <string.h>
#include <sys/param.h>

/* An EDNS record says how large a datagram may be, in the place of its class. */
static uint16_t find_room(ns_msg *message)
{
    ns_rr record;
    for (int i = 0; ns_parserr(message, ns_s_ar, i, &record) == 0; i++)
        if (ns_rr_type(record) == ns_t_opt)
            return (uint16_t)MAX(record.rr_class, NS_PACKETSZ);
    return NS_PACKETSZ;
}

static bool is_plain_query(const ns_msg *message)
{
    HEADER header;
    memcpy(&header, ns_msg_base(*message), sizeof(header));
    return !header.qr && header.opcode == ns_o_query && ns_msg_count(*message, ns_s_qd) == 1;
}

bool dns_message_parse(const uint8_t *query, size_t length, struct dns_question *question)
{
    ns_msg message;
    ns_rr asked;
    if (length > NS_MAXMSG || ns_initparse(query, (int)length, &message) < 0)
        return false;
    if (!is_plain_query(&message) || ns_parserr(&message, ns_s_qd, 0, &asked) < 0)
        return false;
    const int name_length = dn_skipname(query + NS_HFIXEDSZ, query + length);
    if (name_length < 0 || name_length > NS_MAXCDNAME)
        return false;

    *question = (struct dns_question){
        .type = (uint16_t)ns_rr_type(asked),
        .room = find_room(&message),
        .wire_length = NS_HFIXEDSZ + (size_t)name_length + NS_QFIXEDSZ,
    };
    memcpy(question->wire, query, question->wire_length);
    /* A dot or an odd byte within a label comes with a backslash, which no host name has. */
    if (!endpoint_clean_name(ns_rr_name(asked), question->name))
        question->name[0] = '\0';
    return true;
}

static HEADER reply_header(const struct dns_question *question)
{
    HEADER asked;
    memcpy(&asked, question->wire, sizeof(asked));
    return (HEADER){.id = asked.id, .qr = 1, .rd = asked.rd, .ra = 1, .qdcount = htons(1)};
}

static void begin_reply(const HEADER *header, const struct dns_question *question,
                        struct buffer *reply)
{
    buffer_add(reply, header, sizeof(*header));
    buffer_add(reply, question->wire + NS_HFIXEDSZ, question->wire_length - NS_HFIXEDSZ);
}

static void add_16_bits(struct buffer *reply, uint16_t number)
{
    buffer_add(reply, &(uint16_t){htons(number)}, sizeof(number));
}

static void add_record(struct buffer *reply, uint16_t type, const struct dns_record *record)
{
    const uint16_t name_of_question = NS_CMPRSFLGS << 8 | NS_HFIXEDSZ;
    add_16_bits(reply, name_of_question);
    add_16_bits(reply, type);
    add_16_bits(reply, ns_c_in);
    buffer_add(reply, &(uint32_t){htonl(record->lifetime)}, sizeof(uint32_t));
    add_16_bits(reply, record->length);
    buffer_add(reply, record->data, record->length);
}

void dns_message_reply(const struct dns_question *question, ns_rcode code,
                       const struct dns_record *record, struct buffer *reply)
{
    HEADER header = reply_header(question);
    header.rcode = code & 0xfU;
    header.ancount = htons(record ? 1 : 0);
    begin_reply(&header, question, reply);
    if (record)
        add_record(reply, question->type, record);
}

/* Some askers mix the case of a name, and take only a reply that has it as they wrote it. */
void dns_message_pass_on(const struct dns_question *question, const struct buffer *message,
                         struct buffer *reply)
{
    const size_t id_length = 2;
    buffer_add(reply, message->data, message->length);
    memcpy(reply->data, question->wire, id_length);
    char *name = reply->data + NS_HFIXEDSZ;
    const char *asked = (const char *)question->wire + NS_HFIXEDSZ;
    const size_t name_length = question->wire_length - NS_HFIXEDSZ - NS_QFIXEDSZ;
    if (reply->length >= question->wire_length && strncasecmp(name, asked, name_length) == 0)
        memcpy(name, asked, name_length);
}

void dns_message_truncated(const struct dns_question *question, struct buffer *reply)
{
    HEADER header = reply_header(question);
    header.tc = 1;
    begin_reply(&header, question, reply);
}
