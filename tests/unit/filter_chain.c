/* What the chain promises a filter, shown with filters of the tests' own. */
#include "common/units.h"
#include "tests/unit/filter_bench.h"
#include "tests/unit/suites.h"

static struct filter *undecided;

static bool always(const struct filter_target *target)
{
    return true;
}

static bool never(const struct filter_target *target)
{
    return false;
}

static enum filter_result sign(struct filter *filter, enum filter_direction direction,
                               const char *data, size_t length)
{
    filter_send(filter, direction, data, length);
    filter_send(filter, direction, filter->state, 1);
    return FILTER_PASS;
}

static enum filter_result sign_outgoing(struct filter *filter, const char *data, size_t length)
{
    return sign(filter, FILTER_TO_SERVER, data, length);
}

static enum filter_result sign_incoming(struct filter *filter, const char *data, size_t length)
{
    return sign(filter, FILTER_TO_GUEST, data, length);
}

static enum filter_result open_a(struct filter *filter)
{
    filter->state = "a";
    return FILTER_PASS;
}

static enum filter_result open_b(struct filter *filter)
{
    filter->state = "b";
    return FILTER_PASS;
}

static enum filter_result wait_on_target(struct filter *filter)
{
    undecided = filter;
    return FILTER_WAIT;
}

static enum filter_result wait_on_bytes(struct filter *filter, const char *data, size_t length)
{
    return wait_on_target(filter);
}

static const struct filter_kind signer_a = {always, open_a, {sign_outgoing, sign_incoming}};
static const struct filter_kind signer_b = {always, open_b, {sign_outgoing, sign_incoming}};
static const struct filter_kind absent = {never, wait_on_target};
static const struct filter_kind target_waiter = {always, wait_on_target};
static const struct filter_kind bytes_waiter = {always, NULL, {wait_on_bytes}};

#define OPEN(bench, ...)                                                                           \
    filter_bench_open(bench, (const struct filter_kind *const[]){__VA_ARGS__, NULL}, "a.test", 80, \
                      NULL)

START_TEST(replies_meet_the_filters_in_reverse_order)
{
    struct filter_bench bench;
    OPEN(&bench, &signer_a, &absent, &signer_b);
    filter_bench_send(&bench.guest, "?", 1);
    filter_bench_send(&bench.server, "!", 1);
    ck_assert_str_eq(buffer_text(&bench.server.unsent), "?bab");
    ck_assert_str_eq(buffer_text(&bench.guest.unsent), "!aba");
    filter_bench_free(&bench);
}

static const enum filter_result decisions[] = {FILTER_PASS, FILTER_REFUSE};

START_TEST(nothing_is_dialled_until_a_waiting_filter_decides)
{
    struct filter_bench bench;
    OPEN(&bench, &target_waiter);
    ck_assert(bench.chain && !bench.admitted);
    filter_resume(undecided, decisions[_i]);
    filter_bench_turn();
    ck_assert_int_eq(bench.admitted, decisions[_i] == FILTER_PASS);
    ck_assert_int_eq(bench.chain == NULL, decisions[_i] == FILTER_REFUSE);
    filter_bench_free(&bench);
}

START_TEST(a_wait_holds_one_direction_and_its_end)
{
    struct filter_bench bench;
    OPEN(&bench, &bytes_waiter);
    filter_bench_send(&bench.guest, "held", 4);
    bench.guest.handler->end(bench.guest.context);
    ck_assert(bench.guest.paused);
    ck_assert(!bench.server.paused);
    ck_assert(!bench.server.finishing);

    filter_send(undecided, FILTER_TO_SERVER, "held", 4);
    filter_send(undecided, FILTER_TO_GUEST, "noted", 5);
    filter_resume(undecided, FILTER_PASS);
    filter_bench_turn();
    ck_assert_str_eq(buffer_text(&bench.server.unsent), "held");
    ck_assert_str_eq(buffer_text(&bench.guest.unsent), "noted");
    ck_assert(bench.server.finishing);
    filter_bench_free(&bench);
}

START_TEST(a_server_that_does_not_read_stops_the_guest)
{
    static const char block[MIB];
    struct filter_bench bench;
    OPEN(&bench, &signer_a);
    filter_bench_send(&bench.guest, block, sizeof(block));
    ck_assert(bench.guest.paused);
    buffer_free(&bench.server.unsent);
    bench.server.handler->flushed(bench.server.context);
    ck_assert(!bench.guest.paused);
    filter_bench_free(&bench);
}

TEST_GROUP(filter_chain)
{
    tcase_add_test(tests, replies_meet_the_filters_in_reverse_order);
    ADD_TABLE(tests, nothing_is_dialled_until_a_waiting_filter_decides, decisions);
    tcase_add_test(tests, a_wait_holds_one_direction_and_its_end);
    tcase_add_test(tests, a_server_that_does_not_read_stops_the_guest);
}
