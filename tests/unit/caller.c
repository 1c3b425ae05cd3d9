/* The caller's variables, on their way from the client to what yardd does with them. */
#include <stdlib.h>

#include "cli/client/caller.h"
#include "common/os/environment.h"
#include "config/share_rules.h"
#include "tests/unit/suites.h"

static const char *const git_variables[] = {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"};

START_TEST(a_git_config_that_a_variable_names_is_guarded)
{
    static const char path[] = "/no-such-project/gitconfig";
    setenv(git_variables[_i], path, 1);
    json_auto_t *settings = caller_settings();
    AUTO_TEXT_LIST struct text_list environment = {0};
    environment_add_json(&environment, settings);
    const struct task task = {.cancel_fd = -1, .environment = environment.items};
    AUTO_PLAN struct plan *plan = plan_new();
    plan->git = GIT_GUARDED;

    AUTO_SHARE_RULES struct share_rules rules;
    config_share_rules(plan, &task, &rules);
    ck_assert(text_list_has(&rules.git.absolute, path));
}

TEST_GROUP(caller)
{
    ADD_TABLE(tests, a_git_config_that_a_variable_names_is_guarded, git_variables);
}
