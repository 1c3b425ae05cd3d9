#include "backends/podman/connections.h"

#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"
#include "common/text_list.h"

static char *users_settings_file(const struct task *task)
{
    const char *named = task_getenv(task, "CONTAINERS_CONF");
    if (named)
        return text_copy(named);
    const char *config = task_getenv(task, "XDG_CONFIG_HOME");
    if (config)
        return path_join(config, "containers/containers.conf");
    AUTO_FREE char *home = places_home(task);
    return path_join(home, ".config/containers/containers.conf");
}

/* Podman 4 keeps them in containers.conf, so the private one starts as a copy of the user's. */
static int copy_settings_once(const char *copy, const struct task *task, struct error *error)
{
    if (file_exists(copy))
        return 0;
    AUTO_FREE char *path = users_settings_file(task);
    AUTO_FREE char *text = file_text(path);
    return file_write(copy, text, 0600, error);
}

/* `variable` ends with its equals sign. */
static int do_with_variable(const char *const *arguments, const char *variable, const char *value,
                            const struct task *task, struct error *error)
{
    AUTO_TEXT_LIST struct text_list environment = {0};
    for (char *const *entry = task->environment ? task->environment : environ; *entry; entry++)
        if (!text_starts(*entry, variable))
            text_list_add(&environment, *entry);
    text_list_add_format(&environment, "%s%s", variable, value);
    struct task redirected = *task;
    redirected.environment = environment.items;
    return tool_do(arguments, &redirected, error);
}

int connections_do(const char *folder, const char *const *arguments, const struct task *task,
                   struct error *error)
{
    AUTO_FREE char *version = tool_ask(PROGRAM_ARGUMENTS("podman", "--version"), task, error);
    if (!version)
        return -1;
    if (tool_major_version(version) < 4)
        return error_fail(error, "yard needs podman 4 or later, and `podman --version` says: %s",
                          text_trim(version));
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    if (tool_major_version(version) > 4) {
        AUTO_FREE char *path = path_join(folder, "connections.json");
        return do_with_variable(arguments, "PODMAN_CONNECTIONS_CONF=", path, task, error);
    }
    const char *const subcommand = arguments[2];
    if (!text_equal(subcommand, "init") && !text_equal(subcommand, "rm"))
        return tool_do(arguments, task, error);
    AUTO_FREE char *path = path_join(folder, "containers.conf");
    if (copy_settings_once(path, task, error) < 0)
        return -1;
    return do_with_variable(arguments, "CONTAINERS_CONF=", path, task, error);
}
