#include "model/share_rules.h"

#include <stdlib.h>

#include "common/text.h"

static const struct {
    const char *name;
    size_t offset;
} lists[] = {
    {"hide", offsetof(struct share_rules, hide)},
    {"readonly", offsetof(struct share_rules, readonly)},
    {"guest_only", offsetof(struct share_rules, guest_only)},
    {"git_files", offsetof(struct share_rules, git.absolute)},
    {"git_hook_folders", offsetof(struct share_rules, git.hook_folders)},
    {"git_scripts", offsetof(struct share_rules, git.scripts)},
};

static struct text_list *list_at(const struct share_rules *rules, size_t index)
{
    return (struct text_list *)((char *)rules + lists[index].offset);
}

json_t *share_rules_to_json(const struct share_rules *rules)
{
    json_t *object = json_object();
    json_object_set_new(object, "shares", share_list_to_json(&rules->shares));
    json_object_set_new(object, "project", json_string(rules->project));
    json_object_set_new(object, "worktrees", json_string(rules->worktrees));
    json_object_set_new(object, "home", json_string(rules->home));
    json_object_set_new(object, "guards_git", json_boolean(rules->guards_git));
    json_object_set_new(object, "watch_limit", json_integer((json_int_t)rules->watch_limit));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_object_set_new(object, lists[i].name, text_list_to_json(list_at(rules, i)));
    return object;
}

int share_rules_from_json(json_t *object, struct share_rules *rules, struct error *error)
{
    const char *project, *worktrees, *home;
    int guards_git;
    json_int_t watch_limit;
    json_error_t problem;
    *rules = (struct share_rules){0};
    if (json_unpack_ex(object, &problem, 0, "{ss ss ss sb sI}", "project", &project, "worktrees",
                       &worktrees, "home", &home, "guards_git", &guards_git, "watch_limit",
                       &watch_limit) < 0)
        return error_fail(error, "the rules are damaged: %s", problem.text);
    rules->project = text_copy(project);
    rules->worktrees = text_copy(worktrees);
    rules->home = text_copy(home);
    rules->guards_git = guards_git;
    rules->watch_limit = (size_t)watch_limit;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *array = json_object_get(object, lists[i].name);
        text_list_add_json(list_at(rules, i), array);
        if (!json_is_array(array) || list_at(rules, i)->count != json_array_size(array))
            return error_fail(error, "the rules are damaged: `%s` is no list of texts",
                              lists[i].name);
    }
    return share_list_from_json(json_object_get(object, "shares"), &rules->shares, error);
}

void share_rules_free(struct share_rules *rules)
{
    share_list_free(&rules->shares);
    free(rules->project);
    free(rules->worktrees);
    free(rules->home);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        text_list_free(list_at(rules, i));
    *rules = (struct share_rules){0};
}
