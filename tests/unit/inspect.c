#include <sys/param.h>

#include "egress/filters/table.h"
#include "guest/net/dns_message.h"
#include "tests/unit/filter_bench.h"
#include "tests/unit/samples.h"
#include "tests/unit/suites.h"

#define BYTES(text) text, sizeof(text) - 1
/* A ClientHello up to its extensions, and the extension that names LETTER.test. */
#define HELLO_START                                                                                \
    "\x03\x03"                                                                                     \
    "0123456789abcdef0123456789abcdef"                                                             \
    "\x00\x00\x02\x13\x01\x01\x00"
#define NAME(letter) "\x00\x00\x00\x0b\x00\x09\x00\x00\x06" letter ".test"
#define UPGRADE(protocol)                                                                          \
    "GET / HTTP/1.1\r\nHost: a.test\r\nConnection: upgrade\r\nUpgrade: " protocol "\r\n\r\n"
#define CONSENT "HTTP/1.1 101 Switching Protocols\r\n\r\n"
#define OTHER_SITE "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n"

/* Only a.test is permitted. */
static const struct {
    const char *data;
    size_t length;
    uint16_t port;
    bool passes;
} openings[] = {
    {BYTES(TLS_HELLO), 443, true},
    {BYTES(TLS_HELLO_FOR("b")), 443, false},
    {BYTES(TLS_HELLO_FOR("b")), 8443, false},
    {BYTES(TLS_HELLO_FOR("\0")), 443, false},
    {BYTES("\x16\x03\x01\x00\x2d\x01\x00\x00\x29" HELLO_START), 443, false},
    {BYTES("\x16\x03\x01\x00\x2d\x01\x00\x00\x29" HELLO_START), 8443, true},
    {BYTES("GET / HTTP/1.0\r\n\r\n"), 80, false},
    {BYTES("GET / HTTP/1.1\r\nHost:\r\n\r\n"), 80, false},
    {BYTES("GET / HTTP/1.0\r\n\r\n"), 8080, true},
    {BYTES("GET http://a.test/ HTTP/1.0\r\n\r\n"), 80, true},
    {BYTES("\x16\x03\x01\x00\x4d\x01\x00\x00\x49" HELLO_START "\x00\x1e" NAME("b") NAME("a")), 443,
     false},
    {BYTES("\x16\x03\x01\x00\x3e\x01\x00\x00\x3a" HELLO_START "\x00\x00" NAME("b")), 443, false},
    {BYTES(HTTP_REQUESTS), 80, true},
    {BYTES(HTTP_REQUESTS "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n"), 80, false},
    {BYTES("GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n"), 80, false},
    {BYTES("GET / HTTP/1.1\r\nHost: a.test\r\nHost: b.test\r\n\r\n"), 80, false},
    {BYTES("CONNECT b.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n"), 8080, false},
    {BYTES("ODD / HTTP/1.1\r\nHost: b.test\r\n\r\n"), 80, false},
    {BYTES("SSH-2.0-x / HTTP/1.1\r\nHost: b.test\r\n\r\n"), 80, false},
    {BYTES(UPGRADE("x") "ODD / HTTP/1.1\r\nHost: b.test\r\n\r\n"), 80, false},
    {BYTES("GET / H\0TP/1.1\r\n\r\n"), 80, false},
    {BYTES("GET / HTTP/1.0\nHost: a.test\n\n"), 80, true},
    {BYTES("GET / HTTP/1.0\nHost: b.test\n\n"), 8080, false},
    {BYTES("GET / HTTP/1.1\r\nHost: a.test\r\nX: y\rContent-Length: 32\r\n\r\nGET / "
           "HTTP/1.1\r\nHost: b.test\r\n\r\n"),
     80, false},
    {BYTES("GET key\r\n"), 6379, true},
    {BYTES("\0\0\0\x08\x04\xd2\x16\x2f"), 5432, true},
    {BYTES("\x16\0\0\0a length, low byte first"), 7000, true},
    {BYTES("\x16\x03\0\0\x07\0\0\0"), 27017, true},
    {BYTES("\x16"), 7000, true},
    {BYTES("P"), 7000, true},
    {BYTES("GET"), 7000, true},
};

START_TEST(the_site_is_checked_however_the_bytes_are_split)
{
    const size_t length = openings[_i].length;
    for (size_t step = 1; step <= length; step++) {
        struct filter_bench bench;
        filter_bench_open(&bench, filter_table, "a.test", openings[_i].port, NULL);
        for (size_t at = 0; at < length; at += step)
            filter_bench_send(&bench.guest, openings[_i].data + at, MIN(step, length - at));
        const struct buffer *output = &bench.server.unsent;
        const bool arrived =
            output->length == length && memcmp(output->data, openings[_i].data, length) == 0;
        ck_assert_int_eq(bench.chain != NULL, openings[_i].passes);
        ck_assert_int_eq(arrived, openings[_i].passes);
        ck_assert_ptr_null(memmem(buffer_text(output), output->length, BYTES("b.t")));
        filter_bench_free(&bench);
    }
}

START_TEST(a_proxy_is_told_the_checked_destination)
{
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 80, "http://u:p%40@proxy.test");
    filter_bench_send(&bench.guest, BYTES("GET /x HTTP/1.1\r\nHost: a.test\r\n\r\n"));
    ck_assert_str_eq(buffer_text(&bench.server.unsent),
                     "GET http://a.test/x HTTP/1.1\r\nProxy-Authorization: Basic "
                     "dTpwQA==\r\nHost: a.test\r\n\r\n");
    filter_bench_free(&bench);
}

