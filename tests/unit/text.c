#include <stdlib.h>

#include "common/escape.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "config/git.h"
#include "tests/unit/suites.h"

static const char *const four_gibibytes[] = {"4GiB",  "4G",      "4GB",  "4g",
                                             "4 GiB", "4096MiB", "4.0gi"};

START_TEST(sizes_are_equal_in_every_spelling)
{
    struct error error;
    uint64_t bytes = 0;
    ck_assert_int_eq(units_parse_size(four_gibibytes[_i], &bytes, &error), 0);
    ck_assert_uint_eq(bytes, 4 * GIB);
}

static const struct {
    const char *text;
    uint64_t seconds; /* 0 for a refusal */
} durations[] = {{"15m", 900}, {"1h30m", 5400}, {"2 hours", 7200}, {"1.5h", 5400},
                 {"15", 0},    {"-1s", 0},      {"0s", 0},         {"", 0}};

START_TEST(durations_need_a_unit)
{
    struct error error;
    uint64_t seconds = 0;
    const int result = units_parse_duration(durations[_i].text, &seconds, &error);
    ck_assert_uint_eq(result < 0 ? 0 : seconds, durations[_i].seconds);
}

static const char *const escapes[][2] = {
    {"plain é", "plain é"},     {"\033[2J", "\\x1b[2J"}, {"a\rb\n", "a\\x0db\\x0a"},
    {"\xc2\x9b", "\\xc2\\x9b"}, {"\xff", "\\xff"},       {"\xc0\x9b", "\\xc0\\x9b"},
};

START_TEST(terminal_codes_are_spelled_out)
{
    AUTO_FREE char *safe = escape_terminal(escapes[_i][0], ESCAPE_ONE_LINE);
    ck_assert_str_eq(safe, escapes[_i][1]);
}

START_TEST(a_shell_reads_quoted_text_back)
{
    static const char text[] = "it's \"$(odd)\" `x` \\ & %\n*";
    AUTO_FREE char *quoted = escape_sh(text);
    AUTO_FREE char *script = text_format("printf %%s %s", quoted);
    AUTO_BUFFER struct buffer output = {0};
    struct error error;
    ck_assert_int_eq(
        program_run(&(struct program){.arguments = PROGRAM_ARGUMENTS("sh", "-c", script),
                                      .output = &output},
                    NULL, &error),
        0);
    ck_assert_str_eq(output.data, text);
}

START_TEST(paths_are_compared_by_whole_names)
{
    AUTO_FREE char *path = path_absolute("/a/b", "../../../c//d/./");
    ck_assert_str_eq(path, "/c/d");
    ck_assert_str_eq(path_below("/a", "/a/b"), "b");
    ck_assert_str_eq(path_below("/", "/a"), "a");
    ck_assert_ptr_null(path_below("/a", "/ab"));
}

static const char *const git_configs[][2] = {
    {"[core]\n\tbare = false\n[alias]\n\tst = status\n", ""},
    {"[CORE] FsMonitor=./x", "CORE.FsMonitor = ./x"},
    {"[filter \"a]b\"]\nclean = x", "filter.a]b.clean = x"},
    {"[alias]\nst = \"!x\"", "alias.st = \"!x\""},
    {"[user][include]path=../evil", "include.path = ../evil"},
    {"[core]\na = \\\n[user]\nfsmonitor = x", "core.a = \\"},
};

START_TEST(git_settings_that_run_a_program_are_found)
{
    json_auto_t *found = git_program_settings(git_configs[_i][0]);
    ck_assert_str_eq(json_text_item(found, 0), git_configs[_i][1]);
}

TEST_GROUP(text)
{
    ADD_TABLE(tests, sizes_are_equal_in_every_spelling, four_gibibytes);
    ADD_TABLE(tests, durations_need_a_unit, durations);
    ADD_TABLE(tests, terminal_codes_are_spelled_out, escapes);
    tcase_add_test(tests, a_shell_reads_quoted_text_back);
    tcase_add_test(tests, paths_are_compared_by_whole_names);
    ADD_TABLE(tests, git_settings_that_run_a_program_are_found, git_configs);
}
