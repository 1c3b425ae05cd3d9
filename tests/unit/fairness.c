/* The bounds on what one guest can make the loop do. Each test counts work; none times it. */
#include <stdlib.h>
#include <string.h>

#include "common/loop/flow.h"
#include "common/loop/throttle.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/engine/review_queue.h"
#include "daemon/forward/report_reader.h"
#include "tests/unit/suites.h"

/* A stream whose bytes the test hands over itself. */
static struct stream fed;
static bool fed_closed;

static void ignore_change(struct stream *stream)
{
}

static void note_close(struct stream *stream)
{
    fed_closed = true;
}

static void set_up(void)
{
    static const struct stream_kind kind = {.changed = ignore_change, .close = note_close};
    fed = (struct stream){.kind = &kind};
    loop_open();
}

static void feed(const char *text)
{
    fed.handler->data(fed.context, text, strlen(text));
}

static void await_unpaused(void)
{
    while (fed.paused)
        uv_run(loop_get(), UV_RUN_ONCE);
}

static void count_call(void *counter)
{
    ++*(unsigned *)counter;
}

/* The loop's clock stands still between its turns, so nothing is refilled here until uv_run. */
START_TEST(a_throttle_allows_its_burst_and_resumes_after_a_debt)
{
    unsigned resumed = 0;
    const struct throttle_rate rate = {.per_second = 1000, .burst = 10};
    struct throttle *throttle = throttle_new(rate, count_call, &resumed);
    throttle_grant(throttle, 100);
    ck_assert(!throttle_try(throttle, 11));
    ck_assert(throttle_spend(throttle, 10));
    ck_assert(!throttle_try(throttle, 1));
    throttle_grant(throttle, 1);
    ck_assert(throttle_try(throttle, 1));
    ck_assert(!throttle_spend(throttle, 5));
    while (!resumed)
        uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert(throttle_spend(throttle, 0));
    throttle_free(throttle);
}

static bool count_datagram(void *counter, const char *data, size_t length)
{
    count_call(counter);
    return true;
}

START_TEST(a_flow_passes_a_burst_of_datagrams_over_several_turns)
{
    enum {
        COUNT = 5 * FLOW_DATAGRAMS_A_TURN
    };
    static const struct flow_handler handler = {.datagram = count_datagram};
    static const char empty_datagrams[2 * COUNT];
    unsigned passed = 0;
    struct flow *flow = flow_new(&fed, &handler, &passed);
    fed.handler->data(fed.context, empty_datagrams, sizeof(empty_datagrams));
    ck_assert_uint_eq(passed, FLOW_DATAGRAMS_A_TURN);
    ck_assert(fed.paused);
    await_unpaused();
    ck_assert_uint_eq(passed, COUNT);
    flow_free(flow);
}

static unsigned reports;
static struct port_report latest;

static void on_report(void *context, struct port_report report)
{
    reports++;
    port_report_free(&latest);
    latest = report;
}

START_TEST(of_the_reports_in_one_read_only_the_last_is_parsed)
{
    struct report_reader *reader = report_reader_new(&fed, on_report, NULL);
    feed("{\"sequ");
    feed("ence\": 1}\n{\"seq");
    ck_assert_uint_eq(latest.sequence, 1);
    feed("uence\": 2}\n{\"sequence\": 3}\n{\"sequence\": 4}\n{");
    ck_assert_uint_eq(latest.sequence, 4);
    ck_assert_uint_eq(reports, 2);
    report_reader_free(reader);
}

START_TEST(a_guest_that_reports_without_end_is_made_to_wait)
{
    struct report_reader *reader = report_reader_new(&fed, on_report, NULL);
    while (!fed.paused && reports < 100)
        feed("{}\n");
    ck_assert_uint_lt(reports, 10);
    await_unpaused();
    ck_assert(!fed_closed);
    report_reader_free(reader);
}

static void feed_long_report(unsigned count)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_text(&line, "{\"listeners\": [\"\"");
    for (unsigned port = 1; port <= count; port++)
        buffer_printf(&line, ",\"tcp :: %u\"", port);
    buffer_add_text(&line, "]}\n");
    feed(line.data);
}

START_TEST(a_long_report_is_parsed_off_the_loop_and_cut_at_the_limit)
{
    struct report_reader *reader = report_reader_new(&fed, on_report, NULL);
    feed_long_report(PORT_REPORT_LIMIT + 10);
    ck_assert_uint_eq(reports, 0);
    await_unpaused();
    const size_t less_the_empty_entry = PORT_REPORT_LIMIT - 1;
    ck_assert_uint_eq(latest.count, less_the_empty_entry);
    report_reader_free(reader);
}

START_TEST(what_is_no_report_ends_the_stream)
{
    AUTO_FREE char *endless = text_format("%*s", (int)MIB + 1, "");
    struct report_reader *reader = report_reader_new(&fed, on_report, NULL);
    feed(_i ? endless : "[]\n");
    ck_assert(fed_closed);
    ck_assert_uint_eq(reports, 0);
    report_reader_free(reader);
}

struct stalled_vm {
    uv_sem_t answer;
    unsigned begun, ended;
};

static void count_begun(void *context)
{
    struct stalled_vm *vm = context;
    vm->begun++;
}

static void wait_for_guest(void *context)
{
    struct stalled_vm *vm = context;
    loop_call(count_begun, vm);
    uv_sem_wait(&vm->answer);
}

static void count_ended(void *context)
{
    struct stalled_vm *vm = context;
    vm->ended++;
}

START_TEST(a_stalled_vm_holds_few_threads_and_delays_no_other)
{
    enum {
        COUNT = 4 * REVIEW_QUEUE_THREADS
    };
    static struct stalled_vm stalled, healthy;
    uv_sem_init(&stalled.answer, 0);
    uv_sem_init(&healthy.answer, 1);
    for (int i = 0; i < COUNT; i++)
        review_queue_add(&stalled, wait_for_guest, count_ended, &stalled);
    review_queue_add(&healthy, wait_for_guest, count_ended, &healthy);
    while (!healthy.ended || stalled.begun < REVIEW_QUEUE_THREADS)
        uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert_uint_eq(stalled.begun, REVIEW_QUEUE_THREADS);

    for (int i = 0; i < COUNT; i++)
        uv_sem_post(&stalled.answer);
    while (stalled.ended < COUNT)
        uv_run(loop_get(), UV_RUN_ONCE);
}

TEST_GROUP(fairness)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_throttle_allows_its_burst_and_resumes_after_a_debt);
    tcase_add_test(tests, a_flow_passes_a_burst_of_datagrams_over_several_turns);
    tcase_add_test(tests, of_the_reports_in_one_read_only_the_last_is_parsed);
    tcase_add_test(tests, a_guest_that_reports_without_end_is_made_to_wait);
    tcase_add_test(tests, a_long_report_is_parsed_off_the_loop_and_cut_at_the_limit);
    tcase_add_loop_test(tests, what_is_no_report_ends_the_stream, 0, 2);
    tcase_add_test(tests, a_stalled_vm_holds_few_threads_and_delays_no_other);
}
