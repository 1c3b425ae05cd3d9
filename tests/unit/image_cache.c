/* The pure parts of the image cache, on the host and in the guest. tests/cache has its rules. */
#include <nettle/base64.h>
#include <string.h>

#include "common/os/file.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "egress/cache/request.h"
#include "guest/engine/pull.h"
#include "guest/mirrors/mirror_config.h"
#include "tests/unit/suites.h"

static const struct {
    const char *registry, *mirror;
} mirrors[] = {
    {"a.test", "a.test.443.cache.yard.internal"},
    {"a.test:5000", "a.test.5000.cache.yard.internal"},
    {"203.0.113.10:5000", "203.0.113.10.5000.cache.yard.internal"},
    {"localhost:5000"},
    {"app.localhost"},
    {"127.0.0.1:5000"},
    {"host.yard.internal:5000"},
    {"a.test.443.cache.yard.internal"},
    {"[2001:db8::1]:5000"},
    {"a.test:0"},
    {"a.test\"\nblocked = true"},
};

START_TEST(a_registry_outside_the_guest_has_a_mirror_that_names_it)
{
    AUTO_FREE char *mirror = image_mirror_of_registry(mirrors[_i].registry);
    ck_assert_pstr_eq(mirror, mirrors[_i].mirror);
    if (!mirror)
        return;
    struct endpoint registry;
    ck_assert(image_mirror_parse(mirror, &registry));
    AUTO_FREE char *again = image_mirror_of_endpoint(&registry);
    ck_assert_str_eq(again, mirror);
}

START_TEST(each_usual_registry_has_the_mirror_that_its_logins_are_given_to)
{
    AUTO_FREE char *settings =
        file_text("templates/guest/root/etc/containers/registries.conf.d/0-yard-cache.conf");
    static const char start[] = "\nlocation = \"";
    ck_assert(mirror_config_mentions(settings, "docker.io"));
    for (const char *at = settings; (at = strstr(at, start));) {
        at += strlen(start);
        AUTO_FREE char *registry = text_slice(at, strcspn(at, "\""));
        AUTO_FREE char *mirror = image_mirror_of_registry(registry);
        AUTO_FREE char *table =
            text_format("%s\"\nmirror = [{ location = \"%s\",", registry, mirror);
        ck_assert_msg(text_starts(at, table), "%s", registry);
    }
}

static const struct {
    const char *settings;
    bool mentions;
} settings[] = {
    {"[[registry]]\n  location = \"a.corp.test:5000\"", true},
    {"prefix = 'a.corp.test:5000/team'", true},
    {"prefix = \"a.corp.test\"", true},
    {"prefix = \"*.corp.test\"", true},
    {"prefix = \"*.other.test\"", false},
    {"location = \"a.corp.test:6000\"", false},
    {"# location = \"a.corp.test:5000\"", false},
    {"\"app\" = \"a.corp.test:5000/app\"", false},
};

START_TEST(a_registry_that_the_guests_settings_speak_of_is_noticed)
{
    ck_assert_int_eq(mirror_config_mentions(settings[_i].settings, "a.corp.test:5000"),
                     settings[_i].mentions);
}

static const struct {
    const char *message, *tidy; /* NULL if it stays */
} messages[] = {
    {"source: (Mirrors also failed: [a.test.443.cache.yard.internal/b:c: Get \"x\": EOF]): "
     "a.test/b:c: reading manifest c: denied",
     "source: reading manifest c: denied"},
    {"source: (Mirrors also failed: [own.test/b:c: EOF]): a.test/b:c: denied"},
    {"(Mirrors also failed: [a.test.443.cache.yard.internal/b:c: cut off"},
    {"denied"},
};

START_TEST(only_the_caches_failure_is_taken_out_of_a_message)
{
    AUTO_FREE char *tidy = image_mirror_tidy(messages[_i].message);
    ck_assert_str_eq(tidy, messages[_i].tidy ? messages[_i].tidy : messages[_i].message);
}

static const struct {
    const char *method, *target, *registry;
} pulls[] = {
    {"POST", "/v1.44/images/create?fromImage=a.test%3A5000%2Fb&tag=c", "a.test:5000"},
    {"POST", "/images/create?fromImage=b", "docker.io"},
    {"POST", "/v5.0.0/libpod/images/pull?reference=a.test%2Fb", "a.test"},
    {"POST", "/images/create?fromSrc=-&repo=a.test%2Fb"},
    {"POST", "/images/create?fromImage=localhost%3A5000%2Fb"},
    {"POST", "/images/a.test/b/push"},
};

START_TEST(a_pull_is_told_from_other_requests)
{
    AUTO_ENGINE_URL struct engine_url url = {0};
    engine_url_parse(&url, pulls[_i].target);
    AUTO_FREE char *registry = pull_registry(pulls[_i].method, &url);
    ck_assert_pstr_eq(registry, pulls[_i].registry);
}

