#include "review/copy/copy.h"

#include "common/escape.h"
#include "model/path_pattern.h"
#include "review/copy/git_folder.h"
#include "review/copy/survey.h"
#include "review/copy/transfer.h"

struct copy {
    const struct review_request *request;
    int repo, tree;
    struct manifest *files;
};

static enum walk_step refuse_entry(void *context, const struct walk_entry *entry,
                                   struct error *error)
{
    (void)entry;
    const struct copy *copy = context;
    return error_fail(error, "%s is not empty", copy->request->tree);
}

static enum walk_step add_entry(void *context, const struct walk_entry *entry, struct error *error)
{
    const struct copy *copy = context;
    if (!S_ISDIR(entry->facts.st_mode)) {
        manifest_add(copy->files, entry->path, MANIFEST_FILE);
        return WALK_NEXT;
    }
    if (mkdirat(copy->tree, entry->path, (entry->facts.st_mode & ACCESSPERMS) | S_IRWXU) < 0)
        return error_errno(error, "cannot copy %s", entry->path);
    return WALK_ENTER;
}

static int add_checkout(void *context, const char *path, const struct checkout *checkout,
                        struct error *error)
{
    const struct copy *copy = context;
    AUTO_FREE char *git = walk_join(path, ".git");
    if (path_patterns_match_entry(&copy->request->hide, git, S_IFDIR))
        return 0;
    const char *problem = git_folder_problem(checkout);
    if (problem) {
        AUTO_FREE char *name = escape_terminal(git, ESCAPE_ONE_LINE);
        text_list_add_format(copy->request->notices, "the copy has no %s, since %s", name, problem);
        return 0;
    }
    manifest_add(copy->files, git, MANIFEST_GIT);
    if (git_folder_copy(checkout, copy->repo, copy->tree, path, &copy->request->hide, error) < 0)
        return error_wrap(error, "cannot copy %s", git);
    return 0;
}

/* A file that was written in this tick of the kernel's clock could change again and not show it. */
static int distrust_recent(int tree, struct manifest *files, struct error *error)
{
    struct stat now;
    if (futimens(tree, NULL) < 0 || fstat(tree, &now) < 0)
        return error_errno(error, "cannot set the time of the copy");
    for (size_t i = 0; i < files->count; i++)
        if (files->entries[i].changed >= content_change_time(&now))
            files->entries[i].changed = 0;
    return 0;
}

static json_t *describe(const struct manifest *files)
{
    size_t count = 0, bytes = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct manifest_entry *entry = &files->entries[i];
        count += entry->kind == MANIFEST_FILE || entry->kind == MANIFEST_LINK;
        bytes += entry->size;
    }
    return json_pack("{sI sI}", "files", (json_int_t)count, "bytes", (json_int_t)bytes);
}

json_t *copy_repo(const struct review_request *request, struct error *error)
{
    AUTO_CLOSE int repo = review_request_open(request->repo, "repo", error);
    if (repo < 0)
        return NULL;
    AUTO_CLOSE int tree = review_request_open(request->tree, "tree", error);
    if (tree < 0)
        return NULL;
    AUTO_MANIFEST struct manifest files = {0};
    struct copy copy = {.request = request, .repo = repo, .tree = tree, .files = &files};
    const struct walk_visitor emptiness = {.visit = refuse_entry, .context = &copy};
    if (walk_folder(tree, "", &emptiness, error) < 0)
        return NULL;
    AUTO_PACK struct pack pack = {.fd = -1};
    if (pack_open(request->baseline, &pack, error) < 0)
        return NULL;
    /* The copies get the very modes of their originals. */
    umask(0);
    const struct survey_visitor visitor = {add_entry, add_checkout, &copy};
    if (survey_repo(repo, &request->hide, &visitor, error) < 0)
        return NULL;
    const struct transfer transfer = {.from = repo, .to = tree, .pack = &pack};
    if (transfer_files(&transfer, &files, error) < 0 || pack_sync(&pack, error) < 0)
        return NULL;
    if (distrust_recent(tree, &files, error) < 0)
        return NULL;
    if (manifest_write(request->baseline, &files, error) < 0)
        return NULL;
    return describe(&files);
}
