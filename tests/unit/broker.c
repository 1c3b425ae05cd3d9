/* The broker's pure parts. tests/broker has the whole of it, with real clients. */
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "common/secrets/secret_value.h"
#include "common/text.h"
#include "egress/broker/link.h"
#include "egress/broker/response/response.h"
#include "model/http_path.h"
#include "tests/unit/broker_properties.h"
#include "tests/unit/suites.h"

#define BYTES(text) text, sizeof(text) - 1

static struct error error;

static const struct {
    const char *pattern, *path;
    bool matches;
} paths[] = {
    {"/a", "/a", true},
    {"/a", "/a/", false},
    {"/a", "/%61", true},
    {"/a/*", "/a/b", true},
    {"/a/*", "/a/b/c", false},
    {"/a/*", "/a/b%2Fc", false},
    {"/a/**", "/a/", true},
    {"/a/**", "/a", false},
    {"/a/**", "/ab", false},
    {"/a/**", "/a%2Fb", false},
    {"/a/**", "/a/@scope%2fname", true},
    {"/a/**", "/a/.well-known/b..c", true},
    {"/a/**", "/a/caf%C3%A9%20100%25", true},
    {"/a/**", "/a/./b", false},
    {"/a/**", "/a/.. /b", false},
    {"/a/**", "/a/%00", false},
    {"/a/**", "/a/%zz", false},
    {"/a/**", "/a/%EF%BC%8E%EF%BC%8E/b", false},
    {"/a/**", "/a/%25u002e%25u002e/b", false},
    {"/a/**", "/a/%25252525252e%25252525252e/b", false},
    {"/@scope%2Fname", "/@scope%2fname", true},
    {"/**/b/*.txt", "/x/y/b/c.txt", true},
    {"/**", "/../anything", true},
};

START_TEST(a_path_matches_only_in_every_reading)
{
    ck_assert_int_eq(http_path_matches(paths[_i].pattern, paths[_i].path), paths[_i].matches);
}

static const struct {
    const char *bytes;
    size_t length;
    const char *value, *problem;
} sources[] = {
    {BYTES("the-value"), "the-value"},
    {BYTES("  the value\r\n\r\n"), "the value"},
    {BYTES("\xef\xbb\xbfthe-value\n"), "the-value"},
    {BYTES("\xff\xfet\0h\0e\0-\0v\0a\0l\0u\0e\0\r\0\n\0"), "the-value"},
    {BYTES("export API_KEY=\"the-value\"\n"), "the-value"},
    {BYTES("ABCDEF123456=="), "ABCDEF123456=="},
    {BYTES("\n"), NULL, "empty"},
    {BYTES("short"), NULL, "from 8 to 8192"},
    {BYTES("the-value\r\nX-More: 1"), NULL, "several lines"},
    {BYTES("the-value\0more"), NULL, "NUL"},
    {BYTES("the-value\xc2\xa0"), NULL, "not printable ASCII"},
};

START_TEST(a_value_reads_as_people_save_it)
{
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_add(&bytes, sources[_i].bytes, sources[_i].length);
    AUTO_FREE char *value = secret_value_clean(&bytes, &error);
    ck_assert_pstr_eq(value, sources[_i].value);
    if (!value)
        assert_has(error.message, sources[_i].problem);
}

static const char *const shapes[][3] = {
    {"sk-ant-api03-Zz_9-Zz_9-Zz_9-Zz_9", "sk-ant-api03-", NULL},
    {"ghp_ZZZZZZZZZZZZZZZZZZZZ", "ghp_", NULL},
    {"correct-horse-battery-staple", "", NULL},
    {"0123abcd-0123-abcd-0123-0123abcd0123", "", "0123456789abcdef-"},
};

START_TEST(a_placeholder_has_the_shape_of_the_value_and_no_more_of_it)
{
    const char *value = shapes[_i][0], *prefix = shapes[_i][1], *alphabet = shapes[_i][2];
    AUTO_FREE char *placeholder = secret_value_make_placeholder(value);
    ck_assert_uint_eq(strlen(placeholder), strlen(value));
    ck_assert(text_starts(placeholder, prefix));
    ck_assert_int_ne(strncmp(placeholder, value, strlen(prefix) + 8), 0);
    ck_assert(secret_value_is_shaped_like(value, placeholder));
    if (alphabet)
        ck_assert(strspn(placeholder, alphabet) == strlen(value) && placeholder[8] == '-');
    else
        ck_assert(text_is_plain(placeholder + strlen(prefix), ""));
}

static const char *const spellings[][2] = {
    {BROKER_VALUE BROKER_VALUE " real", BROKER_PLACEHOLDER BROKER_PLACEHOLDER " real"},
    {"real-real-value/1234+1", "real-" BROKER_PLACEHOLDER "1"},
    {"?k=real-value%2F1234%2B", "?k=" BROKER_PLACEHOLDER "xxxx"},
    {"\"real-value\\/1234+\"", "\"" BROKER_PLACEHOLDER "x\""},
    {"cmVhbC12YWx1ZS8xMjM0Kw==", "cGxhY2Vob2xkZXIxMjM0Nw=="},
};

