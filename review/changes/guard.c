#include "review/changes/guard.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/git/references.h"
#include "common/os/path.h"
#include "common/text.h"
#include "model/path_pattern.h"
#include "model/share_rules.h"

bool guard_is_git_name(const char *name)
{
    size_t length = strlen(name);
    while (length && strchr(". ", name[length - 1]))
        length--;
    AUTO_FREE char *stem = text_slice(name, length);
    return strcasecmp(stem, ".git") == 0 || strcasecmp(stem, "git~1") == 0;
}

static bool has_git_name(const char *path)
{
    AUTO_FREE char *names = text_copy(path);
    for (char *rest = names; rest;)
        if (guard_is_git_name(strsep(&rest, "/")))
            return true;
    return false;
}

/* A .git file can lead to a folder of any name in the repo. Gives its path there, or NULL. */
static char *find_git_folder(const char *repo)
{
    AUTO_FREE char *named = git_common_folder(repo);
    AUTO_FREE char *folder = realpath(named, NULL);
    AUTO_FREE char *top = realpath(repo, NULL);
    const char *below = folder && top ? path_below(top, folder) : NULL;
    return below ? text_copy(below) : NULL;
}

static bool is_within(const char *folder, const char *path)
{
    const size_t length = strlen(folder);
    return !length || (strncasecmp(path, folder, length) == 0 && strchr("/", path[length]));
}

static const char *find_reason(const struct review_request *request, const char *git_folder,
                               const struct change *change)
{
    const char *path = change->path;
    const bool is_link = change->theirs.kind == CONTENT_LINK;
    const bool was_link = change->base && change->base->kind == MANIFEST_LINK;
    const mode_t type = is_link || was_link ? S_IFLNK : S_IFREG;
    if (has_git_name(path) || (git_folder && is_within(git_folder, path)))
        return "it belongs to git";
    if (text_starts(path, SHARE_STAGING_PREFIX))
        return "yard uses that name itself";
    if (path_patterns_match_entry(&request->hide, path, type))
        return "it is hidden";
    if (path_patterns_match_entry(&request->readonly, path, type))
        return "it is read-only";
    if (type == S_IFLNK && (path_patterns_lead_through(&request->hide, path) ||
                            path_patterns_lead_through(&request->readonly, path)))
        return "it is a link on the way to a hidden or read-only path";
    return NULL;
}

void guard_changes(const struct review_request *request, struct change_list *changes)
{
    AUTO_FREE char *git_folder = find_git_folder(request->repo);
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        const char *reason = change->refused ? NULL : find_reason(request, git_folder, change);
        if (reason)
            change->refused = text_copy(reason);
    }
}
