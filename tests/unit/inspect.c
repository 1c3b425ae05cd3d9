#include <sys/param.h>

#include "common/text.h"
#include "egress/inspect.h"
#include "egress/server_name.h"
#include "guest/net/dns_message.h"
#include "tests/unit/samples.h"
#include "tests/unit/suites.h"

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *data;
    size_t length;
    const char *permitted;
    uint16_t port;
    bool passes;
} openings[] = {
    {BYTES(TLS_HELLO), "a.test", 443, true},
    {BYTES(TLS_HELLO), "b.test", 443, false},
    {BYTES(TLS_HELLO), "b.test", 8443, false},
    {BYTES(HTTP_REQUESTS), "a.test", 80, true},
    {BYTES(HTTP_REQUESTS "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n"), "a.test", 80, false},
    {BYTES("GET http://b.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n"), "a.test", 80, false},
    {BYTES("GET / HTTP/1.1\r\nHost: a.test\r\nHost: b.test\r\n\r\n"), "a.test", 80, false},
    {BYTES("CONNECT b.test:443 HTTP/1.1\r\nHost: a.test\r\n\r\n"), "a.test", 8080, false},
    {BYTES("ODD / HTTP/1.1\r\nHost: b.test\r\n\r\n"), "a.test", 80, false},
    {BYTES("SSH-2.0-x / HTTP/1.1\r\nHost: b.test\r\n\r\n"), "a.test", 80, false},
    {BYTES("GET / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\nODD / HTTP/1.1\r\nHost: "
           "b.test\r\n\r\n"),
     "a.test", 80, false},
    {BYTES("GET / H\0TP/1.1\r\n\r\n"), "a.test", 80, false},
    {BYTES("GET / HTTP/1.0\nHost: a.test\n\n"), "a.test", 80, true},
    {BYTES("GET / HTTP/1.0\nHost: b.test\n\n"), "a.test", 8080, false},
    {BYTES("GET / HTTP/1.1\r\nHost: a.test\r\nX: y\rContent-Length: 32\r\n\r\nGET / "
           "HTTP/1.1\r\nHost: b.test\r\n\r\n"),
     "a.test", 80, false},
    {BYTES("GET key\r\n"), "a.test", 6379, true},
    {BYTES("\0\0\0\x08\x04\xd2\x16\x2f"), "a.test", 5432, true},
};

static bool permits(void *permitted, const char *host)
{
    return text_equal(permitted, host);
}

START_TEST(the_site_is_checked_however_the_bytes_are_split)
{
    const size_t length = openings[_i].length;
    for (size_t step = 1; step <= length; step++) {
        const struct endpoint endpoint = {TRANSPORT_TCP, "a.test", openings[_i].port};
        struct inspector *inspector =
            inspector_new(&endpoint, NULL, permits, (void *)openings[_i].permitted);
        AUTO_BUFFER struct buffer output = {0};
        bool passes = true;
        for (size_t at = 0; passes && at < length; at += step)
            passes =
                inspector_feed(inspector, openings[_i].data + at, MIN(step, length - at), &output);
        inspector_free(inspector);
        ck_assert_int_eq(passes, openings[_i].passes);
        ck_assert_int_eq(output.length == length &&
                             memcmp(buffer_text(&output), openings[_i].data, length) == 0,
                         passes);
        ck_assert_ptr_null(strstr(buffer_text(&output), "b.test"));
    }
}

START_TEST(a_proxy_is_told_the_checked_destination)
{
    const struct endpoint endpoint = {TRANSPORT_TCP, "a.test", 80};
    struct inspector *inspector =
        inspector_new(&endpoint, "http://u:p%40@proxy.test", permits, "a.test");
    AUTO_BUFFER struct buffer output = {0};
    ck_assert(inspector_feed(inspector, BYTES("GET /x HTTP/1.1\r\nHost: a.test\r\n\r\n"), &output));
    ck_assert_str_eq(output.data, "GET http://a.test/x HTTP/1.1\r\nProxy-Authorization: Basic "
                                  "dTpwQA==\r\nHost: a.test\r\n\r\n");
    inspector_free(inspector);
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
    ck_assert(dns_message_parse((const uint8_t *)BYTES(DNS_QUERY), &question));
    ck_assert_str_eq(question.name, "a.test");
    dns_message_reply(&question, ns_r_noerror, &address, &reply);
    ck_assert_uint_eq(reply.length, sizeof(expected) - 1);
    ck_assert_mem_eq(reply.data, expected, reply.length);
}

TEST_GROUP(inspect)
{
    ADD_TABLE(tests, the_site_is_checked_however_the_bytes_are_split, openings);
    tcase_add_test(tests, a_proxy_is_told_the_checked_destination);
    tcase_add_test(tests, a_dns_question_gets_its_answer);
}
