#include "guest/authority/trust_variables.h"

#include <string.h>

#include "common/os/environment.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/authority/trust_paths.h"

#define JAVA_VARIABLE "JAVA_TOOL_OPTIONS"
#define JAVA_PROPERTY "-Djavax.net.ssl.trustStore="

enum role {
    ROLE_BUNDLE,
    ROLE_EXTRA,
    ROLE_OVERRIDE, /* its program reads one of the others unless the user has set this one */
};

struct variable {
    const char *name;
    enum role role;
    /* What its program would read without it. Setting this one must not hide that from it. */
    const char *outranks;
};

/* Each comes before the one that it outranks, so that it sees the user's value of that. */
static const struct variable variables[] = {
    {"REQUESTS_CA_BUNDLE", ROLE_BUNDLE, "CURL_CA_BUNDLE"},
    {"CURL_CA_BUNDLE", ROLE_BUNDLE, "SSL_CERT_FILE"},
    {"SSL_CERT_FILE", ROLE_BUNDLE, NULL},
    {"GIT_SSL_CAINFO", ROLE_BUNDLE, NULL},
    {"NODE_EXTRA_CA_CERTS", ROLE_EXTRA, NULL},
    {"AWS_CA_BUNDLE", ROLE_OVERRIDE, NULL},
    {"CARGO_HTTP_CAINFO", ROLE_OVERRIDE, NULL},
    {"NIX_SSL_CERT_FILE", ROLE_OVERRIDE, NULL},
    {"NPM_CONFIG_CAFILE", ROLE_OVERRIDE, NULL},
    {"npm_config_cafile", ROLE_OVERRIDE, NULL},
    {"PIP_CERT", ROLE_OVERRIDE, NULL},
};

static const char *value_of(const struct text_list *environment, const char *name)
{
    const char *value = name ? environment_get(environment, name) : NULL;
    return value && *value ? value : NULL;
}

static char *redirect(const char *value, const struct trust_targets *targets)
{
    static const char *const usual[] = {TRUST_SYSTEM_BUNDLES};
    AUTO_FREE char *path = path_absolute(targets->folder, value);
    if (path_below(TRUST_FOLDER, path))
        return text_copy(path);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (text_equal(path, usual[i]))
            return text_copy(targets->bundle);
    return text_format(TRUST_MERGED "%s", path);
}

void trust_variables_set(struct text_list *environment, const struct trust_targets *targets)
{
    for (const struct variable *at = variables; at < variables + COUNT_OF(variables); at++) {
        const char *given = value_of(environment, at->name);
        if (!given)
            given = value_of(environment, at->outranks);
        if (given) {
            AUTO_FREE char *path = redirect(given, targets);
            environment_set(environment, at->name, path);
        } else if (at->role != ROLE_OVERRIDE) {
            const char *path = at->role == ROLE_EXTRA ? targets->extra : targets->bundle;
            environment_set(environment, at->name, path);
        }
    }
}

void trust_variables_set_java(struct text_list *environment)
{
    const char *given = value_of(environment, JAVA_VARIABLE);
    if (given && strstr(given, JAVA_PROPERTY))
        return;
    AUTO_FREE char *options =
        text_format(JAVA_PROPERTY TRUST_KEYSTORE "%s%s", given ? " " : "", given ? given : "");
    environment_set(environment, JAVA_VARIABLE, options);
}

void trust_variables_list_merged(const struct text_list *environment, struct text_list *sources)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = value_of(environment, variables[i].name);
        if (!value)
            continue;
        AUTO_FREE char *path = path_absolute("/", value);
        if (text_starts(path, TRUST_MERGED "/"))
            text_list_add_once(sources, path + strlen(TRUST_MERGED));
    }
}

bool trust_variables_name_keystore(const struct text_list *environment)
{
    const char *options = value_of(environment, JAVA_VARIABLE);
    return options && strstr(options, JAVA_PROPERTY TRUST_KEYSTORE);
}
