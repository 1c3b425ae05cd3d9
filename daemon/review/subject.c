#include "daemon/review/subject.h"

#include <string.h>

#include "common/buffer.h"
#include "common/os/path.h"
#include "config/share_rules.h"
#include "daemon/review/review.h"

static void add_exactly(struct text_list *patterns, const char *relative)
{
    AUTO_BUFFER struct buffer pattern = {0};
    buffer_add_text(&pattern, "/");
    for (const char *at = relative; *at; at++)
        buffer_printf(&pattern, "%s%c", strchr("\\*?[", *at) ? "\\" : "", *at);
    text_list_add(patterns, pattern.data);
}

/* All that the project's own VM could not write: also read-only mounts, and what git would run. */
static json_t *readonly_patterns(const struct plan *plan, const struct task *task)
{
    const char *repo = plan->project.path;
    AUTO_TEXT_LIST struct text_list patterns = {0};
    AUTO_SHARE_RULES struct share_rules rules = {0};
    config_share_rules(plan, task, &rules);
    if (rules.guards_git)
        git_references_add_submodules(&rules.git, &rules.git, repo, rules.home);
    text_list_add_all(&patterns, &plan->readonly);
    const struct share *share = share_list_find(&plan->shares, repo);
    for (size_t i = 0; share && i < share->readonly.count; i++)
        add_exactly(&patterns, share->readonly.items[i]);
    for (size_t i = 0; i < rules.git.absolute.count; i++) {
        const char *inside = path_below(repo, rules.git.absolute.items[i]);
        if (inside && *inside)
            add_exactly(&patterns, inside);
    }
    return text_list_to_json(&patterns);
}

json_t *subject_fields(const struct plan *plan, const char *folder, const struct task *task)
{
    AUTO_FREE char *tree = path_join(folder, WORKSPACE_TREE);
    AUTO_FREE char *baseline = path_join(folder, WORKSPACE_BASELINE);
    AUTO_FREE char *journal = review_journal(&plan->project);
    json_t *fields = json_object();
    json_object_set_new(fields, "repo", json_string(plan->project.path));
    json_object_set_new(fields, "tree", json_string(tree));
    json_object_set_new(fields, "baseline", json_string(baseline));
    json_object_set_new(fields, "journal", json_string(journal));
    json_object_set_new(fields, "hide", text_list_to_json(&plan->hide));
    json_object_set_new(fields, "readonly", readonly_patterns(plan, task));
    return fields;
}