static const char *const kept_from_a_proxy[] = {
    "TRACE / HTTP/1.1\r\nHost: a.test\r\n\r\n",
    "CONNECT a.test:22 HTTP/1.1\r\nHost: a.test\r\n\r\n",
    "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n",
    "SSH-2.0-client\r\n",
};

START_TEST(a_proxy_gets_only_ordinary_requests)
{
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 80, "http://proxy.test");
    filter_bench_send(&bench.guest, kept_from_a_proxy[_i], strlen(kept_from_a_proxy[_i]));
    ck_assert_ptr_null(bench.chain);
    ck_assert_uint_eq(bench.server.unsent.length, 0);
    filter_bench_free(&bench);
}

START_TEST(an_upgrade_ends_the_checks)
{
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 80, NULL);
    filter_bench_send(&bench.guest, BYTES(UPGRADE("x")));
    filter_bench_send(&bench.server, BYTES(CONSENT));
    filter_bench_send(&bench.guest, BYTES(OTHER_SITE));
    ck_assert_str_eq(buffer_text(&bench.server.unsent), UPGRADE("x") OTHER_SITE);
    filter_bench_free(&bench);
}

#define TUNNEL_REQUEST "CONNECT a.test:80 HTTP/1.1\r\nHost: a.test:80\r\n\r\n"

START_TEST(behind_a_proxy_a_websocket_goes_through_a_tunnel)
{
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 80, "http://proxy.test");
    filter_bench_send(&bench.guest, BYTES(UPGRADE("websocket")));
    ck_assert_str_eq(buffer_text(&bench.server.unsent), TUNNEL_REQUEST);
    filter_bench_send(&bench.server, BYTES("HTTP/1.0 200 Connection established\r\n"));
    filter_bench_send(&bench.server, BYTES("\r\n"));
    filter_bench_send(&bench.server, BYTES(CONSENT));
    filter_bench_send(&bench.guest, BYTES("\x81\x01x"));
    ck_assert_str_eq(buffer_text(&bench.server.unsent),
                     TUNNEL_REQUEST UPGRADE("websocket") "\x81\x01x");
    ck_assert_str_eq(buffer_text(&bench.guest.unsent), CONSENT);
    filter_bench_free(&bench);
}

static const struct {
    const char *request, *reply;
} without_a_tunnel[] = {
    {UPGRADE("websocket"), "HTTP/1.1 403 Forbidden\r\n\r\n"},
    {UPGRADE("websocket"), CONSENT},
    {UPGRADE("h2c"), CONSENT},
};

START_TEST(without_a_tunnel_no_upgrade_gets_past_a_proxy)
{
    const char *request = without_a_tunnel[_i].request, *reply = without_a_tunnel[_i].reply;
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 80, "http://proxy.test");
    filter_bench_send(&bench.guest, request, strlen(request));
    ck_assert_ptr_nonnull(bench.chain);
    filter_bench_send(&bench.server, reply, strlen(reply));
    ck_assert_ptr_null(bench.chain);
    filter_bench_free(&bench);
}

static const struct {
    const char *data;
    size_t length;
    bool passes;
} public_openings[] = {
    {BYTES(TLS_HELLO_FOR("b")), false},     {BYTES(OTHER_SITE), false},
    {BYTES(TLS_HELLO_FOR("c")), true},      {BYTES("GET / HTTP/1.0\r\n\r\n"), true},
    {BYTES("\0\1 another protocol"), true},
};

START_TEST(in_a_wider_mode_only_a_denied_site_is_refused)
{
    struct error error;
    struct filter_bench bench;
    filter_bench_open(&bench, filter_table, "a.test", 443, NULL);
    bench.rules.policy.mode = POLICY_PUBLIC;
    policy_add(&bench.rules.policy, "b.test", POLICY_DENY, &error);
    filter_bench_send(&bench.guest, public_openings[_i].data, public_openings[_i].length);
    ck_assert_int_eq(bench.chain != NULL, public_openings[_i].passes);
    filter_bench_free(&bench);
}

START_TEST(a_dns_question_gets_its_answer)
{
    static const char expected[] =
        "\x12\x34\x81\x80\x00\x01\x00\x01\x00\x00\x00\x00\x01"
        "A\x04test\x00\x00\x01\x00\x01"
        "\xc0\x0c\x00\x01\x00\x01\x00\x00\x00\x1e\x00\x04\xc6\x12\x01\x01";
    struct dns_question question;
    AUTO_BUFFER struct buffer reply = {0};
    const uint32_t address = htonl(0xc6120101);
    const struct dns_record record = {&address, sizeof(address), 30};
    ck_assert(dns_message_parse((const uint8_t *)BYTES(DNS_QUERY), &question));
    ck_assert_str_eq(question.name, "a.test");
    dns_message_reply(&question, ns_r_noerror, &record, &reply);
    ck_assert_uint_eq(reply.length, sizeof(expected) - 1);
    ck_assert_mem_eq(reply.data, expected, reply.length);
}

TEST_GROUP(inspect)
{
    ADD_TABLE(tests, the_site_is_checked_however_the_bytes_are_split, openings);
    tcase_add_test(tests, a_proxy_is_told_the_checked_destination);
    ADD_TABLE(tests, a_proxy_gets_only_ordinary_requests, kept_from_a_proxy);
    tcase_add_test(tests, an_upgrade_ends_the_checks);
    tcase_add_test(tests, behind_a_proxy_a_websocket_goes_through_a_tunnel);
    ADD_TABLE(tests, without_a_tunnel_no_upgrade_gets_past_a_proxy, without_a_tunnel);
    ADD_TABLE(tests, in_a_wider_mode_only_a_denied_site_is_refused, public_openings);
    tcase_add_test(tests, a_dns_question_gets_its_answer);
}
