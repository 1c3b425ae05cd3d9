/* Capped log files. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/units.h"
#include "tests/unit/suites.h"

static char top[] = "/tmp/yard-log-XXXXXX";
static char *folder, *path;
static struct log_file *file;

static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(top));
    folder = path_join(top, "project");
    path = path_join(folder, "yard.log");
    file = log_file_new(path);
    ck_assert_int_eq(mkdir(folder, 0700), 0);
}

static void tear_down(void)
{
    struct error error;
    log_file_free(file);
    file_remove_tree(top, &error);
}

static void assert_holds(const char *name, const char *expected)
{
    AUTO_FREE char *whole = path_join(folder, name);
    AUTO_FREE char *text = file_text(whole);
    ck_assert_str_eq(text, expected);
}

START_TEST(a_log_is_opened_once_until_it_is_closed)
{
    AUTO_FREE char *moved = path_join(folder, "moved");
    ck_assert(!file_exists(path));
    log_file_append(file, "a", 1);
    ck_assert_int_eq(rename(path, moved), 0);
    log_file_append(file, "b", 1);
    log_file_close(file);
    log_file_append(file, "c", 1);
    assert_holds("moved", "ab");
    assert_holds("yard.log", "c");
}

START_TEST(a_log_goes_on_once_its_folder_is_back)
{
    struct error error;
    log_file_append(file, "a", 1);
    ck_assert_int_eq(file_remove_tree(folder, &error), 0);
    log_file_append(file, "b", 1);
    ck_assert(!file_exists(folder));
    ck_assert_int_eq(mkdir(folder, 0700), 0);
    log_file_append(file, "c", 1);
    assert_holds("yard.log", "c");
}

START_TEST(a_full_log_starts_again)
{
    AUTO_FREE char *zeros = memory_new(MIB + 1);
    log_file_append(file, zeros, MIB + 1);
    log_file_append(file, "a", 1);
    assert_holds("yard.log", "a");
    AUTO_FREE char *older = path_join(folder, "yard.log.1");
    ck_assert(file_exists(older));
}

START_TEST(a_line_cannot_steer_a_terminal)
{
    log_file_line(file, "%s", "red\033[31m");
    AUTO_FREE char *text = file_text(path);
    assert_has(text, " red");
    ck_assert_ptr_null(strchr(text, '\033'));
}

TEST_GROUP(log)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_log_is_opened_once_until_it_is_closed);
    tcase_add_test(tests, a_log_goes_on_once_its_folder_is_back);
    tcase_add_test(tests, a_full_log_starts_again);
    tcase_add_test(tests, a_line_cannot_steer_a_terminal);
}
