#include "daemon/init/dialects.h"

#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "common/text.h"

/* The first rule that matches an item decides. */
struct key_rule {
    const char *pattern; /* for fnmatch, in any case */
    enum setting_role role;
    bool (*applies)(const struct key_values *values, size_t index); /* NULL for always */
};

struct dialect {
    key_values_reader *read;
    const struct key_rule *rules; /* the last has no pattern */
};

#define RULES(...) ((const struct key_rule[]){__VA_ARGS__, {0}})

static bool is_uv_default(const struct key_values *values, size_t index)
{
    return text_starts(key_values_sibling(values, index, "default"), "true");
}

static bool is_uv_explicit(const struct key_values *values, size_t index)
{
    return text_starts(key_values_sibling(values, index, "explicit"), "true");
}

/* The path is source.NAME.KEY or registries.NAME.KEY. */
static bool replaces_cargo_default(const struct key_values *values, size_t index)
{
    enum {
        SEARCHED = 256 /* a file with more settings is made up, and would take long */
    };
    const struct key_values first = {values->items,
                                     values->count < SEARCHED ? values->count : SEARCHED, false};
    const char *replacement = key_values_find(&first, "source.crates-io.replace-with");
    const char *name = strchr(values->items[index].path, '.') + 1;
    return replacement && text_starts(name, replacement) && name[strlen(replacement)] == '.';
}

static bool mirrors_maven_default(const struct key_values *values, size_t index)
{
    AUTO_FREE char *list = text_copy(key_values_sibling(values, index, "mirrorOf"));
    bool mirrors = false;
    for (char *rest = list, *id; (id = strsep(&rest, ", "));) {
        if (text_equal(id, "!central"))
            return false;
        mirrors |= text_equal(id, "central") || text_equal(id, "*") || text_equal(id, "external:*");
    }
    return mirrors;
}

static bool is_not_blocked(const struct key_values *values, size_t index)
{
    return !text_equal(key_values_sibling(values, index, "blocked"), "true");
}

/* Elements are numbered as they open, so a profile holds the groups from its own to the next's. */
struct maven_profile {
    const char *id;
    size_t first_group, end_group;
};

static struct maven_profile profile_around(const struct key_values *values, size_t group)
{
    struct maven_profile profile = {.id = "", .end_group = SIZE_MAX};
    for (const struct key_value *at = values->items; at < values->items + values->count; at++) {
        if (!text_equal(at->path, "settings.profiles.profile.id"))
            continue;
        if (at->group > group) {
            profile.end_group = at->group;
            break;
        }
        profile.id = at->value;
        profile.first_group = at->group;
    }
    return profile;
}

/* One that a condition activates, such as the JDK's version, counts as active. */
static bool is_in_active_profile(const struct key_values *values, size_t index)
{
    enum {
        SEARCHED = 1000 /* a file with more settings is made up, and would take long */
    };
    if (values->count > SEARCHED)
        return true;
    const struct maven_profile profile = profile_around(values, values->items[index].group);
    for (const struct key_value *at = values->items; at < values->items + values->count; at++) {
        const bool is_own = at->group >= profile.first_group && at->group < profile.end_group;
        if (is_own && strstr(at->path, ".activation.") && !text_equal(at->value, "false"))
            return true;
        if (text_ends(at->path, ".activeProfile") && text_equal(at->value, profile.id))
            return true;
    }
    return false;
}

