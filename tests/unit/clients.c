/* What yardd tells docker clients and `yard ls` about a VM, by what its agent and its engine say.
 */
#include "model/client_variables.h"
#include "store/marks.h"
#include "tests/unit/fake/daemon.h"

static bool asks_for_classic_builds(const char *operation)
{
    json_auto_t *result = request_result(operation, NULL);
    ck_assert_str_ne(json_text(result, "variables.DOCKER_HOST"), "");
    return json_at(result, "variables.DOCKER_BUILDKIT") ||
           json_at(result, "variables.COMPOSE_BAKE");
}

static bool hook_sees_builder(void)
{
    const struct project project = test_daemon_project();
    return marks_has(&project, MARK_BUILDER);
}

START_TEST(classic_builds_are_asked_for_only_without_a_builder)
{
    test_daemon_start();
    fake_guests_set_builder(true);
    ck_assert(!asks_for_classic_builds("box"));
    ck_assert(hook_sees_builder());
    ck_assert(!asks_for_classic_builds("up"));
    request_do("down", NULL);
    ck_assert(!asks_for_classic_builds("env"));

    fake_guests_set_builder(false);
    ck_assert(asks_for_classic_builds("up"));
    ck_assert(asks_for_classic_builds("box"));
    ck_assert(!hook_sees_builder());
}

static void start_with_builder(void)
{
    fake_guests_set_builder(true);
    request_do("up", NULL);
}

START_TEST(the_next_daemon_knows_of_the_builder)
{
    test_daemon_live_and_die(start_with_builder);
    test_daemon_start();
    ck_assert(!asks_for_classic_builds("env"));
}

static json_t *listed(void)
{
    json_auto_t *result = request_result("ls", NULL);
    return json_incref(json_array_get(json_at(result, "projects"), 0));
}

START_TEST(ls_names_the_containers_and_starts_nothing)
{
    test_daemon_start();
    fake_guests_set_engine_body(
        "[{\"Names\": [\"web\"]}, {\"Names\": [\"pod\"], \"IsInfra\": true}]");
    request_do("up", NULL);
    json_auto_t *running = listed();
    ck_assert_uint_eq(json_count(running, "containers"), 1);
    ck_assert_str_eq(json_text_item(json_at(running, "container_names"), 0), "web");

    fake_guests_set_engine_body("not a list");
    json_auto_t *garbled = listed();
    ck_assert(json_is_null(json_object_get(garbled, "containers")));

    request_do("down", NULL);
    json_auto_t *stopped = listed();
    ck_assert(json_is_integer(json_at(stopped, "containers")));
    ck_assert_uint_eq(json_count(stopped, "containers"), 0);
    ck_assert(status_is("state", "stopped"));
}

TEST_GROUP(clients)
{
    tcase_add_checked_fixture(tests, test_daemon_set_up, test_daemon_tear_down);
    tcase_add_test(tests, classic_builds_are_asked_for_only_without_a_builder);
    tcase_add_test(tests, the_next_daemon_knows_of_the_builder);
    tcase_add_test(tests, ls_names_the_containers_and_starts_nothing);
}
