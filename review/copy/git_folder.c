#include "review/copy/git_folder.h"

#include <errno.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"
#include "model/path_pattern.h"
#include "review/copy/git_config.h"
#include "review/copy/index.h"
#include "review/copy/transfer.h"
#include "review/files/walk.h"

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
    if (checkout->lead)
        return "the project is only one folder of its repository";
    AUTO_CLOSE int objects = system_open_beneath(checkout->common, "objects", O_PATH | O_DIRECTORY);
    if (objects < 0)
        return "it has no folder of objects of its own";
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
            return !path_patterns_match_entry(listing->hide, whole, entry->facts.st_mode);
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

int git_folder_copy(const struct checkout *checkout, int repo, int tree, const char *path,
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
    return index_adjust(checkout->index, repo, git, path, hide, error);
}
