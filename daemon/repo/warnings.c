#include "daemon/repo/warnings.h"

#include "config/git.h"
#include "store/project.h"

#define ACCEPTED_FILE "git-accepted.json"

enum {
    ACCEPTED_VERSION = 1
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
