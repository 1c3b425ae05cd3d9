/* The small files that say where a repository is, and what an unfinished rebase does next. */
#include <fnmatch.h>
#include <string.h>

#include "common/git/references.h"
#include "common/os/path.h"
#include "common/text.h"
#include "share/git/checks.h"
#include "share/git/folders.h"
#include "share/host/disk.h"
#include "share/host/rules.h"

static bool has_nul(const struct buffer *content)
{
    return strlen(buffer_text(content)) != content->length;
}

/* The only line of a file, or NULL. Caller frees. */
static char *only_line(const struct buffer *content)
{
    const char *text = buffer_text(content);
    const size_t length = strcspn(text, "\r\n");
    const bool ends_there = length == content->length || text_equal(text + length, "\n");
    return ends_there && !has_nul(content) ? text_slice(text, length) : NULL;
}

/* A ".." after a name would go by where that name leads, which the guest can change later. */
static bool climbs_only_at_first(const char *path)
{
    while (text_starts(path, "../"))
        path += strlen("../");
    AUTO_FREE char *framed = text_format("/%s/", path);
    return !strstr(framed, "/../");
}

/* A `.git` file. The guest may point one only at a worktree of the project's own repository. */
const char *git_check_pointer(const struct git_edit *edit)
{
    static const char prefix[] = "gitdir: ";
    AUTO_FREE char *old = only_line(edit->before);
    AUTO_FREE char *new = only_line(edit->after);
    if (text_equal(old, new))
        return NULL;
    if (old && strstr(old, "/modules/") && fnmatch("*/worktrees/*", old, 0) != 0)
        return "only the host may change where a submodule's repository is";
    if (!edit->after->length)
        return NULL;
    if (!new || !text_starts(new, prefix) || !climbs_only_at_first(new + strlen(prefix)))
        return "it is no plain path";
    AUTO_FREE char *target = path_absolute(edit->folder, new + strlen(prefix));
    AUTO_FREE char *common = git_common_folder(rules_given()->project);
    const char *inside = path_below(common, target);
    if (!inside || fnmatch("worktrees/*", inside, FNM_PATHNAME) != 0)
        return "it leads to no worktree of the project's repository";
    return NULL;
}

const char *git_check_commondir(const struct git_edit *edit)
{
    /* Git would go by another config, or by these objects once the file is gone. */
    if (disk_type(edit->folder, "objects"))
        return "a repository with objects of its own has none";
    if (!edit->after->length)
        return NULL;
    AUTO_FREE char *line = only_line(edit->after);
    AUTO_FREE char *worktrees = path_parent(edit->folder);
    AUTO_FREE char *common = path_parent(worktrees);
    if (!text_equal(line, "../..") || !text_equal(path_name(worktrees), "worktrees") ||
        !git_is_folder(common))
        return "it leads to another repository";
    return NULL;
}

static bool is_exec(const char *line)
{
    line += strspn(line, " \t");
    const size_t length = strcspn(line, " \t\r");
    return (length == 1 && *line == 'x') || (length == 4 && text_starts(line, "exec"));
}

const char *git_check_todo(const struct git_edit *edit)
{
    if (has_nul(edit->after))
        return "it is no text";
    AUTO_FREE char *old = text_format("\n%s\n", buffer_text(edit->before));
    AUTO_FREE char *new = text_copy(buffer_text(edit->after));
    for (char *rest = new, *line; (line = strsep(&rest, "\n"));) {
        AUTO_FREE char *framed = is_exec(line) ? text_format("\n%s\n", line) : NULL;
        if (framed && !strstr(old, framed))
            return "git on the host would run its `exec` line";
    }
    return NULL;
}

bool git_is_builtin_strategy(const char *name)
{
    return fnmatch("@(ort|recursive|resolve|octopus|ours|subtree)", name, FNM_EXTMATCH) == 0;
}

const char *git_check_strategy(const struct git_edit *edit)
{
    AUTO_FREE char *name = only_line(edit->after);
    if (name && (!*name || git_is_builtin_strategy(name)))
        return NULL;
    return "its merge strategy is a program";
}

/* What `git am` hands on to `git apply`, which also has options that write to any file. */
const char *git_check_apply_options(const struct git_edit *edit)
{
    static const char usual[] =
        "'@(--whitespace|--ignore-|--directory|--exclude|--include|--reject|-C|-p)*";
    AUTO_FREE char *line = only_line(edit->after);
    if (!line)
        return "it is no single line";
    for (char *rest = line, *word; (word = strsep(&rest, " \t"));)
        if (*word && fnmatch(usual, word, FNM_EXTMATCH) != 0)
            return "it has an option that `git am` does not take";
    return NULL;
}

/* It lists files that rerere reads and writes, through any link that is there by then. */
const char *git_check_rerere(const struct git_edit *edit)
{
    return edit->after->length ? "rerere on the host would write the files that it lists" : NULL;
}
