/* Notes in the engine's error replies, whose shapes are those of podman 5.4. */
#include <sys/param.h>

#include "common/text.h"
#include "daemon/engine/reply.h"
#include "tests/unit/suites.h"

#define STREAM "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
#define FAILED_HEAD "HTTP/1.1 500 No\r\nTransfer-Encoding: chunked\r\n"
#define FAILED_STREAM FAILED_HEAD "Content-Type: application/json\r\n\r\n"
#define END "0\r\n\r\n"
#define NEXT "HTTP/1.1 500 No\r\nContent-Length: 16\r\n\r\n{\"message\":\"no\"}"

static const struct {
    const char *sent, *note;
    const char *received; /* NULL if it is the same */
} replies[] = {
    {FAILED_HEAD "Content-Type: text/plain\r\n\r\n11\r\n{\"message\":\"no\"}\n\r\n" END, "hint",
     FAILED_STREAM "17\r\n{\"message\":\"no\\nhint\"}\n\r\n" END},
    {"HTTP/1.1 200 OK\r\ncontent-length: 15\r\nA: b\r\n\r\n{\"error\":\"no\"}\n", "hint",
     "HTTP/1.1 200 OK\r\nA: b\r\nContent-Length: 21\r\n\r\n{\"error\":\"no\\nhint\"}\n"},
    /* Progress, and then an error that is split between chunks. */
    {STREAM "12\r\n{\"stream\":\"a\"}\n{\"e\r\n"
            "2d\r\nrror\":\"no\\n\",\"errorDetail\":{\"message\":\"no\"}}\n\r\n" END,
     "hint",
     STREAM
     "f\r\n{\"stream\":\"a\"}\n\r\n"
     "3a\r\n{\"error\":\"no\\nhint\",\"errorDetail\":{\"message\":\"no\\nhint\"}}\n\r\n" END},
    {"HTTP/1.1 100 Continue\r\n\r\n" STREAM "e\r\n{\"error\":\"no\"}\r\n" END NEXT, "hint",
     "HTTP/1.1 100 Continue\r\n\r\n" STREAM "15\r\n{\"error\":\"no\\nhint\"}\n\r\n" END NEXT},
    {FAILED_STREAM "13\r\n{ \"message\":\"no\" }\n\r\n" END NEXT},
    {NEXT NEXT},
    {STREAM "11\r\n{\"message\":\"hi\"}\n\r\n" END NEXT, "hint"},
    {STREAM "5\r\ntext\n\r\n" END, "hint"},
    {"HTTP/1.1 204 No Content\r\n\r\n" NEXT, "hint"},
    {"HTTP/1.1 500 No\r\nContent-Length: 0\r\n\r\n" NEXT, "hint"},
    {"HTTP/1.0 500 No\r\n\r\nuntil the end", "hint"},
    {"this is no reply\r\n", "hint"},
};

/* Caller frees. */
static char *pass_through(const char *sent, const char *note, size_t step)
{
    struct reply reply = {0};
    struct buffer output = {0};
    AUTO_TEXT_LIST struct text_list notes = {0};
    if (note)
        text_list_add(&notes, note);
    reply_follow(&reply);
    for (size_t at = 0, length = strlen(sent); at < length; at += step)
        if (reply_feed(&reply, sent + at, MIN(step, length - at), &output))
            reply_resume(&reply, &notes, &output);
    ck_assert(!reply_is_followed(&reply));
    reply_free(&reply);
    return buffer_take(&output);
}

START_TEST(only_the_error_changes_however_the_bytes_arrive)
{
    const char *sent = replies[_i].sent;
    for (size_t step = 1; step <= strlen(sent); step++) {
        AUTO_FREE char *received = pass_through(sent, replies[_i].note, step);
        ck_assert_str_eq(received, replies[_i].received ? replies[_i].received : sent);
    }
}

START_TEST(progress_goes_on_at_once_and_an_endless_line_is_not_held)
{
    static const char start[] = STREAM "f\r\n{\"stream\":\"a\"}\n\r\n";
    struct reply reply = {0};
    AUTO_BUFFER struct buffer output = {0};
    reply_follow(&reply);
    ck_assert(!reply_feed(&reply, start, strlen(start), &output));
    ck_assert_str_eq(buffer_text(&output), start);

    AUTO_FREE char *chunk = text_format("1000\r\n%4096s\r\n", "");
    for (int i = 0; i < 100; i++)
        ck_assert(!reply_feed(&reply, chunk, strlen(chunk), &output));
    ck_assert_uint_gt(output.length, 80 * 4096);
    reply_free(&reply);
}

START_TEST(only_requests_that_use_the_network_are_followed)
{
    ck_assert(reply_is_worth_following("POST", "/images/create"));
    ck_assert(reply_is_worth_following("POST", "/images/registry.test/tools/busybox/push"));
    ck_assert(!reply_is_worth_following("GET", "/images/busybox/get"));
    ck_assert(!reply_is_worth_following("HEAD", "/build"));
}

TEST_GROUP(engine_reply)
{
    ADD_TABLE(tests, only_the_error_changes_however_the_bytes_arrive, replies);
    tcase_add_test(tests, progress_goes_on_at_once_and_an_endless_line_is_not_held);
    tcase_add_test(tests, only_requests_that_use_the_network_are_followed);
}
