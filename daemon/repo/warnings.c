#include "daemon/repo/warnings.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "config/git.h"

#define ACCEPTED_FILE "git-accepted.json"

enum {
    ACCEPTED_VERSION = 1,
    SEARCH_DEPTH = 3,
    SECRET_LIMIT = 20
};

void warnings_accept_git(const struct project *project, bool again)
{
    AUTO_FREE char *path = project_file(project, ACCEPTED_FILE);
    if (file_exists(path) && !again)
        return;
    struct error ignored;
    json_auto_t *stored = json_pack("{so}", "settings", git_risks(project->path));
    json_write_stored(path, ACCEPTED_VERSION, stored, &ignored);
}

json_t *warnings_git(const struct project *project)
{
    AUTO_FREE char *path = project_file(project, ACCEPTED_FILE);
    struct error ignored;
    json_auto_t *stored = NULL;
    json_read_stored(path, ACCEPTED_VERSION, &stored, &ignored);
    json_auto_t *risks = file_exists(path) ? git_risks(project->path) : NULL;
    json_t *gained = json_array();
    for (size_t i = 0; i < json_array_size(risks); i++)
        if (!json_has_text(json_at(stored, "settings"), json_text_item(risks, i)))
            json_array_append(gained, json_array_get(risks, i));
    return gained;
}

struct search {
    const char *project, *relative;
    unsigned depth;
    json_t *found;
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

static int search_entry(void *context, const char *folder, const char *name)
{
    (void)folder;
    const struct search *search = context;
    AUTO_FREE char *relative =
        search->depth > 1 ? path_join(search->relative, name) : text_copy(name);
    AUTO_CLOSE int fd = file_open_beneath(search->project, relative, O_RDONLY | O_DIRECTORY);
    AUTO_FREE char *opened = system_path_of(fd);
    if (fd < 0 && looks_secret(name))
        json_array_append_new(search->found, json_printable(relative));
    else if (fd >= 0 && search->depth < SEARCH_DEPTH && !text_equal(name, ".git") &&
             !text_equal(name, "node_modules"))
        file_each(opened, search_entry,
                  &(struct search){search->project, relative, search->depth + 1, search->found});
    return json_array_size(search->found) >= SECRET_LIMIT;
}

json_t *warnings_secrets(const struct project *project)
{
    json_t *found = json_array();
    file_each(project->path, search_entry, &(struct search){project->path, "", 1, found});
    return found;
}
