/*
 * Git takes any folder with HEAD, objects and refs for a repository, whatever its name, and
 * `commondir` can stand in for the last two. The folder that `commondir` leads to needs no HEAD.
 */
#include "share/git/folders.h"

#include <fnmatch.h>

#include "common/os/path.h"
#include "common/text.h"
#include "share/host/disk.h"
#include "share/host/fold.h"

bool git_is_dot_git(const char *path)
{
    AUTO_FREE char *name = fold_path(path_name(path));
    return text_equal(name, ".git");
}

static bool has_store(const char *folder)
{
    return disk_type(folder, "commondir") ||
           (disk_type(folder, "objects") && disk_type(folder, "refs"));
}

static bool stands_alone(const char *folder)
{
    if (git_is_dot_git(folder))
        return true;
    return (disk_type(folder, "HEAD") || disk_type(folder, "worktrees")) && has_store(folder);
}

/* The host's git fills these one file at a time, so they count before they have their marks. */
static bool is_kept_for_repository(const char *inside)
{
    static const char *const data[] = {"*/objects/*", "*/refs/*", "*/logs/*"};
    AUTO_FREE char *framed = text_format("%s/", inside);
    for (size_t i = 0; i < COUNT_OF(data); i++)
        if (fnmatch(data[i], framed, 0) == 0)
            return false;
    return fnmatch("worktrees/*", inside, FNM_PATHNAME) == 0 ||
           fnmatch("modules/*", inside, 0) == 0 || fnmatch("worktrees/*/modules/*", inside, 0) == 0;
}

static bool cut_stands_alone(const struct cut *cut)
{
    AUTO_FREE char *folder = cut_folder(cut);
    return stands_alone(folder);
}

bool git_is_folder(const char *folder)
{
    if (stands_alone(folder))
        return true;
    const bool is_store = has_store(folder);
    AUTO_FREE char *folded = fold_path(folder);
    FOR_EACH_CUT (cut, folder, folded)
        if ((is_store || is_kept_for_repository(cut.folded_rest)) && cut_stands_alone(&cut))
            return true;
    return false;
}

bool git_is_in_folder(const char *path)
{
    AUTO_FREE char *folded = fold_path(path);
    FOR_EACH_CUT (cut, path, folded)
        if (cut_stands_alone(&cut))
            return true;
    return false;
}

bool git_is_mark(const char *path)
{
    static const char *const marks[] = {"head", "objects", "refs", "commondir", "worktrees"};
    AUTO_FREE char *name = fold_path(path_name(path));
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (text_equal(name, marks[i]))
            return true;
    return false;
}
