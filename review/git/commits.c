#include "review/git/commits.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"
#include "review/files/content.h"
#include "review/files/walk.h"
#include "review/git/checkout.h"

enum {
    ID_CHARACTERS = 40
};

struct search {
    int git;          /* the guest's */
    git_odb *objects; /* the user's, or NULL */
    bool has_found;
};

static void check_id(struct search *search, const char *text)
{
    git_oid id;
    if (search->has_found || strspn(text, "0123456789abcdef") < ID_CHARACTERS ||
        git_oid_fromstrn(&id, text, ID_CHARACTERS) < 0)
        return;
    search->has_found = !search->objects || !git_odb_exists(search->objects, &id);
}

static void check_file(struct search *search, const char *path)
{
    AUTO_CONTENT struct content file = {0};
    if (content_read_file(search->git, path, KIB, &file) == 0)
        check_id(search, file.data);
}

/* A loose ref takes the place of a packed one. */
static void check_packed(struct search *search)
{
    AUTO_CONTENT struct content file = {0};
    if (content_read_file(search->git, "packed-refs", 64 * MIB, &file) < 0)
        return;
    for (char *rest = file.data; rest && !search->has_found;) {
        const char *line = strsep(&rest, "\n");
        const char *name = strstr(line, " refs/");
        if (!name || text_starts(name, " refs/remotes/"))
            continue;
        AUTO_CLOSE int loose = system_open_beneath(search->git, name + 1, O_PATH);
        if (loose < 0)
            check_id(search, line);
    }
}

static enum walk_step check_entry(void *context, const struct walk_entry *entry,
                                  struct error *error)
{
    (void)error;
    if (S_ISDIR(entry->facts.st_mode))
        return WALK_ENTER;
    check_file(context, entry->path);
    return WALK_NEXT;
}

static git_odb *open_objects(int repo, const char *git_path)
{
    const char *slash = strrchr(git_path, '/');
    AUTO_FREE char *top = text_slice(git_path, slash ? (size_t)(slash - git_path) : 0);
    AUTO_CHECKOUT struct checkout checkout = checkout_open(repo, top);
    if (checkout.common < 0)
        return NULL;
    AUTO_FREE char *by_descriptor = system_path_of(checkout.common);
    AUTO_FREE char *common = realpath(by_descriptor, NULL);
    AUTO_FREE char *folder = common ? walk_join(common, "objects") : NULL;
    git_odb *objects = NULL;
    return folder && git_odb_open(&objects, folder) == 0 ? objects : NULL;
}

bool commits_are_unfetched(int tree, int repo, const char *git_path)
{
    AUTO_CLOSE int git = system_open_beneath(tree, git_path, O_PATH | O_DIRECTORY);
    if (git < 0)
        return false;
    struct search search = {.git = git, .objects = open_objects(repo, git_path)};
    check_file(&search, "HEAD");
    check_file(&search, "refs/stash");
    check_packed(&search);
    const struct walk_visitor visitor = {.visit = check_entry, .context = &search};
    struct error error;
    walk_folder(git, "refs/tags", &visitor, &error);
    /* Branches that cannot be read may hold anything. */
    const bool is_unreadable = walk_folder(git, "refs/heads", &visitor, &error) < 0;
    git_odb_free(search.objects);
    return search.has_found || is_unreadable;
}
