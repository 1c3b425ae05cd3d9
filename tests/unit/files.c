/* Copies and lists of files. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/units.h"
#include "tests/unit/suites.h"

static char folder[] = "/tmp/yard-files-XXXXXX";
static char *from, *to;
static struct error error;

static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    from = path_join(folder, "from");
    to = path_join(folder, "to.json");
    ck_assert_int_eq(file_write(to, "old", 0644, &error), 0);
}

static void tear_down(void)
{
    file_remove_tree(folder, &error);
}

static int is_draft(void *context, const char *parent, const char *name)
{
    return strstr(name, "to.json.") != NULL;
}

static const size_t lengths[] = {0, 1, 200001};

START_TEST(a_copy_has_every_byte_and_is_private)
{
    AUTO_BUFFER struct buffer original = {0};
    for (size_t i = 0; i < lengths[_i]; i++)
        buffer_add(&original, &(uint8_t){i % 251}, 1);
    ck_assert_int_eq(file_replace(from, original.data, original.length, &error), 0);

    ck_assert_int_eq(file_copy(from, to, &error), 0);
    AUTO_BUFFER struct buffer copy = {0};
    ck_assert_int_eq(file_read(to, MIB, &copy, &error), 0);
    ck_assert_uint_eq(copy.length, original.length);
    ck_assert_int_eq(memcmp(buffer_text(&copy), buffer_text(&original), copy.length), 0);
    struct stat facts;
    ck_assert_int_eq(stat(to, &facts), 0);
    ck_assert_uint_eq(facts.st_mode & 0777, 0600);
}

START_TEST(a_failed_copy_keeps_the_old_file_and_leaves_no_draft)
{
    ck_assert_int_eq(mkdir(from, 0700), 0);
    ck_assert_int_eq(file_copy(from, to, &error), -1);
    assert_has(error.message, from);
    AUTO_FREE char *kept = file_text(to);
    ck_assert_str_eq(kept, "old");
    ck_assert_int_eq(file_each(folder, is_draft, NULL), 0);
}

START_TEST(only_json_files_are_listed_as_stored)
{
    ck_assert_int_eq(file_write(from, "", 0600, &error), 0);
    AUTO_TEXT_LIST struct text_list names = {0};
    json_list_stored(folder, &names);
    ck_assert_uint_eq(names.count, 1);
    ck_assert_str_eq(names.items[0], "to");
}

TEST_GROUP(files)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    ADD_TABLE(tests, a_copy_has_every_byte_and_is_private, lengths);
    tcase_add_test(tests, a_failed_copy_keeps_the_old_file_and_leaves_no_draft);
    tcase_add_test(tests, only_json_files_are_listed_as_stored);
}
