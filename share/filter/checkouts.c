#include "share/filter/checkouts.h"

#include <limits.h>
#include <string.h>

#include "common/os/path.h"
#include "common/text.h"
#include "share/host/disk.h"
#include "share/host/rules.h"

static bool is_within(const struct cut *cut, const char *folded_folder)
{
    const char *inside = *folded_folder ? path_below(folded_folder, cut->folded) : NULL;
    return inside && cut->folded_rest >= inside;
}

bool checkout_may_be_at(const struct cut *cut)
{
    return is_within(cut, rules_folded()->project) || is_within(cut, rules_folded()->worktrees);
}

bool checkout_is_project(const struct cut *cut)
{
    return path_below(rules_folded()->project, cut->folded) == cut->folded_rest;
}

/* A submodule has such a file too, which leads into "modules". */
static bool points_at_worktree(const char *folder)
{
    static const char prefix[] = "gitdir: ";
    AUTO_BUFFER struct buffer pointer = {0};
    disk_read_supposed(folder, ".git", PATH_MAX, &pointer);
    AUTO_FREE char *line = text_trim(buffer_take(&pointer));
    if (!text_starts(line, prefix))
        return false;
    AUTO_FREE char *target = path_absolute(folder, line + strlen(prefix));
    AUTO_FREE char *above = path_parent(target);
    return text_equal(path_name(above), "worktrees");
}

bool checkout_may_begin_with(const char *dot_git, bool is_folder)
{
    const struct folded_rules *rules = rules_folded();
    AUTO_FREE char *folded = fold_path(dot_git);
    if (text_equal(path_below(rules->project, folded), ".git"))
        return false;
    if (*rules->worktrees && path_below(rules->worktrees, folded))
        return true;
    return !is_folder && path_below(rules->project, folded);
}

bool checkout_is_other(const char *folder)
{
    const mode_t type = disk_type(folder, ".git");
    AUTO_FREE char *dot_git = path_join(folder, ".git");
    if (!type || !checkout_may_begin_with(dot_git, S_ISDIR(type)))
        return false;
    return S_ISDIR(type) || points_at_worktree(folder);
}

bool checkout_is_at(const struct cut *cut)
{
    if (checkout_is_project(cut))
        return true;
    AUTO_FREE char *folder = cut_folder(cut);
    return checkout_is_other(folder);
}