#define MIRROR "a.test.443.cache.yard.internal"
#define LOGIN "{\"username\":\"u\",\"password\":\"p\"}"

static const struct {
    const char *given, *sent; /* NULL if the request stays as it is */
} logins[] = {
    {LOGIN, "{\"\":" LOGIN ",\"" MIRROR "\":" LOGIN "}"},
    {"{\"IdentityToken\":\"t\"}", "{\"\":{\"IdentityToken\":\"t\"},\"" MIRROR
                                  "\":{\"username\":\"<token>\",\"password\":\"t\"}}"},
    {"{\"a.test/team\":" LOGIN "}", "{\"a.test/team\":" LOGIN ",\"" MIRROR "/team\":" LOGIN "}"},
    {"{\"https://a.test/v1/\":" LOGIN "}",
     "{\"https://a.test/v1/\":" LOGIN ",\"" MIRROR "\":" LOGIN "}"},
    {"{\"b.test\":" LOGIN "}",
     "{\"b.test\":" LOGIN ",\"b.test.443.cache.yard.internal\":" LOGIN "}"},
    {"{}"},
    {"null"},
};

/* Caller frees. */
static char *encode(const char *text)
{
    char *encoded = memory_new(BASE64_ENCODE_LENGTH(strlen(text)) + BASE64_ENCODE_FINAL_LENGTH + 1);
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    const size_t used =
        base64_encode_update(&encoder, encoded, strlen(text), (const uint8_t *)text);
    base64_encode_final(&encoder, encoded + used);
    return encoded;
}

START_TEST(a_login_is_extended_to_its_own_registrys_mirror_alone)
{
    AUTO_FREE char *given = encode(logins[_i].given);
    AUTO_FREE char *sent = logins[_i].sent ? encode(logins[_i].sent) : NULL;
    AUTO_HTTP_MESSAGE struct http_message request = {0};
    http_message_set_field(&request, "X-Registry-Auth", given);
    pull_extend_login(&request, "a.test");
    ck_assert_pstr_eq(http_message_field(&request, "X-Registry-Config"), sent);
    ck_assert_pstr_eq(http_message_field(&request, "X-Registry-Auth"), sent ? NULL : given);
}

START_TEST(the_logins_of_a_classic_build_are_extended_in_its_head)
{
    static const char form[] = "POST /build HTTP/1.1\r\nx-registry-config: %s\r\nA: b\r\n\r\n";
    AUTO_FREE char *given = encode("{\"a.test\":" LOGIN "}");
    AUTO_FREE char *sent = encode("{\"a.test\":" LOGIN ",\"" MIRROR "\":" LOGIN "}");
    AUTO_FREE char *head = text_format(form, given);
    AUTO_FREE char *expected = text_format(form, sent);
    AUTO_FREE char *extended = pull_extend_build_logins(head);
    ck_assert_pstr_eq(extended, expected);
    ck_assert_ptr_null(pull_extend_build_logins("POST /build HTTP/1.1\r\nA: b\r\n\r\n"));
}

static const struct {
    const char *challenge, *changed;
} challenges[] = {
    {"Bearer realm=\"https://a.test/t\",service=\"s\"", "Bearer realm=\"own\",service=\"s\""},
    {"Bearer service=\"s\", Realm=\"https://a.test/t\"", "Bearer service=\"s\", Realm=\"own\""},
    /* podman might read another realm in these than the one that was replaced. */
    {"Bearer realm=\"https://a.test/t\",realm=\"https://b.test/t\""},
    {"Bearer service=\"realm=\",realm=\"https://a.test/t\""},
    {"Bearer realm=https://a.test/t"},
    {"Bearer realm=\"https://a.test/\\\"t\""},
};

START_TEST(a_challenge_is_passed_on_only_with_its_realm_replaced)
{
    AUTO_FREE char *changed = cache_challenge_with_realm(challenges[_i].challenge, "own");
    ck_assert_pstr_eq(changed, challenges[_i].changed);
}

TEST_GROUP(image_cache)
{
    ADD_TABLE(tests, a_registry_outside_the_guest_has_a_mirror_that_names_it, mirrors);
    tcase_add_test(tests, each_usual_registry_has_the_mirror_that_its_logins_are_given_to);
    ADD_TABLE(tests, a_registry_that_the_guests_settings_speak_of_is_noticed, settings);
    ADD_TABLE(tests, only_the_caches_failure_is_taken_out_of_a_message, messages);
    ADD_TABLE(tests, a_pull_is_told_from_other_requests, pulls);
    ADD_TABLE(tests, a_login_is_extended_to_its_own_registrys_mirror_alone, logins);
    tcase_add_test(tests, the_logins_of_a_classic_build_are_extended_in_its_head);
    ADD_TABLE(tests, a_challenge_is_passed_on_only_with_its_realm_replaced, challenges);
}
