#include "common/places.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/account.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"

/* A socket's path ends at 108 bytes, and libvirt adds up to 68 to this. */
enum {
    LONGEST_RUN_FOLDER = 38
};

char *places_home(const struct task *task)
{
    const char *home = task_getenv(task, "HOME");
    if (home && home[0] == '/')
        return text_copy(home);
    return account_home();
}

char *places_absolute(const char *path)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    return path_absolute(here ? here : "/", path);
}

static char *choose(const struct task *task, const char *own, const char *xdg, const char *usual)
{
    const char *value = task_getenv(task, own);
    if (value && *value)
        return places_absolute(value);
    value = task_getenv(task, xdg);
    if (value && value[0] == '/')
        return path_absolute(value, "yard");
    AUTO_FREE char *home = places_home(task);
    return path_absolute(home, usual);
}

char *places_state(void)
{
    return choose(NULL, "YARD_HOME", "XDG_STATE_HOME", ".local/state/yard");
}

char *places_cache(const struct task *task)
{
    return choose(task, "YARD_CACHE", "XDG_CACHE_HOME", ".cache/yard");
}

static int make_private(const char *folder, struct error *error)
{
    struct stat facts;
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    if (lstat(folder, &facts) < 0 || !S_ISDIR(facts.st_mode) || facts.st_uid != geteuid())
        return error_fail(error, "%s is not a folder of this user's", folder);
    if ((facts.st_mode & 077) && chmod(folder, 0700) < 0)
        return error_errno(error, "cannot make %s private", folder);
    return 0;
}

char *places_user_folder(struct error *error)
{
    AUTO_FREE char *folder = text_format("/tmp/yard-%u", geteuid());
    return make_private(folder, error) < 0 ? NULL : text_copy(folder);
}

/* Clients put the socket's path in a URL, so odd characters need the link as well. */
static int choose_run_folder(struct places *places, struct error *error)
{
    AUTO_FREE char *real = path_join(places->state, "run");
    if (make_private(real, error) < 0)
        return -1;
    if (strlen(real) <= LONGEST_RUN_FOLDER && text_is_plain(real, "/._-")) {
        places->run = text_copy(real);
        return 0;
    }
    AUTO_FREE char *links = places_user_folder(error);
    if (!links)
        return -1;
    places->run = path_join(links, digest_of_text(real, 12).text);
    if (symlink(real, places->run) < 0 && errno != EEXIST)
        return error_errno(error, "cannot create %s", places->run);
    return 0;
}

int places_open(struct places *places, struct error *error)
{
    *places = (struct places){0};
    AUTO_FREE char *state = places_state();
    if (file_make_folders(state, 0700, error) < 0)
        return error_hint(error, "set YARD_HOME to a folder that you can write");
    places->state = realpath(state, NULL);
    if (!places->state)
        return error_errno(error, "cannot use %s", state);
    places->config = choose(NULL, "YARD_HOME", "XDG_CONFIG_HOME", ".config/yard");
    return choose_run_folder(places, error);
}

void places_free(struct places *places)
{
    free(places->state);
    free(places->config);
    free(places->run);
}

char *places_control_socket(const struct places *places)
{
    return path_join(places->run, "yardd.sock");
}

char *places_engine_socket(const struct places *places, const char *project_id)
{
    return text_format("%s/%s/podman.sock", places->run, project_id);
}

/*
 * The first of the folders that holds `name`. Those relative to the running program come before
 * the configured one, so that a build tree and an installation that was moved use their own files.
 */
static char *find_near_program(const char *const *folders, size_t count, const char *name)
{
    AUTO_FREE char *self = system_own_program();
    if (!*self)
        return text_copy(name);
    AUTO_FREE char *here = path_parent(self);
    for (size_t i = 0;; i++) {
        AUTO_FREE char *folder = path_absolute(here, folders[i]);
        char *candidate = path_join(folder, name);
        if (i + 1 == count || file_exists(candidate))
            return candidate;
        free(candidate);
    }
}

char *places_program(const char *name)
{
    static const char *const folders[] = {".", "../libexec/yard", HELPERS_FOLDER};
    return find_near_program(folders, COUNT_OF(folders), name);
}

char *places_template(const char *name)
{
    static const char *const folders[] = {"../share/yard", "../templates", TEMPLATES_FOLDER};
    return find_near_program(folders, COUNT_OF(folders), name);
}

int places_read_template(const char *name, struct buffer *text, struct error *error)
{
    AUTO_FREE char *path = places_template(name);
    return file_read(path, MIB, text, error);
}
