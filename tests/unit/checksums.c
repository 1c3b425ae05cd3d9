/* Reading a published list of checksums. */
#include <string.h>

#include "provision/checksums.h"
#include "tests/unit/suites.h"

#define HALF "0123456789abcdef0123456789abcdef"
#define SUM HALF HALF
#define OTHER HALF "ffffffffffffffffffffffffffffffff"

static struct error error;

static char *find(const char *text, size_t length)
{
    AUTO_BUFFER struct buffer list = {0};
    buffer_add(&list, text, length);
    return checksums_find(&list, "image", &error);
}

static const char *const good[] = {
    SUM "  image\n",
    SUM " *image",
    SUM "\t./image\n",
    "\xef\xbb\xbf" SUM "  image\r\n",
    HALF "0123456789ABCDEF0123456789ABCDEF  image\n",
    "# image\n\n" OTHER "  image.sig\r\n" OTHER "  old/image\n" SUM "  image\r\n" OTHER
    "  an image",
    SUM "  image\n" SUM "  image\n",
};

START_TEST(the_line_for_the_file_is_found)
{
    AUTO_FREE char *digest = find(good[_i], strlen(good[_i]));
    ck_assert_pstr_eq(digest, "sha256:" SUM);
}
END_TEST

static const char *const bad[][2] = {
    {"", "no line for image"},
    {SUM "\n", "no line for image"},
    {SUM "  imag", "no line for image"},
    {HALF "  image\n", "no SHA-256 checksum"},
    {SUM "0  image\n", "no SHA-256 checksum"},
    {HALF "0123456789abcdef0123456789abcdeg  image\n", "no SHA-256 checksum"},
    {SUM "  image\n" OTHER "  image\n", "two different checksums"},
};

START_TEST(a_list_that_leaves_a_doubt_is_refused)
{
    ck_assert_ptr_null(find(bad[_i][0], strlen(bad[_i][0])));
    assert_has(error.message, bad[_i][1]);
}
END_TEST

START_TEST(utf_16_is_refused_by_name)
{
    static const char text[] = "\xff\xfex\0y\0";
    ck_assert_ptr_null(find(text, sizeof(text) - 1));
    assert_has(error.message, "not text in ASCII or UTF-8");
}
END_TEST

TEST_GROUP(checksums)
{
    ADD_TABLE(tests, the_line_for_the_file_is_found, good);
    ADD_TABLE(tests, a_list_that_leaves_a_doubt_is_refused, bad);
    tcase_add_test(tests, utf_16_is_refused_by_name);
}
