/* The deadlines that backends/calls.c gives, on a backend that only waits. */
#include "backends/calls.h"
#include "common/os/clock.h"
#include "common/os/system.h"
#include "tests/unit/suites.h"

static struct task last_task;
static int wait_ms;

static int wait_a_while(const struct task *task, struct error *error)
{
    last_task = *task;
    return task_sleep(task, wait_ms, error);
}

static int list(const char *folder, struct backend_listing *listing, const struct task *task,
                struct error *error)
{
    return wait_a_while(task, error);
}

static int create(const struct backend_spec *spec, bool exists, const struct task *task,
                  struct error *error)
{
    return wait_a_while(task, error);
}

static int start(const struct backend_spec *spec, struct backend_started *started,
                 const struct task *task, struct error *error)
{
    return wait_a_while(task, error);
}

static int stop(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    return wait_a_while(task, error);
}

static int probe(enum accelerator wanted, const char *kernel, struct backend_host *host,
                 const struct task *task, struct error *error)
{
    return wait_a_while(task, error);
}

static int offer(const struct backend_spec *spec, const struct task *task, struct error *error)
{
    return wait_a_while(task, error);
}

static int save(const struct backend_spec *spec, const char *template, const struct task *task,
                struct error *error)
{
    return wait_a_while(task, error);
}

static int grow(const struct backend_vm *vm, uint64_t bytes, const struct task *task,
                struct error *error)
{
    return wait_a_while(task, error);
}

static int switch_to(const struct backend_vm *vm, const char *overlay, const struct task *task,
                     struct error *error)
{
    return wait_a_while(task, error);
}

static void examine(const struct backend_needs *needs, json_t *findings, const struct task *task)
{
    last_task = *task;
}

static void inspect(const struct backend_vm *vm, struct backend_view *view, const struct task *task)
{
    last_task = *task;
}

static void stop_helpers(const char *folder, const struct task *task)
{
    last_task = *task;
}

static const struct backend waiting = {
    .name = "waiting",
    .list = list,
    .create = create,
    .start = start,
    .stop = stop,
    .remove = stop,
    .examine = examine,
    .inspect = inspect,
    .stop_helpers = stop_helpers,
    .image = &(const struct backend_image){probe},
    .shares = &(const struct backend_shares){offer},
    .memory = &(const struct backend_memory){save},
    .disks = &(const struct backend_disks){grow, switch_to},
};

enum step {
    LIST,
    CREATE,
    START,
    PROBE,
    OFFER,
    SAVE,
    GROW,
    SWITCH,
    STOP,
    REMOVE,
    STEP_COUNT
};

static const char *const step_words[STEP_COUNT] = {
    "list its VMs",      "create the VM", "start the VM",       "examine the host",
    "share the folders", "save the VM",   "grow the data disk", "switch the data disk",
    "stop the VM",       "remove the VM"};

static int take(enum step step, const struct backend *backend, const struct task *task,
                struct error *error)
{
    struct backend_started started;
    switch (step) {
    case LIST:
        return backend_list(backend, "", NULL, task, error);
    case CREATE:
        return backend_create(backend, NULL, false, task, error);
    case START:
        return backend_start(backend, NULL, &started, task, error);
    case PROBE:
        return backend_probe(backend, ACCELERATOR_AUTO, NULL, NULL, task, error);
    case OFFER:
        return backend_offer_shares(backend, NULL, task, error);
    case SAVE:
        return backend_save(backend, NULL, "", task, error);
    case GROW:
        return backend_grow_disk(backend, NULL, 0, task, error);
    case SWITCH:
        return backend_switch_disk(backend, NULL, "", task, error);
    case STOP:
        return backend_stop(backend, NULL, task, error);
    default:
        return backend_remove(backend, NULL, task, error);
    }
}

START_TEST(a_call_has_a_deadline_even_without_a_task)
{
    struct error error;
    const int64_t before = clock_now();
    ck_assert_int_eq(take(_i, &waiting, NULL, &error), 0);
    ck_assert_int_gt(last_task.deadline, before);
}

START_TEST(the_calls_that_cannot_fail_have_one_too)
{
    struct backend_view view;
    backend_examine(&waiting, NULL, NULL, NULL);
    ck_assert_int_gt(last_task.deadline, 0);
    last_task.deadline = 0;
    backend_inspect(&waiting, NULL, &view);
    ck_assert_int_gt(last_task.deadline, 0);
    last_task.deadline = 0;
    backend_stop_helpers(&waiting, "");
    ck_assert_int_gt(last_task.deadline, 0);
}

START_TEST(a_call_that_hangs_ends_and_names_the_backend_and_the_step)
{
    struct error error;
    const struct task task = task_within(NULL, 1);
    wait_ms = TASK_FOREVER;
    ck_assert_int_eq(take(_i, &waiting, &task, &error), -1);
    ck_assert_int_eq(error.code, ERROR_DEADLINE);
    assert_has(error.message, "the waiting backend did not");
    assert_has(error.message, step_words[_i]);
}

START_TEST(a_backend_sets_its_own_limit_for_a_start)
{
    struct error error;
    struct backend hasty = waiting;
    hasty.start_limit_ms = 1;
    wait_ms = TASK_FOREVER;
    ck_assert_int_eq(take(_i, &hasty, NULL, &error), -1);
    ck_assert_int_eq(error.code, ERROR_DEADLINE);
}

START_TEST(cancellation_ends_a_call)
{
    struct error error;
    AUTO_CLOSE int cancel = system_event_new();
    system_event_raise(cancel);
    wait_ms = TASK_FOREVER;
    ck_assert_int_eq(take(_i, &waiting, &(struct task){.cancel_fd = cancel}, &error), -1);
    ck_assert_int_eq(error.code, ERROR_CANCELLED);
    ck_assert_str_eq(error.message, "cancelled");
}

START_TEST(a_stop_goes_on_after_cancellation_and_the_loss_of_a_process)
{
    struct error error;
    AUTO_CLOSE int cancel = system_event_new();
    system_event_raise(cancel);
    const struct task task = {.cancel_fd = cancel, .needs = {{"the process ended", -1}}};
    ck_assert_int_eq(take(_i, &waiting, &task, &error), 0);
}

START_TEST(calls_that_a_backend_lacks_do_nothing)
{
    const struct backend bare = {.name = "bare"};
    struct backend_view view = {.memory = 1, .confined = true};
    json_auto_t *findings = json_array();
    backend_examine(&bare, NULL, findings, NULL);
    backend_inspect(&bare, NULL, &view);
    backend_stop_helpers(&bare, "");
    ck_assert_uint_eq(json_array_size(findings), 0);
    ck_assert_uint_eq(view.memory, 0);
    ck_assert(!view.confined);
}

TEST_GROUP(backend_calls)
{
    tcase_set_tags(tests, "threads");
    tcase_add_loop_test(tests, a_call_has_a_deadline_even_without_a_task, 0, STEP_COUNT);
    tcase_add_test(tests, the_calls_that_cannot_fail_have_one_too);
    ADD_TABLE(tests, a_call_that_hangs_ends_and_names_the_backend_and_the_step, step_words);
    tcase_add_loop_test(tests, a_backend_sets_its_own_limit_for_a_start, CREATE, START + 1);
    tcase_add_loop_test(tests, cancellation_ends_a_call, 0, STOP);
    tcase_add_loop_test(tests, a_stop_goes_on_after_cancellation_and_the_loss_of_a_process, STOP,
                        STEP_COUNT);
    tcase_add_test(tests, calls_that_a_backend_lacks_do_nothing);
}
