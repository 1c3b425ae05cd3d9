/* Which changes are marked as likely to run on the host. */
#include "review/risks.h"
#include "tests/unit/suites.h"

#define LEADS_OUT "a link that may lead out of the repo"

static const struct {
    struct risk_subject subject;
    const char *reason;
} cases[] = {
    {{"src/main.c"}, NULL},
    {{"docs/my-package.json"}, NULL},
    {{".github/CODEOWNERS"}, NULL},
    {{"yard.yaml", .is_removed = true}, "it sets what yard allows"},
    {{".github/workflows/ci.yml"}, "CI runs it"},
    {{"web/.VSCode/tasks.json"}, "an editor may run it"},
    {{".envrc"}, "your shell may load it"},
    {{"apps/web/package.json"}, "a package manager may run it"},
    {{"Makefile"}, "a build tool runs it"},
    {{".husky/pre-commit"}, "git hooks run it"},
    {{".gitmodules"}, "git obeys it"},
    {{".claude/settings.json"}, "a coding agent obeys it"},
    {{"run", .is_executable = true}, "it becomes executable"},
    {{"run", .was_executable = true, .is_executable = true}, "it is executable"},
    {{"run", .was_executable = true, .is_removed = true}, NULL},
    {{"a/link", "../b/./c"}, NULL},
    {{"a/link", "../../b"}, LEADS_OUT},
    {{"link", "/etc"}, LEADS_OUT},
    {{"link", "other-link/../b"}, LEADS_OUT},
    {{"link", ".git/hooks"}, "a link into git's own files"},
    {{".vscode", "harmless"}, "an editor may run it"},
    {{".github", "harmless"}, "CI runs it"},
};

START_TEST(a_change_has_the_reason_of_its_kind)
{
    ck_assert_pstr_eq(risks_reason(&cases[_i].subject), cases[_i].reason);
}
END_TEST

TEST_GROUP(risks)
{
    ADD_TABLE(tests, a_change_has_the_reason_of_its_kind, cases);
}
