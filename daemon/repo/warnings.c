#include "daemon/repo/warnings.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "config/git.h"
#include "store/project.h"

#define ACCEPTED_FILE "git-accepted.json"

enum {
    ACCEPTED_VERSION = 1,
    SEARCH_DEPTH = 3,
    SECRET_LIMIT = 20
};

/* Gives NULL in `stored` if there is no record yet. */
static int read_accepted(const char *path, json_t **stored, struct error *error)
{
    int result = json_read_stored(path, ACCEPTED_VERSION, stored, error);
    if (*stored && !json_is_array(json_at(*stored, "settings")))
        result = error_fail(error, "%s is damaged: it has no list of settings", path);
    if (result == 0)
        return 0;
    return error_hint(error, "use the yard that wrote this file, or remove the file, check "
                             ".git/config, and run `yard trust --git`");
}

int warnings_accept_git(const struct project *project, bool again, struct error *error)
{
    AUTO_FREE char *path = project_file(project, ACCEPTED_FILE);
    json_auto_t *earlier = NULL;
    if (read_accepted(path, &earlier, error) < 0)
        return -1;
    if (earlier && !again)
        return 0;
    json_auto_t *stored = json_pack("{so}", "settings", git_risks(project->path));
    return json_write_stored(path, ACCEPTED_VERSION, stored, error);
}

int warnings_git(const struct project *project, struct text_list *gained, struct error *error)
{
    AUTO_FREE char *path = project_file(project, ACCEPTED_FILE);
    json_auto_t *stored = NULL;
    if (read_accepted(path, &stored, error) < 0)
        return -1;
    if (!stored)
        return 0;
    json_auto_t *risks = git_risks(project->path);
    for (size_t i = 0; i < json_array_size(risks); i++)
        if (!json_has_text(json_at(stored, "settings"), json_text_item(risks, i)))
            text_list_add(gained, json_text_item(risks, i));
    return 0;
}

struct search {
    const char *project, *relative;
    unsigned depth;
    struct text_list *found;
};

static bool looks_secret(const char *name)
{
    static const char *const patterns[] = {
        ".env",  ".env.*", "id_rsa",  "id_ecdsa",         "id_ed25519",       "*.key",
        "*.p12", ".netrc", ".pypirc", ".git-credentials", "credentials.json", "*.tfstate"};
    if (text_ends(name, ".example") || text_ends(name, ".sample") || text_ends(name, ".template"))
        return false;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static void add_printable(struct text_list *list, const char *text)
{
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_KEEP_LINES);
    text_list_add(list, safe);
}

static int search_entry(void *context, const char *folder, const char *name)
{
    (void)folder;
    const struct search *search = context;
    AUTO_FREE char *relative =
        search->depth > 1 ? path_join(search->relative, name) : text_copy(name);
    AUTO_CLOSE int fd = file_open_beneath(search->project, relative, O_RDONLY | O_DIRECTORY);
    AUTO_FREE char *opened = system_path_of(fd);
    if (fd < 0 && looks_secret(name))
        add_printable(search->found, relative);
    else if (fd >= 0 && search->depth < SEARCH_DEPTH && !text_equal(name, ".git") &&
             !text_equal(name, "node_modules"))
        file_each(opened, search_entry,
                  &(struct search){search->project, relative, search->depth + 1, search->found});
    return search->found->count >= SECRET_LIMIT;
}

void warnings_secrets(const struct project *project, struct text_list *found)
{
    file_each(project->path, search_entry, &(struct search){project->path, "", 1, found});
}
