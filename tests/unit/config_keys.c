/* What must hold for every row of the table of config keys. */
#include <stdlib.h>

#include "backends/registry.h"
#include "common/os/file.h"
#include "common/text.h"
#include "config/config.h"
#include "config/keys.h"
#include "tests/unit/suites.h"

static const struct key *find_key(const char *name)
{
    for (const struct key *key = keys; key->name; key++)
        if (text_equal(key->name, name))
            return key;
    return NULL;
}

static bool has_sentences(const struct key *key)
{
    return key && (key->widening.describe || key->widening.sentence || key->widening.before_item);
}

/* These need approval, but let the VM reach nothing new, so `yard trust` shows only their lines. */
static bool is_shown_by_its_lines(const struct key *key)
{
    return text_equal(key->name, "ports.remap") || text_equal(key->name, "ports.ignore");
}

START_TEST(every_key_says_what_it_means_for_trust)
{
    for (const struct key *key = keys; key->name; key++) {
        if (!key_is_in_files(key))
            continue;
        ck_assert_msg(key->trust != TRUST_UNSTATED, "%s has no .trust", key->name);
        ck_assert_msg((key->trust == TRUST_DEPENDS) == (key->is_harmless != NULL),
                      "%s must have both TRUST_DEPENDS and .is_harmless, or neither", key->name);
        if (key->trust == TRUST_HARMLESS || key->source == SOURCE_USER_FILE ||
            key_is_section(key) || is_shown_by_its_lines(key))
            continue;
        ck_assert_msg(has_sentences(key) || has_sentences(find_key(key->widening.shown_by)),
                      "%s needs approval, but has no .widening to tell the user why", key->name);
    }
}

START_TEST(every_key_says_whether_it_needs_a_restart)
{
    for (const struct key *key = keys; key->name; key++) {
        const struct key *row = key;
        while (row && row->restart == RESTART_UNSTATED)
            row = key_section(row);
        ck_assert_msg(row, "neither %s nor its section has a .restart", key->name);
    }
}

START_TEST(every_row_is_whole)
{
    for (const struct key *key = keys; key->name; key++) {
        ck_assert_msg(find_key(key->name) == key, "%s has two rows", key->name);
        ck_assert_msg(!strchr(key->name, '.') || key_section(key), "%s comes before its section",
                      key->name);
        ck_assert_msg(key_is_section(key) == (key->member.type == MEMBER_NONE),
                      "%s must be either a section or a member of the plan", key->name);
        ck_assert_msg(!key_is_in_files(key) ||
                          (key->description && text_ends(key->description, ".")),
                      "%s has no sentence that describes it", key->name);
        ck_assert_msg(!key->widening.before_item == !key->widening.after_item,
                      "%s has only half of the words around an item", key->name);
        const char *const spelled[] = {key->fallback, key->needless_value,
                                       key->widening.safe_value};
        for (size_t i = 0; i < COUNT_OF(spelled); i++) {
            struct error error;
            json_auto_t *value =
                spelled[i] ? value_convert(key->type, spelled[i], &error) : json_null();
            ck_assert_msg(value, "%s: %s", key->name, error.message);
        }
    }
}

/* Each text and each list starts with a pointer, which a copy must have replaced. */
START_TEST(a_copy_of_a_plan_shares_no_memory_with_it)
{
    for (const struct key *key = keys; key->name; key++) {
        if (key->member.type < MEMBER_TEXT)
            continue;
        AUTO_PLAN struct plan *plan = plan_new();
        void **original = (void **)((char *)plan + key->member.offset);
        if (!*original)
            *original = memory_new(1);
        AUTO_PLAN struct plan *copy = plan_copy(plan);
        ck_assert_msg(*(void **)((char *)copy + key->member.offset) != *original,
                      "model/plan_memory.c does not list the member of %s", key->name);
    }
}

static bool is_heading_in(const char *page, const char *name)
{
    AUTO_FREE char *copy = text_copy(page);
    AUTO_FREE char *word = text_format(" %s ", name);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        AUTO_FREE char *padded = text_format("%s ", line);
        if (text_starts(line, ".It ") && strstr(padded, word))
            return true;
    }
    return false;
}

START_TEST(every_key_is_in_the_manual)
{
    AUTO_FREE char *page = file_text("man/yard.yaml.5");
    for (const struct key *key = keys; key->name; key++)
        if (key_is_in_files(key) && !key_is_section(key))
            ck_assert_msg(is_heading_in(page, key->name), "man/yard.yaml.5 has no .It for %s",
                          key->name);
}

START_TEST(the_shipped_json_schema_is_current)
{
    const char *const path = "templates/yard.schema.json";
    registry_use(registry_built_in());
    config_know_backends(registry_names(), NULL);
    json_auto_t *schema = config_json_schema();
    if (getenv("UPDATE_GOLDEN")) {
        AUTO_FREE char *text = json_dumps(schema, JSON_INDENT(2));
        AUTO_FREE char *lines = text_format("%s\n", text);
        struct error error;
        ck_assert_msg(file_write(path, lines, 0644, &error) == 0, "%s", error.message);
    }
    json_auto_t *shipped = json_load_file(path, 0, NULL);
    ck_assert_msg(json_equal(schema, shipped), "%s is out of date; UPDATE_GOLDEN=1 writes it",
                  path);
}

TEST_GROUP(config_keys)
{
    tcase_add_test(tests, every_key_says_what_it_means_for_trust);
    tcase_add_test(tests, every_key_says_whether_it_needs_a_restart);
    tcase_add_test(tests, every_row_is_whole);
    tcase_add_test(tests, a_copy_of_a_plan_shares_no_memory_with_it);
    tcase_add_test(tests, every_key_is_in_the_manual);
    tcase_add_test(tests, the_shipped_json_schema_is_current);
}
