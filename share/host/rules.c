#include "share/host/rules.h"

#include <stdlib.h>

#include "common/os/path.h"
#include "model/path_pattern.h"
#include "share/host/fold.h"

static const struct share_rules *current;
static struct folded_rules folded;

static void add_folded(struct text_list *list, const char *text)
{
    AUTO_FREE char *folded_text = fold_path(text);
    text_list_add(list, folded_text);
}

static void add_below(struct text_list *list, const char *folder, const struct text_list *relatives)
{
    for (size_t i = 0; i < relatives->count; i++) {
        AUTO_FREE char *path = path_join(folder, relatives->items[i]);
        add_folded(list, path);
    }
}

static void forget_folded(void)
{
    free(folded.project);
    free(folded.worktrees);
    text_list_free(&folded.hide);
    text_list_free(&folded.readonly_paths);
    text_list_free(&folded.readonly_patterns);
    text_list_free(&folded.fixed);
    text_list_free(&folded.pinned);
}

void rules_use(const struct share_rules *rules)
{
    forget_folded();
    current = rules;
    folded.project = fold_path(rules->project);
    folded.worktrees = fold_path(rules->worktrees);
    for (size_t i = 0; i < rules->hide.count; i++)
        add_folded(&folded.hide, rules->hide.items[i]);
    /* An entry such as "app/[id]" may be meant as it stands, so it counts both ways. */
    for (size_t i = 0; i < rules->readonly.count; i++) {
        add_folded(&folded.readonly_paths, rules->readonly.items[i]);
        if (path_pattern_is_special(rules->readonly.items[i]))
            add_folded(&folded.readonly_patterns, rules->readonly.items[i]);
    }
    for (size_t i = 0; i < rules->shares.count; i++) {
        const struct share *share = &rules->shares.items[i];
        add_below(&folded.fixed, share->path, &share->readonly);
        add_below(&folded.pinned, share->path, &share->pinned);
        add_folded(&folded.pinned, share->path);
    }
}

const struct share_rules *rules_given(void)
{
    return current;
}

const struct folded_rules *rules_folded(void)
{
    return &folded;
}

const struct share *rules_share_of(const char *path)
{
    for (size_t i = current->shares.count; i-- > 0;)
        if (path_below(current->shares.items[i].path, path))
            return &current->shares.items[i];
    return NULL;
}