/* clang-format off */
const struct dialect dialect_npmrc = {key_values_read_ini, RULES(
    {"registry", ROLE_MAIN, NULL},
    {"@*:registry", ROLE_NAMED, NULL},
    {"disturl", ROLE_DOWNLOAD, NULL},
    {"*[-_]mirror", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_yarnrc_yml = {key_values_read_yaml, RULES(
    {"npmRegistryServer", ROLE_MAIN, NULL},
    {"npmScopes.*.npmRegistryServer", ROLE_NAMED, NULL})};

const struct dialect dialect_pnpm_yaml = {key_values_read_yaml, RULES(
    {"registry", ROLE_MAIN, NULL},
    {"registries.default", ROLE_MAIN, NULL},
    {"registries.@*", ROLE_NAMED, NULL})};

const struct dialect dialect_package_json = {key_values_read_yaml, RULES(
    {"dependencies.*", ROLE_DOWNLOAD, NULL},
    {"devDependencies.*", ROLE_DOWNLOAD, NULL},
    {"optionalDependencies.*", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_pip_conf = {key_values_read_ini, RULES(
    {"*.index?url", ROLE_MAIN, NULL},
    {"*.extra?index?url", ROLE_EXTRA, NULL},
    {"*.find?links", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_uv_toml = {key_values_read_toml, RULES(
    {"index.url", ROLE_MAIN, is_uv_default},
    {"index.url", ROLE_DOWNLOAD, is_uv_explicit},
    {"index.url", ROLE_EXTRA, NULL},
    {"*extra-index-url", ROLE_EXTRA, NULL},
    {"*index-url", ROLE_MAIN, NULL},
    {"*find-links", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_pyproject = {key_values_read_toml, RULES(
    {"tool.uv.index.url", ROLE_MAIN, is_uv_default},
    {"tool.uv.index.url", ROLE_EXTRA, NULL},
    {"tool.uv.*extra-index-url", ROLE_EXTRA, NULL},
    {"tool.uv.*index-url", ROLE_MAIN, NULL},
    {"tool.uv.*find-links", ROLE_DOWNLOAD, NULL},
    {"tool.uv.sources.*", ROLE_DOWNLOAD, NULL},
    {"tool.*.source.url", ROLE_EXTRA, NULL},
    {"tool.poetry.*dependencies.*", ROLE_DOWNLOAD, NULL},
    {"project.*dependencies*", ROLE_PACKAGE, NULL},
    {"dependency-groups.*", ROLE_PACKAGE, NULL})};

const struct dialect dialect_pipfile = {key_values_read_toml, RULES(
    {"source.url", ROLE_MAIN, NULL},
    {"*packages.*", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_cargo_config = {key_values_read_toml, RULES(
    {"source.*.registry", ROLE_MAIN, replaces_cargo_default},
    {"source.*.directory", ROLE_MAIN, replaces_cargo_default},
    {"registries.*.index", ROLE_MAIN, replaces_cargo_default},
    {"registries.*.index", ROLE_NAMED, NULL})};

const struct dialect dialect_cargo_toml = {key_values_read_toml, RULES(
    {"*dependencies.*.git", ROLE_DOWNLOAD, NULL},
    {"patch.*.git", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_maven = {key_values_read_xml, RULES(
    {"settings.mirrors.mirror.url", ROLE_MAIN, mirrors_maven_default},
    {"settings.mirrors.mirror.url", ROLE_NAMED, is_not_blocked},
    {"settings.profiles.profile.*repositories.*repository.url", ROLE_EXTRA, is_in_active_profile},
    {"project.*repositories.*repository.url", ROLE_EXTRA, NULL})};

const struct dialect dialect_maven_wrapper = {key_values_read_ini, RULES(
    {"distributionUrl", ROLE_DOWNLOAD, NULL},
    {"wrapperUrl", ROLE_DOWNLOAD, NULL})};

/* Bundler's variables have the names of these keys. */
const struct dialect dialect_bundle_config = {key_values_read_yaml, RULES(
    {"BUNDLE_MIRROR__*", ROLE_NAMED, NULL})};

const struct dialect dialect_npm_variables = {NULL, RULES(
    {"npm_config_registry", ROLE_MAIN, NULL},
    {"npm_config_@*:registry", ROLE_NAMED, NULL})};

const struct dialect dialect_pnpm_variables = {NULL, RULES(
    {"pnpm_config_registry", ROLE_MAIN, NULL})};

const struct dialect dialect_yarn_variables = {NULL, RULES(
    {"YARN_NPM_REGISTRY_SERVER", ROLE_MAIN, NULL},
    {"YARN_REGISTRY", ROLE_MAIN, NULL})};

const struct dialect dialect_pip_variables = {NULL, RULES(
    {"PIP_INDEX_URL", ROLE_MAIN, NULL},
    {"PIP_EXTRA_INDEX_URL", ROLE_EXTRA, NULL},
    {"PIP_FIND_LINKS", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_uv_variables = {NULL, RULES(
    {"UV_DEFAULT_INDEX", ROLE_MAIN, NULL},
    {"UV_INDEX_URL", ROLE_MAIN, NULL},
    {"UV_INDEX", ROLE_EXTRA, NULL},
    {"UV_EXTRA_INDEX_URL", ROLE_EXTRA, NULL},
    {"UV_FIND_LINKS", ROLE_DOWNLOAD, NULL})};

const struct dialect dialect_cargo_variables = {NULL, RULES(
    {"CARGO_REGISTRIES_*_INDEX", ROLE_NAMED, NULL})};
/* clang-format on */

void dialects_read(const struct dialect *dialect, const char *text, struct key_values *values)
{
    dialect->read(text, values);
}

bool dialects_interpret(const struct dialect *dialect, const struct key_values *values,
                        size_t index, struct setting *setting)
{
    const struct key_value *item = &values->items[index];
    for (const struct key_rule *rule = dialect->rules; rule->pattern; rule++) {
        if (fnmatch(rule->pattern, item->path, FNM_CASEFOLD) != 0)
            continue;
        if (rule->applies && !rule->applies(values, index))
            continue;
        *setting = (struct setting){.role = rule->role,
                                    .value = item->value,
                                    .path = item->path,
                                    .id = key_values_sibling(values, index, "id"),
                                    .mirror_of = key_values_sibling(values, index, "mirrorOf")};
        return true;
    }
    return false;
}
