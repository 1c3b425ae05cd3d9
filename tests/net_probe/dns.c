/* Look-ups: through the C library, and as single queries whose reply is described. */
#include <arpa/inet.h>
#include <arpa/nameser.h>
#include <resolv.h>
#include <stdio.h>
#include <string.h>

#include "tests/net_probe/behaviours.h"

enum {
    TYPE_SVCB = 64,
    TYPE_HTTPS = 65,
    DEFAULT_PATIENCE = 30,
    RECORDS_SHOWN = 4,
};

/*
 * `fields` has a letter for each part of a record: an IPv4 (4) or IPv6 (6) address, a name (n), a
 * text after its length (t), the rest as text (r), and a byte (b), short (s) or long (l) number.
 */
static const struct record_type {
    const char *name;
    int number;
    const char *fields;
} types[] = {
    {"A", ns_t_a, "4"},     {"AAAA", ns_t_aaaa, "6"},  {"CNAME", ns_t_cname, "n"},
    {"NS", ns_t_ns, "n"},   {"SOA", ns_t_soa, "nnl"},  {"MX", ns_t_mx, "sn"},
    {"TXT", ns_t_txt, "t"}, {"SRV", ns_t_srv, "sssn"}, {"CAA", ns_t_caa, "btr"},
    {"PTR", ns_t_ptr, "n"}, {"SVCB", TYPE_SVCB, "sn"}, {"HTTPS", TYPE_HTTPS, "sn"},
    {NULL, 0, NULL},
};

static uint8_t reply[NS_MAXMSG];

void dns_lookup(const struct trial *trial)
{
    trial_resolve(trial->name, 0, SOCK_STREAM);
    trial_conclude("found");
}

/* Gives where the next field begins. */
static const uint8_t *print_field(FILE *out, char field, const ns_msg *message, const uint8_t *at,
                                  const uint8_t *end)
{
    char text[NS_MAXDNAME];
    int length;
    switch (field) {
    case '4':
    case '6':
        fputs(inet_ntop(field == '4' ? AF_INET : AF_INET6, at, text, sizeof(text)), out);
        return end;
    case 'n':
        length = dn_expand(ns_msg_base(*message), ns_msg_end(*message), at, text, sizeof(text));
        if (length < 0)
            trial_conclude("damaged");
        fputs(text, out);
        return at + length;
    case 't':
        fprintf(out, "%.*s", *at, (const char *)at + 1);
        return at + 1 + *at;
    case 'b':
        fprintf(out, "%u", *at);
        return at + 1;
    case 's':
        fprintf(out, "%u", ns_get16(at));
        return at + NS_INT16SZ;
    case 'l':
        fprintf(out, "%lu", ns_get32(at));
        return at + NS_INT32SZ;
    default:
        fprintf(out, "%.*s", (int)(end - at), (const char *)at);
        return end;
    }
}

static void print_record(FILE *out, const ns_msg *message, const ns_rr *record)
{
    const struct record_type *type = types;
    while (type->name && type->number != (int)ns_rr_type(*record))
        type++;
    if (!type->name)
        trial_conclude("a record of type %d", ns_rr_type(*record));
    fputs(type->name, out);
    const uint8_t *at = ns_rr_rdata(*record), *end = at + ns_rr_rdlen(*record);
    for (const char *field = type->fields; *field; field++) {
        if (at >= end)
            trial_conclude("damaged");
        fputc(' ', out);
        at = print_field(out, *field, message, at, end);
    }
}

static noreturn void conclude_with_records(ns_msg *message, const char *suffix)
{
    char text[1024] = "";
    FILE *out = fmemopen(text, sizeof(text) - 1, "w");
    trial_require(out != NULL);
    const int count = ns_msg_count(*message, ns_s_an);
    unsigned bytes = 0;
    for (int i = 0; i < count; i++) {
        ns_rr record;
        if (ns_parserr(message, ns_s_an, i, &record) < 0)
            trial_conclude("damaged");
        bytes += ns_rr_rdlen(record);
        fputs(i ? ", " : "", out);
        print_record(out, message, &record);
    }
    fclose(out);
    if (count > RECORDS_SHOWN)
        trial_conclude("%d records of %u bytes%s", count, bytes, suffix);
    trial_conclude("%s%s", count ? text : "no data", suffix);
}

static noreturn void conclude_with_reply(size_t length, const char *suffix)
{
    static const char *const codes[] = {[ns_r_formerr] = "FORMERR",
                                        [ns_r_servfail] = "SERVFAIL",
                                        [ns_r_nxdomain] = "NXDOMAIN",
                                        [ns_r_notimpl] = "NOTIMP",
                                        [ns_r_refused] = "REFUSED"};
    ns_msg message;
    if (ns_initparse(reply, (int)length, &message) < 0)
        trial_conclude("damaged");
    const int code = ns_msg_getflag(message, ns_f_rcode);
    if (code > ns_r_refused)
        trial_conclude("reply code %d", code);
    if (code != ns_r_noerror)
        trial_conclude("%s%s", codes[code], suffix);
    conclude_with_records(&message, suffix);
}

static int connect_to_resolver(int type)
{
    return trial_connect(inet_ntoa(_res.nsaddr_list[0].sin_addr), NS_DEFAULTPORT, type);
}

static size_t ask_over_udp(const uint8_t *query, size_t length, unsigned patience)
{
    const int fd = connect_to_resolver(SOCK_DGRAM);
    trial_require(wire_send(fd, query, length));
    if (!trial_await_input(fd, patience))
        trial_conclude("no answer");
    const ssize_t count = recv(fd, reply, sizeof(reply), 0);
    trial_require(count >= 0);
    if (count > NS_PACKETSZ)
        trial_conclude("too long for UDP");
    return (size_t)count;
}

static size_t ask_over_tcp(const uint8_t *query, size_t length)
{
    const int fd = connect_to_resolver(SOCK_STREAM);
    uint16_t prefix = htons((uint16_t)length);
    trial_require(wire_send(fd, &prefix, sizeof(prefix)));
    trial_require(wire_send(fd, query, length));
    trial_require(wire_receive(fd, &prefix, sizeof(prefix)));
    trial_require(wire_receive(fd, reply, ntohs(prefix)));
    return ntohs(prefix);
}

/* The C library's own calls would hide which error came, and whether TCP was needed. */
static noreturn void ask(int type, const struct trial *trial)
{
    uint8_t query[NS_PACKETSZ];
    const int length =
        res_mkquery(ns_o_query, trial->name, ns_c_in, type, NULL, 0, NULL, query, sizeof(query));
    trial_require(length > 0);
    size_t got =
        ask_over_udp(query, (size_t)length, trial->amount ? trial->amount : DEFAULT_PATIENCE);
    HEADER header;
    memcpy(&header, reply, sizeof(header));
    if (header.tc)
        got = ask_over_tcp(query, (size_t)length);
    if (memcmp(reply, query, NS_INT16SZ) != 0)
        trial_conclude("a reply to another query");
    conclude_with_reply(got, header.tc ? ", over TCP" : "");
}

void dns_query(const char *type, const struct trial *trial)
{
    for (const struct record_type *known = types; known->name; known++)
        if (strcmp(known->name, type) == 0)
            ask(known->number, trial);
}
