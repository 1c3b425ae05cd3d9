/* The table of operations: its match with the documentation, and the checks that it drives. */
#include <string.h>

#include "common/os/file.h"
#include "common/text.h"
#include "daemon/control/access.h"
#include "daemon/control/fields.h"
#include "daemon/events/events.h"
#include "tests/unit/suites.h"

static const char *const type_names[] = {
    [FIELD_STRING] = "string", [FIELD_BOOLEAN] = "boolean", [FIELD_INTEGER] = "integer",
    [FIELD_PORT] = "port",     [FIELD_STRINGS] = "strings",
};

/* All of a row of the documentation's table but its last cell. Caller frees. */
static char *documented_form(const struct operation_row *row)
{
    struct buffer text = {0};
    buffer_printf(&text, "\n| `%s` | %s", row->name, scope_permission_name(row->permission));
    if (row->variant.field)
        buffer_printf(&text, "; %s with `%s`", scope_permission_name(row->variant.permission),
                      row->variant.field);
    if (row->variant.except)
        buffer_printf(&text, " other than `%s`", row->variant.except);
    buffer_add_text(&text, " |");
    for (size_t i = 0; i < COUNT_OF(row->fields) && row->fields[i].name; i++)
        buffer_printf(&text, "%s `%s` %s", i ? "," : "", row->fields[i].name,
                      type_names[row->fields[i].type]);
    buffer_add_text(&text, " |");
    for (size_t i = 0; i < COUNT_OF(row->lists) && row->lists[i]; i++)
        buffer_printf(&text, "%s `%s`", i ? "," : "", row->lists[i]);
    buffer_add_text(&text, " |");
    return buffer_take(&text);
}

/* Caller frees. */
static char *read_section(const char *heading)
{
    AUTO_BUFFER struct buffer page = {0};
    struct error error;
    ck_assert_int_eq(file_read("docs/control-protocol.md", 1 << 20, &page, &error), 0);
    const char *start = strstr(page.data, heading);
    ck_assert_ptr_nonnull(start);
    return text_slice(start, strstr(start, "\n## ") - start);
}

START_TEST(the_documentation_has_exactly_the_operations_of_the_table)
{
    AUTO_FREE char *section = read_section("## Operations");
    int rows = 0;
    for (const struct operation_row *row = operation_table; row->name; row++, rows++) {
        AUTO_FREE char *expected = documented_form(row);
        ck_assert_msg(strstr(section, expected), "the documentation lacks %s", expected);
    }
    int lines = 0;
    for (const char *at = section; (at = strstr(at, "\n| `")); at++)
        lines++;
    const int headings = 1;
    ck_assert_int_eq(lines - headings, rows);
}
END_TEST

START_TEST(the_documentation_has_every_topic)
{
    AUTO_FREE char *section = read_section("## Events");
    AUTO_FREE char *expected = text_format("\n| `%s` |", events_topic_name(_i));
    ck_assert_msg(strstr(section, expected), "the documentation lacks %s", expected);
}
END_TEST

static json_t *check(const char *text, struct error *error)
{
    json_auto_t *message = json_loads(text, 0, NULL);
    return fields_check(operation_table_find(json_text(message, "op")), message, error);
}

static const char *const mistyped[][2] = {
    {"{\"op\":\"down\",\"all\":\"yes\"}", "`all` of the request `down` must be true or false"},
    {"{\"op\":\"rm\",\"id\":12}", "`id` of the request `rm` must be a string"},
    {"{\"op\":\"grant\",\"rules\":\"a.test\"}", "a list of strings"},
    {"{\"op\":\"grant\",\"rules\":[\"a.test\",1]}", "a list of strings"},
    {"{\"op\":\"grant\",\"seconds\":\"60\"}", "a whole number"},
    {"{\"op\":\"grant\",\"seconds\":-1}", "a whole number"},
    {"{\"op\":\"grant\",\"seconds\":1.5}", "a whole number"},
    {"{\"op\":\"control-port\",\"port\":65558}", "from 0 to 65535"},
    {"{\"op\":\"up\",\"settings\":[]}", "an object"},
    {"{\"op\":\"up\",\"settings\":{\"YARD_CPUS\":2}}", "values are strings"},
    {"{\"op\":\"ls\",\"limit\":0}", "1 or more"},
    {"{\"op\":\"ls\",\"after\":\"x\"}", "needs a `limit`"},
};

START_TEST(a_field_of_the_wrong_type_is_a_usage_error)
{
    struct error error;
    ck_assert_ptr_null(check(mistyped[_i][0], &error));
    ck_assert_int_eq(error.code, ERROR_USAGE);
    assert_has(error.message, mistyped[_i][1]);
}
END_TEST

START_TEST(nulls_and_unknown_fields_never_reach_an_operation)
{
    struct error error;
    json_auto_t *checked = check(
        "{\"op\":\"up\",\"cold\":null,\"restart\":true,\"all\":7,\"limit\":\"x\",\"id\":null}",
        &error);
    AUTO_FREE char *text = json_dumps(checked, JSON_COMPACT);
    ck_assert_str_eq(text, "{\"op\":\"up\",\"restart\":true}");
}
END_TEST

static const struct {
    const char *request;
    enum permission permission;
} needs[] = {
    {"{\"op\":\"runs\",\"run\":\"last\",\"remove\":false}", PERMISSION_READ},
    {"{\"op\":\"runs\",\"run\":\"last\",\"remove\":true}", PERMISSION_DATA},
    {"{\"op\":\"snapshot\",\"action\":\"ls\"}", PERMISSION_READ},
    {"{\"op\":\"snapshot\",\"action\":\"restore\"}", PERMISSION_DATA},
    {"{\"op\":\"image\",\"action\":\"ls\"}", PERMISSION_READ},
    {"{\"op\":\"image\",\"action\":\"export\"}", PERMISSION_ADMIN},
    {"{\"op\":\"down\"}", PERMISSION_POWER},
    {"{\"op\":\"run\"}", PERMISSION_EXEC},
    {"{\"op\":\"control-port\"}", PERMISSION_POLICY},
    {"{\"op\":\"trust\"}", PERMISSION_ADMIN},
};

START_TEST(no_other_permission_stands_in_for_the_one_that_a_request_needs)
{
    struct error error;
    struct scope scope = {0};
    for (size_t i = 0; i < PERMISSION_OWNER; i++)
        scope.may[i] = i != needs[_i].permission;
    json_auto_t *message = check(needs[_i].request, &error);
    const struct operation_row *row = operation_table_find(json_text(message, "op"));
    struct request request = {.scope = &scope, .message = message};
    ck_assert_int_eq(access_check(row, &request, &error), -1);
    ck_assert_int_eq(error.code, ERROR_FORBIDDEN);
    scope.may[needs[_i].permission] = true;
    ck_assert_int_eq(access_check(row, &request, &error), 0);
}
END_TEST

TEST_GROUP(control_table)
{
    tcase_add_test(tests, the_documentation_has_exactly_the_operations_of_the_table);
    tcase_add_loop_test(tests, the_documentation_has_every_topic, 0, EVENTS_TOPIC_COUNT);
    ADD_TABLE(tests, a_field_of_the_wrong_type_is_a_usage_error, mistyped);
    tcase_add_test(tests, nulls_and_unknown_fields_never_reach_an_operation);
    ADD_TABLE(tests, no_other_permission_stands_in_for_the_one_that_a_request_needs, needs);
}
