#include "common/logins.h"

#include <string.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"

/*
 * Only what is known to hold no secret and to choose no engine. So `proxies`, `HttpHeaders` and
 * `plugins` stay out, like any key that docker adds later.
 */
static const char *const harmless_keys[] = {
    "aliases",      "configFormat",   "detachKeys",           "experimental",   "features",
    "imagesFormat", "networksFormat", "nodesFormat",          "pluginsFormat",  "pruneFilters",
    "psFormat",     "secretFormat",   "serviceInspectFormat", "servicesFormat", "statsFormat",
    "tasksFormat",  "volumesFormat",
};

bool logins_is_projects(const char *path)
{
    AUTO_FREE char *folder = text_ends(path, "/config.json") ? path_parent(path) : text_copy(path);
    AUTO_FREE char *records = path_parent(folder);
    AUTO_FREE char *projects = path_parent(records);
    return text_equal(path_name(folder), LOGINS_FOLDER) &&
           text_equal(path_name(projects), "projects");
}

static char *users_folder(const struct task *task)
{
    const char *chosen = task_getenv(task, "DOCKER_CONFIG");
    if (chosen && logins_is_projects(chosen))
        chosen = task_getenv(task, OWN_VALUE_PREFIX "DOCKER_CONFIG");
    if (chosen && chosen[0] == '/')
        return text_copy(chosen);
    AUTO_FREE char *home = places_home(task);
    return path_join(home, ".docker");
}

/* NULL if it is missing or holds no object. */
static json_t *load(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    json_auto_t *value = json_load_file(path, 0, NULL);
    return json_is_object(value) ? json_incref(value) : NULL;
}

static int save(const char *folder, const char *name, const json_t *value, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *text = json_dumps(value, JSON_INDENT(2));
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    return file_replace(path, text, strlen(text), error);
}

static json_t *pick_harmless(const json_t *config)
{
    json_t *picked = json_object();
    for (size_t i = 0; i < COUNT_OF(harmless_keys); i++) {
        json_t *value = json_object_get(config, harmless_keys[i]);
        if (value)
            json_object_set(picked, harmless_keys[i], value);
    }
    return picked;
}

/* A value that differs from the last copy was set for this project, and stays. */
static void follow_user(json_t *config, const json_t *copied_before, const json_t *users)
{
    for (size_t i = 0; i < COUNT_OF(harmless_keys); i++) {
        const char *key = harmless_keys[i];
        const json_t *present = json_object_get(config, key);
        if (present && !json_equal(present, json_object_get(copied_before, key)))
            continue;
        json_t *wanted = json_object_get(users, key);
        if (wanted)
            json_object_set(config, key, wanted);
        else
            json_object_del(config, key);
    }
}

static json_t *plugin_folders(const char *theirs, const json_t *their_config)
{
    AUTO_FREE char *plugins = path_join(theirs, "cli-plugins");
    json_t *folders = json_array();
    json_array_append_new(folders, json_string(plugins));
    json_array_extend(folders, json_at(their_config, "cliPluginsExtraDirs"));
    return folders;
}

int logins_prepare(const char *folder, const struct task *task, struct error *error)
{
    AUTO_FREE char *theirs = users_folder(task);
    json_auto_t *their_config = load(theirs, "config.json");
    json_auto_t *harmless = pick_harmless(their_config);
    json_auto_t *stored = load(folder, "config.json");
    json_auto_t *copied = load(folder, "copied.json");
    if (!copied)
        copied = json_object();
    /* With no login at all, docker would turn to the desktop's keyring, which holds the user's. */
    json_auto_t *config =
        stored ? json_deep_copy(stored) : json_pack("{s{s{}}}", "auths", "yard.invalid");
    json_object_set_new(config, "cliPluginsExtraDirs", plugin_folders(theirs, their_config));
    follow_user(config, copied, harmless);

    if (!json_equal(config, stored) && save(folder, "config.json", config, error) < 0)
        return -1;
    return json_equal(harmless, copied) ? 0 : save(folder, "copied.json", harmless, error);
}

static bool has_logins(const char *folder, const char *name)
{
    json_auto_t *config = load(folder, name);
    return json_object_size(json_at(config, "auths")) > 0 ||
           json_object_size(json_at(config, "credHelpers")) > 0 || *json_text(config, "credsStore");
}

bool logins_user_has_any(const struct task *task)
{
    AUTO_FREE char *docker = users_folder(task);
    AUTO_FREE char *home = places_home(task);
    const char *runtime = task_getenv(task, "XDG_RUNTIME_DIR");
    return has_logins(docker, "config.json") || has_logins(home, ".config/containers/auth.json") ||
           (runtime && has_logins(runtime, "containers/auth.json"));
}