START_TEST(a_value_is_found_wherever_the_stream_is_cut)
{
    const char *text = spellings[_i][0];
    for (size_t piece = 1; piece <= strlen(text); piece++) {
        struct redactor redactor = {0};
        AUTO_BUFFER struct buffer output = {0};
        redactor_add_secret(&redactor, BROKER_VALUE, BROKER_PLACEHOLDER);
        for (size_t at = 0; at < strlen(text); at += piece)
            redactor_feed(&redactor, text + at, MIN(piece, strlen(text) - at), &output);
        redactor_flush(&redactor, &output);
        redactor_free(&redactor);
        ck_assert_str_eq(buffer_text(&output), spellings[_i][1]);
    }
}

static const char *const guesses[][2] = {
    {"a real-val", "a "},
    {"a fake-val", "a "},
    {"data: real\n\n", "data: real\n\n"},
};

START_TEST(what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one)
{
    struct redactor redactor = {0};
    AUTO_BUFFER struct buffer output = {0};
    redactor_add_secret(&redactor, BROKER_VALUE, BROKER_PLACEHOLDER);
    redactor_feed(&redactor, guesses[_i][0], strlen(guesses[_i][0]), &output);
    redactor_free(&redactor);
    ck_assert_str_eq(buffer_text(&output), guesses[_i][1]);
}

START_TEST(a_value_is_found_however_its_signs_are_escaped)
{
    struct redactor redactor = {0};
    char text[] = "first1234567\\u002Bsecond123456&#61;";
    redactor_add_secret(&redactor, "first1234567+second123456=", "AAAAAAAAAAAABCCCCCCCCCCCCD");
    redactor_apply(&redactor, text, strlen(text));
    redactor_free(&redactor);
    ck_assert_str_eq(text, "AAAAAAAAAAAA\\u002BCCCCCCCCCCCC&#61;");
}

START_TEST(zstd_waits_for_a_slow_server)
{
    struct decoder *decoder = decoder_new("zstd");
    AUTO_BUFFER struct buffer input = {0};
    AUTO_BUFFER struct buffer output = {0};
    buffer_add(&input, BYTES("\x28\xb5\x2f\xfd\0\0\x11\0\0a"));
    for (int i = 0; i < 100; i++)
        ck_assert(decoder_step(decoder, &input, &output));
    buffer_add_text(&input, "b");
    ck_assert(decoder_step(decoder, &input, &output) && decoder_is_whole(decoder));
    ck_assert_str_eq(output.data, "ab");
    decoder_free(decoder);
}

START_TEST(a_guest_that_asks_on_and_reads_nothing_loses_its_connection)
{
    struct link link = {.guest.is_behind = true};
    void *http = link_http2.open(&link);
    buffer_add(&link.guest.input, BYTES("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"));
    /* Each request has no method, and so is reset. */
    for (unsigned id = 1; id < UINT16_MAX && !link.is_over; id += 2) {
        buffer_add(&link.guest.input, (uint8_t[]){0, 0, 1, 1, 5, 0, 0, id >> 8, id, 0x84}, 10);
        link_http2.advance(http);
    }
    ck_assert(link.aborted);
    link_http2.close(http);
    link_free(&link);
}

static void begin_grpc(struct response *response)
{
    struct head head = {.status = 200};
    head_set(&head, "content-type", "application/grpc+proto");
    head_set(&head, "grpc-encoding", "deflate");
    redactor_add_secret(&response->redactor, BROKER_VALUE, BROKER_PLACEHOLDER);
    ck_assert_int_eq(response_begin(response, &head, &error), 0);
    head_free(&head);
}

static void add_packed_message(struct response *response, const char *text, size_t length)
{
    uLongf size = compressBound(length);
    AUTO_FREE Bytef *packed = memory_new(size);
    ck_assert_int_eq(compress(packed, &size, (const Bytef *)text, length), Z_OK);
    buffer_add(&response->received, (uint8_t[]){1, 0, 0, size >> 8, size}, 5);
    buffer_add(&response->received, packed, size);
}

START_TEST(a_compressed_grpc_message_goes_on_unpacked)
{
    struct response response = {0};
    begin_grpc(&response);
    add_packed_message(&response, BYTES(BROKER_VALUE));
    ck_assert(response_advance(&response));
    ck_assert_uint_eq(response.ready.length, 21);
    ck_assert_mem_eq(response.ready.data, "\0\0\0\0\x10" BROKER_PLACEHOLDER, 21);
    response_free(&response);
}

START_TEST(a_grpc_message_that_blows_up_ends_the_stream)
{
    struct response response = {0};
    AUTO_FREE char *zeros = memory_new(GRPC_COMPRESSED_LIMIT + 1);
    begin_grpc(&response);
    add_packed_message(&response, zeros, GRPC_COMPRESSED_LIMIT + 1);
    ck_assert(!response_advance(&response));
    response_free(&response);
}

TEST_GROUP(broker)
{
    ADD_TABLE(tests, a_path_matches_only_in_every_reading, paths);
    ADD_TABLE(tests, a_value_reads_as_people_save_it, sources);
    ADD_TABLE(tests, a_placeholder_has_the_shape_of_the_value_and_no_more_of_it, shapes);
    ADD_TABLE(tests, a_value_is_found_wherever_the_stream_is_cut, spellings);
    ADD_TABLE(tests, what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one, guesses);
    tcase_add_test(tests, a_value_is_found_however_its_signs_are_escaped);
    tcase_add_test(tests, zstd_waits_for_a_slow_server);
    tcase_add_test(tests, a_guest_that_asks_on_and_reads_nothing_loses_its_connection);
    tcase_add_test(tests, a_compressed_grpc_message_goes_on_unpacked);
    tcase_add_test(tests, a_grpc_message_that_blows_up_ends_the_stream);
}
