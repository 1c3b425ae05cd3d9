/* The warning about git settings that run a program, and the record of those that were accepted. */
#include <stdlib.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/repo/warnings.h"
#include "store/home.h"
#include "store/project.h"
#include "tests/unit/suites.h"

static char top[] = "/tmp/yard-warnings-XXXXXX";
static struct project project = {.id = "0123456789ab"};
static char *record;
static struct error error;

static void put_file(const char *path, const char *text)
{
    AUTO_FREE char *folder = path_parent(path);
    ck_assert_int_eq(file_make_folders(folder, 0700, &error), 0);
    ck_assert_int_eq(file_write(path, text, 0600, &error), 0);
}

static void put_git_config(const char *text)
{
    AUTO_FREE char *path = path_join(project.path, ".git/config");
    put_file(path, text);
}

static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(top));
    setenv("YARD_HOME", top, 1);
    ck_assert_int_eq(home_open(&error), 0);
    AUTO_FREE char *repo = path_join(top, "repo");
    text_store(project.path, sizeof(project.path), repo);
    record = project_file(&project, "git-accepted.json");
    AUTO_FREE char *folder = path_parent(record);
    ck_assert_int_eq(file_make_folders(folder, 0700, &error), 0);
    put_git_config("[core]\npager = less\n");
}

static void tear_down(void)
{
    file_remove_tree(top, &error);
}

START_TEST(only_settings_that_came_after_the_acceptance_are_named)
{
    AUTO_TEXT_LIST struct text_list gained = {0};
    ck_assert_int_eq(warnings_accept_git(&project, false, &error), 0);
    put_git_config("[core]\npager = less\nfsmonitor = ./planted\n");
    /* A later start must not accept what the guest has written since. */
    ck_assert_int_eq(warnings_accept_git(&project, false, &error), 0);
    ck_assert_int_eq(warnings_git(&project, &gained, &error), 0);
    ck_assert_uint_eq(gained.count, 1);
    assert_has(gained.items[0], "./planted");

    text_list_free(&gained);
    ck_assert_int_eq(warnings_accept_git(&project, true, &error), 0);
    ck_assert_int_eq(warnings_git(&project, &gained, &error), 0);
    ck_assert_uint_eq(gained.count, 0);
}

static const struct {
    const char *text, *cause;
} bad_records[] = {
    {"{\"version\": 2, \"settings\": []}", "newer yard"},
    {"{\"version\": 1, \"settings\": [", "damaged"},
    {"{\"version\": 1}", "damaged"},
};

START_TEST(a_newer_or_damaged_record_is_refused_by_name_and_kept)
{
    AUTO_TEXT_LIST struct text_list gained = {0};
    put_file(record, bad_records[_i].text);
    ck_assert_int_eq(warnings_git(&project, &gained, &error), -1);
    assert_has(error.message, record);
    assert_has(error.message, bad_records[_i].cause);
    ck_assert_int_eq(warnings_accept_git(&project, false, &error), -1);
    ck_assert_int_eq(warnings_accept_git(&project, true, &error), -1);
    AUTO_FREE char *kept = file_text(record);
    ck_assert_str_eq(kept, bad_records[_i].text);
}

TEST_GROUP(warnings)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, only_settings_that_came_after_the_acceptance_are_named);
    ADD_TABLE(tests, a_newer_or_damaged_record_is_refused_by_name_and_kept, bad_records);
}
