#include "cli/client/caller.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/logins.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"

static const char *workspace;

void caller_choose_workspace(const char *name)
{
    workspace = name;
}

const char *caller_workspace(void)
{
    return workspace;
}

json_t *caller_settings(void)
{
    static const char *const patterns[] = {
        "YARD_*",
        "PATH",
        "HOME",
        "USER",
        "TMPDIR",
        "TZ",
        "XDG_*_HOME",
        "XDG_RUNTIME_DIR",
        "LIMA_HOME",
        "CONTAINERS_CONF",
        "CONTAINERS_MACHINE_PROVIDER",
        "*_proxy",
        "*_PROXY",
        "SSH_AUTH_SOCK",
        "SSL_CERT_FILE",
        "GIT_CONFIG_GLOBAL",
        "GIT_CONFIG_SYSTEM",
        "DOCKER_CONFIG",
        (OWN_VALUE_PREFIX "DOCKER_CONFIG"),
        "DOCKER_CONTEXT",
        "DOCKER_TLS_VERIFY",
        "CONTAINER_CONNECTION",
    };
    json_t *settings = json_object();
    for (char **entry = environ; *entry; entry++) {
        AUTO_FREE char *name = text_slice(*entry, strcspn(*entry, "="));
        for (size_t i = 0; i < COUNT_OF(patterns); i++)
            if (fnmatch(patterns[i], name, 0) == 0)
                json_object_set_new(settings, name, json_string(getenv(name)));
    }
    AUTO_FREE char *cache = places_cache(NULL);
    json_object_set_new(settings, "YARD_CACHE", json_string(cache));
    return settings;
}

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

json_t *caller_registry_variables(void)
{
    static const char *const patterns[] = {
        "*npm_config_*registry",
        "npm_config_*config",
        "YARN_*REGISTRY",
        "YARN_NPM_REGISTRY_SERVER",
        "PIP_*INDEX_URL",
        "UV_*INDEX",
        "UV_*INDEX_URL",
        "*_FIND_LINKS",
        "*_CONFIG_FILE",
        "CARGO_REGISTRIES_*_INDEX",
        "BUNDLE_MIRROR__*",
        "BUNDLE_USER_CONFIG",
        "GOPROXY",
        "GOSUMDB",
        "GOPRIVATE",
        "GONOPROXY",
        "GONOSUMDB",
        "GOENV",
        "*_HOME",
        "*ENV_ROOT",
        "*_DATA_DIR",
    };
    json_t *variables = json_array();
    for (char **entry = environ; *entry; entry++) {
        AUTO_FREE char *name = text_slice(*entry, strcspn(*entry, "="));
        if (matches_any(name, patterns, COUNT_OF(patterns)))
            json_array_append_new(variables, json_string(*entry));
    }
    return variables;
}

/* A folder that cannot be named is no failure here, since many requests do without one. */
json_t *caller_folder(void)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    json_t *exact = json_string(folder ? folder : "(a folder that no longer exists)");
    return exact ? exact : json_printable(folder);
}
