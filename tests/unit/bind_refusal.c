/* What a client is told when it binds a path that the VM does not have. */
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "daemon/engine/bind_refusal.h"
#include "tests/unit/fake/daemon.h"

static struct error error;

static void make_folder(const char *name)
{
    AUTO_FREE char *path = test_daemon_path(name);
    ck_assert_int_eq(file_make_folders(path, 0700, &error), 0);
}

static struct project make_project(const char *name)
{
    struct project project = {0};
    AUTO_FREE char *path = test_daemon_path(name);
    make_folder(name);
    snprintf(project.path, sizeof(project.path), "%s", path);
    ck_assert_int_eq(project_register(&project, &error), 0);
    return project;
}

/* From the engine of the project "app". */
static const char *refusal_of(const char *name)
{
    AUTO_FREE char *path = test_daemon_path(name);
    const struct plan plan = {.project = make_project("app")};
    ck_assert_int_eq(bind_refusal_explain(&plan, path, &error), -1);
    return error.message;
}

START_TEST(a_path_of_another_project_blames_the_shell_and_never_advises_sharing)
{
    static const char *const names[] = {"other", "other/not/made/yet", "trees/branch"};
    test_daemon_start();
    const struct project other = make_project("other");
    AUTO_FREE char *trees = test_daemon_path("trees");
    ck_assert_int_eq(project_set_worktrees(&other, trees, &error), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *message = refusal_of(names[i]);
        assert_has(message, "this shell points at the engine of another project");
        assert_has(message, "eval \"$(yard env)\"");
        assert_has(message, "yard hook");
        ck_assert_ptr_null(strstr(message, "mounts"));
    }
}

START_TEST(a_project_that_was_never_started_is_told_to_start)
{
    test_daemon_start();
    make_folder("new/.git");
    assert_has(refusal_of("new/src"), "otherwise add it under `mounts:`");
    AUTO_FREE char *config = test_daemon_path("new/yard.yaml");
    ck_assert_int_eq(file_write(config, "cpus: 1\n", 0600, &error), 0);
    const char *message = refusal_of("new/src");
    assert_has(message, "eval \"$(yard up)\"");
    ck_assert_ptr_null(strstr(message, "mounts"));
}

START_TEST(any_other_path_can_be_shared_by_its_real_name)
{
    test_daemon_start();
    make_folder("data");
    assert_has(refusal_of("data"), "data is not shared with this project's VM; add it under");
    AUTO_FREE char *link = test_daemon_path("link");
    ck_assert_int_eq(symlink("data", link), 0);
    assert_has(refusal_of("link"), "/data; bind that path instead");
}

TEST_GROUP(bind_refusal)
{
    tcase_add_checked_fixture(tests, test_daemon_set_up, test_daemon_tear_down);
    tcase_add_test(tests, a_path_of_another_project_blames_the_shell_and_never_advises_sharing);
    tcase_add_test(tests, a_project_that_was_never_started_is_told_to_start);
    tcase_add_test(tests, any_other_path_can_be_shared_by_its_real_name);
}
