/* Which keys of each package manager's settings name a registry. Pure. */
#pragma once

#include "daemon/init/formats/key_values.h"

enum setting_role {
    ROLE_MAIN,     /* the registry that takes the place of the tool's default */
    ROLE_EXTRA,    /* one that is searched as well */
    ROLE_NAMED,    /* one for some packages only, such as those of an npm scope */
    ROLE_DOWNLOAD, /* a file or a git repository */
    ROLE_PACKAGE,  /* the value begins with the name of a dependency */
};

/* Its texts are borrowed from the key_values. */
struct setting {
    enum setting_role role;
    const char *value;
    const char *path;
    const char *id, *mirror_of; /* those of a Maven mirror; else "" */
};

struct dialect;

extern const struct dialect dialect_npmrc, dialect_yarnrc_yml, dialect_pnpm_yaml;
extern const struct dialect dialect_package_json, dialect_pip_conf, dialect_uv_toml;
extern const struct dialect dialect_pyproject, dialect_pipfile, dialect_cargo_config;
extern const struct dialect dialect_cargo_toml, dialect_maven, dialect_maven_wrapper;
extern const struct dialect dialect_bundle_config;
/* These are for variables, which need no reader. */
extern const struct dialect dialect_npm_variables, dialect_pnpm_variables, dialect_yarn_variables;
extern const struct dialect dialect_pip_variables, dialect_uv_variables, dialect_cargo_variables;

void dialects_read(const struct dialect *dialect, const char *text, struct key_values *values);
/* Gives false if the item at `index` has nothing to do with registries. */
bool dialects_interpret(const struct dialect *dialect, const struct key_values *values,
                        size_t index, struct setting *setting);
