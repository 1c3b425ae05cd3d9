/* What a hostile builder can ask of a docker client on the host. */
#include "daemon/engine/session_guard.h"

#include <string.h>
#include <sys/param.h>

#include "tests/unit/samples.h"
#include "tests/unit/suites.h"

#define BYTES(text) {text, sizeof(text) - 1}
#define SETTINGS "\0\0\0\4\0\0\0\0\0"
/* The path is taken from the table of earlier headers. */
#define SAME_CALL "\0\0\1\1\4\0\0\0\3\xbe"
#define TOKEN_PATH "\x44\x21/moby.filesync.v1.Auth/FetchToken"
#define TOKEN_CALL "\0\0\x23\1\4\0\0\0\3" TOKEN_PATH
#define UNFINISHED_CALL "\0\0\x0f\1\0\0\0\0\1\x44\x1b/moby.upload."

struct bytes {
    const char *data;
    size_t length;
};

static const struct {
    struct bytes passed, refused;
} sessions[] = {
    {BYTES(SESSION_OPENING SETTINGS SESSION_CALL SAME_CALL), BYTES("")},
    {BYTES(SESSION_OPENING UNFINISHED_CALL "\0\0\x0e\x09\4\0\0\0\1v1.Upload/Pull"), BYTES("")},
    /* A message may hold anything. */
    {BYTES(SESSION_OPENING SESSION_CALL "\0\0\x2c\0\1\0\0\0\1" TOKEN_CALL), BYTES("")},
    {BYTES(SESSION_OPENING SESSION_CALL), BYTES(TOKEN_CALL SESSION_CALL)},
    /* Two paths; none; a broken table; a priority; a frame within a call's headers; a promise. */
    {BYTES(SESSION_OPENING SESSION_CALL), BYTES("\0\0\x24\1\4\0\0\0\3\xbe" TOKEN_PATH)},
    {BYTES(SESSION_OPENING), BYTES("\0\0\1\1\4\0\0\0\1\x83")},
    {BYTES(SESSION_OPENING), BYTES(SAME_CALL)},
    {BYTES(SESSION_OPENING SESSION_CALL), BYTES("\0\0\1\1\x24\0\0\0\3\xbe")},
    {BYTES(SESSION_OPENING), BYTES(UNFINISHED_CALL SETTINGS)},
    {BYTES(SESSION_OPENING), BYTES("\0\0\x27\5\4\0\0\0\1\0\0\0\2" TOKEN_PATH)},
    /* Headers that would have to be held without end. */
    {BYTES(SESSION_OPENING), BYTES("\xff\xff\xff\1\0\0\0\0\1")},
    {BYTES(""), BYTES("HTTP/1.1 100 Continue\r\n\r\n" SESSION_OPENING TOKEN_CALL)},
};

START_TEST(only_a_builds_own_calls_pass_however_the_bytes_arrive)
{
    const struct bytes passed = sessions[_i].passed, refused = sessions[_i].refused;
    AUTO_BUFFER struct buffer sent = {0};
    buffer_add(&sent, passed.data, passed.length);
    buffer_add(&sent, refused.data, refused.length);
    for (size_t step = 1; step <= sent.length; step++) {
        struct session_guard guard = {0};
        AUTO_BUFFER struct buffer output = {0};
        bool goes_on = true;
        for (size_t at = 0; at < sent.length; at += step)
            goes_on =
                session_guard_feed(&guard, sent.data + at, MIN(step, sent.length - at), &output);
        session_guard_free(&guard);
        ck_assert_int_eq(goes_on, refused.length == 0);
        ck_assert_uint_eq(output.length, passed.length);
        ck_assert(memcmp(buffer_text(&output), passed.data, passed.length) == 0);
    }
}

TEST_GROUP(session_guard)
{
    ADD_TABLE(tests, only_a_builds_own_calls_pass_however_the_bytes_arrive, sessions);
}
