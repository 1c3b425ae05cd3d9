#include "store/logins.h"

#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/home.h"

static char *users_folder(const struct task *task)
{
    const char *chosen = task_getenv(task, "DOCKER_CONFIG");
    if (chosen && chosen[0] == '/' && !path_below(home_projects(), chosen))
        return text_copy(chosen);
    AUTO_FREE char *home = places_home(task);
    return path_join(home, ".docker");
}

char *logins_prepare(const struct project *project, const struct task *task, struct error *error)
{
    AUTO_FREE char *folder = project_file(project, "logins");
    AUTO_FREE char *path = path_join(folder, "config.json");
    AUTO_FREE char *theirs = users_folder(task);
    AUTO_FREE char *their_path = path_join(theirs, "config.json");
    AUTO_FREE char *plugins = path_join(theirs, "cli-plugins");
    json_auto_t *their_config = json_load_file(their_path, 0, NULL);
    json_auto_t *stored = json_load_file(path, 0, NULL);
    /* With no login at all, docker would turn to the desktop's keyring, which holds the user's. */
    json_auto_t *config =
        stored ? json_deep_copy(stored) : json_pack("{s{s{}}}", "auths", "yard.invalid");
    json_t *places = json_pack("[s]", plugins);
    json_array_extend(places, json_at(their_config, "cliPluginsExtraDirs"));
    json_object_set_new(config, "cliPluginsExtraDirs", places);

    AUTO_FREE char *text = json_dumps(config, JSON_INDENT(2));
    if (!json_equal(config, stored) && (file_make_folders(folder, 0700, error) < 0 ||
                                        file_replace(path, text, strlen(text), error) < 0))
        return NULL;
    return text_copy(folder);
}
