#include "store/forbidden_folders.h"

#include <stdlib.h>

#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "store/home.h"

char *forbidden_folders_real_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real_parent = forbidden_folders_real_path(parent);
    return path_join(real_parent, path_name(path));
}

int forbidden_folders_check(const char *path, const struct task *task, struct error *error)
{
    AUTO_FREE char *home = places_home(task);
    AUTO_FREE char *cache = places_cache(task);
    /* It is often a link into a repository of dotfiles. */
    AUTO_FREE char *settings = path_join(home_places()->config, "config.yaml");
    const struct {
        const char *path, *what;
        bool inside_too;
    } guarded[] = {
        {home, "your home folder", false},
        {home_places()->state, "yard's state", false},
        {home_places()->run, "yard's sockets", true},
        {home_projects(), "yard's records", true},
        {home_runs(), "yard's records", true},
        {home_secrets(), "your secrets", true},
        {home_places()->config, "yard's config", false},
        {settings, "your config.yaml", false},
        {cache, "yard's cache", true},
    };
    for (size_t i = 0; i < COUNT_OF(guarded); i++) {
        AUTO_FREE char *real = forbidden_folders_real_path(guarded[i].path);
        if (path_below(path, real) || path_below(path, guarded[i].path) ||
            (guarded[i].inside_too && path_below(real, path)))
            return error_set(error, ERROR_CONFIG, "%s cannot be shared with a VM: it holds %s",
                             path, guarded[i].what);
    }
    static const char *const vital[] = {"/etc",          "/usr/bin",  "/usr/lib",    "/usr/share",
                                        "/var/lib/yard", "/run/yard", GUEST_RUNTIME, GUEST_HOME,
                                        "/proc",         "/sys",      "/dev"};
    for (size_t i = 0; i < COUNT_OF(vital); i++)
        if (path_below(path, vital[i]))
            return error_set(error, ERROR_CONFIG,
                             "%s cannot be shared with a VM: it would cover the guest's %s", path,
                             vital[i]);
    return 0;
}
