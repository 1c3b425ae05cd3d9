#include "daemon/init/share_section.h"

#include "common/escape.h"
#include "daemon/repo/history.h"
#include "daemon/repo/secrets.h"

static void warn_of_history(const struct survey *survey, const struct text_list *secrets)
{
    struct error error;
    AUTO_TEXT_LIST struct text_list committed = {0};
    const char *project = survey->plan->project.path;
    if (history_find_paths(project, secrets, &committed, survey->task, &error) < 0)
        task_report(survey->task, TASK_NOTICE,
                    "cannot tell whether git's history, which the VM can read, has the files under "
                    "share.hide: %s",
                    error.message);
    for (size_t i = 0; i < committed.count; i++) {
        AUTO_FREE char *path = escape_terminal(committed.items[i], ESCAPE_ONE_LINE);
        task_report(survey->task, TASK_NOTICE,
                    "%s is in git's history, which the VM can read, so hiding it is not enough. If "
                    "it holds a secret, change that and run `git rm --cached` on the file; if not, "
                    "take it out of share.hide, or git in the VM shows it as deleted",
                    path);
    }
}

static void add_hidden(struct buffer *text, const struct survey *survey)
{
    const struct plan *plan = survey->plan;
    AUTO_TEXT_LIST struct text_list secrets = {0};
    AUTO_TEXT_LIST struct text_list patterns = {0};
    /* A key that is put there later must not reach a coding agent either. */
    if (survey->agent) {
        text_list_add(&patterns, ".env");
        text_list_add(&patterns, ".env.local");
    }
    secrets_find(plan->project.path, &(struct text_list){0}, &secrets);
    for (size_t i = 0; i < secrets.count; i++) {
        AUTO_FREE char *pattern = secrets_pattern_for(secrets.items[i]);
        text_list_add_once(&patterns, pattern);
    }
    buffer_add_text(
        text,
        "  # Files that match these patterns, written as in .gitignore, are absent from the VM.\n");
    buffer_add_text(text, patterns.count ? "  hide:\n" : "  # hide: [\".env\"]\n");
    for (size_t i = 0; i < patterns.count; i++)
        buffer_printf(text, "    - \"%s\"\n", patterns.items[i]);
    warn_of_history(survey, &secrets);
}

void share_section_add(struct buffer *text, const struct survey *survey)
{
    if (!(survey->capabilities & CAPABILITY_SHARE_FILTER))
        return;
    /* The user's own config may have chosen otherwise for all projects. */
    const struct plan *plan = survey->plan;
    const enum git_access unless_readonly =
        plan->hooks == HOOKS_WRITABLE ? GIT_WRITABLE : GIT_GUARDED;
    const enum git_access git = plan->git == GIT_READONLY ? GIT_READONLY : unless_readonly;
    buffer_add_text(text, "\nshare:\n");
    buffer_add_text(text, "  # With \"guarded\", the VM can commit, but cannot make git on the "
                          "host run a program.\n");
    buffer_printf(text, "  git: %s\n", git_access_names[git]);
    add_hidden(text, survey);
}
