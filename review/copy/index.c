#include "review/copy/index.h"

#include "common/os/system.h"
#include "model/path_pattern.h"
#include "review/files/walk.h"

/* Whether only the inode or its time, which a copy does not keep, shows a change. */
static bool seems_unchanged(int repo, const char *path, const git_index_entry *entry)
{
    struct stat facts;
    if (fstatat(repo, path, &facts, AT_SYMLINK_NOFOLLOW) < 0 || S_ISDIR(facts.st_mode))
        return false;
    if (entry->file_size != (uint32_t)facts.st_size || entry->mtime.seconds != facts.st_mtime)
        return false;
    return entry->ino != (uint32_t)facts.st_ino || entry->ctime.seconds != facts.st_ctime;
}

/* Gives false if the entry is right as it is. */
static bool correct(int repo, const char *path, const struct text_list *hide,
                    git_index_entry *entry)
{
    AUTO_FREE char *whole = walk_join(path, entry->path);
    const mode_t type = entry->mode == GIT_FILEMODE_COMMIT ? S_IFDIR : entry->mode;
    if (git_index_entry_is_conflict(entry))
        return false;
    /* Git would take a hidden file for a removed one, and `git commit -a` would drop it. */
    if (path_patterns_match_entry(hide, whole, type)) {
        entry->flags_extended |= GIT_INDEX_ENTRY_SKIP_WORKTREE;
        return true;
    }
    if (!seems_unchanged(repo, whole, entry))
        return false;
    entry->mtime = (git_index_time){0};
    return true;
}

static int write_entries(int git, const git_index_entry *entries, size_t count)
{
    AUTO_FREE char *folder = system_path_of(git);
    AUTO_FREE char *file = walk_join(folder, "index");
    git_index *index = NULL;
    int result = git_index_open(&index, file);
    for (size_t i = 0; i < count && result == 0; i++)
        result = git_index_add(index, &entries[i]);
    if (result == 0)
        result = git_index_write(index);
    git_index_free(index);
    return result;
}

int index_adjust(git_index *original, int repo, int git, const char *path,
                 const struct text_list *hide, struct error *error)
{
    struct stat before;
    if (!original || fstatat(git, "index", &before, 0) < 0)
        return 0;
    const size_t total = git_index_entrycount(original);
    AUTO_FREE git_index_entry *corrected = memory_resize(NULL, total + 1, sizeof(*corrected));
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        corrected[count] = *git_index_get_byindex(original, i);
        count += correct(repo, path, hide, &corrected[count]);
    }
    if (!count)
        return 0;
    if (write_entries(git, corrected, count) < 0)
        return error_fail(error, "cannot write the index: %s", git_error_last()->message);
    /* Git looks again at each file that is no older than the index. */
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    return utimensat(git, "index", times, 0) < 0 ? error_errno(error, "cannot write the index") : 0;
}
