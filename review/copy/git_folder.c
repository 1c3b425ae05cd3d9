#include "review/copy/git_folder.h"

#include <errno.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"
#include "review/copy/git_config.h"
#include "review/copy/survey.h"
#include "review/copy/transfer.h"

static const char *const own_parts[] = {"HEAD", "index", "info/sparse-checkout", NULL};
static const char *const reference_parts[] = {"refs", "packed-refs", "shallow", "info/exclude",
                                              NULL};
static const char *const object_parts[] = {"objects", NULL};

struct listing {
    const char *const *parts;
    const char *git_path; /* from the top of the tree */
    const struct text_list *hide;
    int to;
    struct manifest files;
};

const char *git_folder_problem(const struct checkout *checkout)
{
    if (checkout->problem)
        return checkout->problem;
    /* A guest could have written that file, to be given the history of another repository. */
    AUTO_CLOSE int borrows =
        system_open_beneath(checkout->common, "objects/info/alternates", O_PATH);
    if (borrows >= 0)
        return "it borrows objects from another repository";
    const char *storage = git_settings_find(&checkout->settings, "extensions.refstorage");
    if (text_equal(storage, "reftable"))
        return "it keeps its branches in a reftable";
    return NULL;
}

static bool is_at_or_below(const char *path, const char *folder)
{
    AUTO_FREE char *start = text_format("%s/", folder);
    return text_equal(path, folder) || text_starts(path, start);
}

static bool is_wanted(const struct listing *listing, const struct walk_entry *entry)
{
    if (text_ends(entry->name, ".lock") || text_equal(entry->path, "refs/stash"))
        return false;
    AUTO_FREE char *whole = walk_join(listing->git_path, entry->path);
    for (const char *const *part = listing->parts; *part; part++)
        if (is_at_or_below(entry->path, *part) || is_at_or_below(*part, entry->path))
            return !survey_matches(listing->hide, whole, entry->facts.st_mode);
    return false;
}

static enum walk_step list_entry(void *context, const struct walk_entry *entry, struct error *error)
{
    struct listing *listing = context;
    if (!is_wanted(listing, entry))
        return WALK_NEXT;
    if (S_ISREG(entry->facts.st_mode))
        manifest_add(&listing->files, entry->path, MANIFEST_FILE);
    if (!S_ISDIR(entry->facts.st_mode))
        return WALK_NEXT;
    if (mkdirat(listing->to, entry->path, 0755) < 0 && errno != EEXIST)
        return error_errno(error, "cannot make %s", entry->path);
    return WALK_ENTER;
}

static int copy_parts(struct listing *listing, int from, const char *const *parts,
                      struct error *error)
{
    const struct walk_visitor visitor = {.visit = list_entry, .context = listing};
    const struct transfer transfer = {.from = from, .to = listing->to};
    listing->parts = parts;
    int result = walk_folder(from, "", &visitor, error);
    if (result == 0)
        result = transfer_files(&transfer, &listing->files, error);
    manifest_free(&listing->files);
    return result;
}

static int write_config(const struct checkout *checkout, int git, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    git_config_render_private(checkout, &text);
    AUTO_CLOSE int fd = openat(git, "config", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 || io_write(fd, text.data, text.length) < 0)
        return error_errno(error, "cannot write config");
    return 0;
}

static void list_hidden(git_index *index, const char *path, const struct text_list *hide,
                        struct text_list *hidden)
{
    for (size_t i = 0; i < git_index_entrycount(index); i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        AUTO_FREE char *whole = walk_join(path, entry->path);
        const mode_t type = entry->mode == GIT_FILEMODE_COMMIT ? S_IFDIR : entry->mode;
        if (survey_matches(hide, whole, type))
            text_list_add(hidden, entry->path);
    }
}

static int mark_as_skipped(git_index *index, const struct text_list *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        const git_index_entry *found = git_index_get_bypath(index, paths->items[i], 0);
        if (!found)
            continue;
        git_index_entry entry = *found;
        entry.flags_extended |= GIT_INDEX_ENTRY_SKIP_WORKTREE;
        if (git_index_add(index, &entry) < 0)
            return -1;
    }
    return git_index_write(index);
}

/* Otherwise git would take hidden files for removed ones, and `git commit -a` would drop them. */
static int skip_hidden(const struct checkout *checkout, int git, const char *path,
                       const struct text_list *hide, struct error *error)
{
    AUTO_TEXT_LIST struct text_list hidden = {0};
    if (checkout->index && hide->count)
        list_hidden(checkout->index, path, hide, &hidden);
    struct stat before;
    if (!hidden.count || fstatat(git, "index", &before, 0) < 0)
        return 0;
    AUTO_FREE char *folder = system_path_of(git);
    AUTO_FREE char *file = walk_join(folder, "index");
    git_index *index = NULL;
    int result = git_index_open(&index, file);
    if (result == 0)
        result = mark_as_skipped(index, &hidden);
    git_index_free(index);
    if (result < 0)
        return error_fail(error, "cannot write the index: %s", git_error_last()->message);
    /* Git looks again at each file that is no older than the index. */
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    return utimensat(git, "index", times, 0) < 0 ? error_errno(error, "cannot write the index") : 0;
}

int git_folder_copy(const struct checkout *checkout, int tree, const char *path,
                    const struct text_list *hide, struct error *error)
{
    AUTO_FREE char *git_path = walk_join(path, ".git");
    if (mkdirat(tree, git_path, 0755) < 0)
        return error_errno(error, "cannot make the folder");
    AUTO_CLOSE int git = system_open_beneath(tree, git_path, O_PATH | O_DIRECTORY);
    struct listing listing = {.git_path = git_path, .hide = hide, .to = git};
    /* The objects come last, so that a commit made meanwhile leaves no branch without its own. */
    if (copy_parts(&listing, checkout->own, own_parts, error) < 0)
        return -1;
    if (copy_parts(&listing, checkout->common, reference_parts, error) < 0)
        return -1;
    if (copy_parts(&listing, checkout->common, object_parts, error) < 0)
        return -1;
    if (write_config(checkout, git, error) < 0)
        return -1;
    return skip_hidden(checkout, git, path, hide, error);
}
