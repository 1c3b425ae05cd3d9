/* Seeded damage to good input. The sanitizers watch, and each parser must keep its promise. */
#include <stdlib.h>

#include "tests/unit/properties.h"
#include "tests/unit/samples.h"
#include "tests/unit/suites.h"

enum {
    ROUNDS = 5000
};

#define SAMPLE(text) text, sizeof(text) - 1

#define HEX_16 "0123456789abcdef"
#define HEX_64 HEX_16 HEX_16 HEX_16 HEX_16

static const struct {
    property *holds;
    const char *sample;
    size_t length;
} parsers[] = {
    {property_config,
     SAMPLE("memory: 4GiB\nnetwork: &n\n  allow: [a.test, \"@x\"]\nmounts:\n- {<<: "
            "{location: a}, writable: no}\nports: {remap: {1: 2}}\n")},
    {property_rule, SAMPLE("[2001:db8::/32]:22,80-90")},
    {property_rule, SAMPLE("*.a.test:443")},
    {property_inspector, SAMPLE(TLS_HELLO)},
    {property_inspector, SAMPLE(HTTP_REQUESTS)},
    {property_inspector, SAMPLE(TLS_HELLO_FOR("b"))},
    {property_inspector, SAMPLE(HTTP_REQUESTS "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n")},
    {property_egress_report, SAMPLE("{\"type\":\"log\",\"host\":\"a.test\",\"verdict\":10}\n")},
    {property_audit_seal, SAMPLE("{\"a\":1,\"line\":12,\"previous\":\"" HEX_64
                                 "\",\"signature\":\"" HEX_64 HEX_64 "\"}")},
    {property_dns, SAMPLE(DNS_QUERY)},
    {property_build_session, SAMPLE(SESSION_CALL SESSION_CALL)},
    {property_cache_request,
     SAMPLE("GET /v2/a.b/c.d/blobs/sha256:0a HTTP/1.1\r\nRange: bytes=1-\r\n"
            "Authorization: Basic PHRva2VuPjp0\r\n\r\n")},
    {property_cache_challenge, SAMPLE("Bearer realm=\"https://a.test/t\",service=\"s\"")},
};

START_TEST(damaged_input_breaks_no_parser)
{
    unsigned seed = 1;
    const size_t length = parsers[_i].length;
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_BUFFER struct buffer input = {0};
        for (size_t at = 0; at < length; at++) {
            const size_t dice = (size_t)rand_r(&seed) % length;
            const char noise = (char)rand_r(&seed);
            const char *borrowed = parsers[_i].sample + (size_t)rand_r(&seed) % length;
            if (dice == 1)
                buffer_add(&input, &noise, 1);
            else if (dice == 2)
                buffer_add(&input, borrowed, 1);
            else if (dice != 0)
                buffer_add(&input, parsers[_i].sample + at, 1);
        }
        ck_assert_msg(parsers[_i].holds(&input), "round %d", round);
    }
}

TEST_GROUP(mutation)
{
    ADD_TABLE(tests, damaged_input_breaks_no_parser, parsers);
}
