#include "daemon/init/user/user_settings.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "common/text.h"
#include "daemon/init/user/box_settings.h"
#include "daemon/init/user/user_files.h"

#define FOR(tool) (1U << (tool))
#define FOR_NODE (FOR(TOOL_NPM) | FOR(TOOL_PNPM) | FOR(TOOL_YARN))

struct source {
    unsigned tools;
    const char *place; /* for user_files_read; NULL for the variables */
    const struct dialect *dialect;
};

/* Each tool's are in the order in which they win. */
/* clang-format off */
static const struct source sources[] = {
    {FOR(TOOL_PNPM),    NULL, &dialect_pnpm_variables},
    {FOR(TOOL_YARN),    NULL, &dialect_yarn_variables},
    {FOR(TOOL_YARN),    "~/.yarnrc.yml", &dialect_yarnrc_yml},
    {FOR_NODE,          NULL, &dialect_npm_variables},
    {FOR(TOOL_YARN),    "~/.yarnrc", &dialect_npmrc},
    {FOR_NODE,          "$NPM_CONFIG_USERCONFIG", &dialect_npmrc},
    {FOR_NODE,          "$npm_config_userconfig", &dialect_npmrc},
    {FOR_NODE,          "~/.npmrc", &dialect_npmrc},
    {FOR(TOOL_PNPM),    "$XDG_CONFIG_HOME/pnpm/config.yaml", &dialect_pnpm_yaml},
    {FOR(TOOL_PNPM),    "$XDG_CONFIG_HOME/pnpm/rc", &dialect_npmrc},
    {FOR(TOOL_PNPM),    "~/.config/pnpm/config.yaml", &dialect_pnpm_yaml},
    {FOR(TOOL_PNPM),    "~/.config/pnpm/rc", &dialect_npmrc},
    {FOR(TOOL_PNPM),    "~/Library/Preferences/pnpm/rc", &dialect_npmrc},
    {FOR_NODE,          "$NPM_CONFIG_GLOBALCONFIG", &dialect_npmrc},
    {FOR_NODE,          "<npm>/etc/npmrc", &dialect_npmrc},
    {FOR_NODE,          "/etc/npmrc", &dialect_npmrc},

    {FOR(TOOL_PIP),     NULL, &dialect_pip_variables},
    {FOR(TOOL_PIP),     "$PIP_CONFIG_FILE", &dialect_pip_conf},
    {FOR(TOOL_PIP),     "$XDG_CONFIG_HOME/pip/pip.conf", &dialect_pip_conf},
    {FOR(TOOL_PIP),     "~/Library/Application Support/pip/pip.conf", &dialect_pip_conf},
    {FOR(TOOL_PIP),     "~/.config/pip/pip.conf", &dialect_pip_conf},
    {FOR(TOOL_PIP),     "~/.pip/pip.conf", &dialect_pip_conf},
    {FOR(TOOL_PIP),     "/etc/pip.conf", &dialect_pip_conf},
    {FOR(TOOL_PIP),     "/etc/xdg/pip/pip.conf", &dialect_pip_conf},

    {FOR(TOOL_UV),      NULL, &dialect_uv_variables},
    {FOR(TOOL_UV),      "$UV_CONFIG_FILE", &dialect_uv_toml},
    {FOR(TOOL_UV),      "$XDG_CONFIG_HOME/uv/uv.toml", &dialect_uv_toml},
    {FOR(TOOL_UV),      "~/.config/uv/uv.toml", &dialect_uv_toml},
    {FOR(TOOL_UV),      "/etc/uv/uv.toml", &dialect_uv_toml},

    {FOR(TOOL_CARGO),   NULL, &dialect_cargo_variables},
    {FOR(TOOL_CARGO),   "$CARGO_HOME/config", &dialect_cargo_config},
    {FOR(TOOL_CARGO),   "$CARGO_HOME/config.toml", &dialect_cargo_config},
    {FOR(TOOL_CARGO),   "~/.cargo/config", &dialect_cargo_config},
    {FOR(TOOL_CARGO),   "~/.cargo/config.toml", &dialect_cargo_config},

    {FOR(TOOL_MAVEN),   "~/.m2/settings.xml", &dialect_maven},
    {FOR(TOOL_MAVEN),   "$MAVEN_HOME/conf/settings.xml", &dialect_maven},
    {FOR(TOOL_MAVEN),   "<mvn>/conf/settings.xml", &dialect_maven},
    {FOR(TOOL_MAVEN),   "/etc/maven/settings.xml", &dialect_maven},

    {FOR(TOOL_BUNDLER), NULL, &dialect_bundle_config},
    {FOR(TOOL_BUNDLER), "$BUNDLE_USER_CONFIG", &dialect_bundle_config},
    {FOR(TOOL_BUNDLER), "~/.bundle/config", &dialect_bundle_config},
};
/* clang-format on */

struct reading {
    struct survey *survey;
    enum tool tool;
    struct text_list decided; /* the settings that an earlier source has given */
    struct mirrors carried;
    bool has_login;
};

static void read_source(struct survey *survey, const struct source *source,
                        struct key_values *values)
{
    if (source->place) {
        AUTO_FREE char *text = user_files_read(survey, source->place);
        if (text)
            dialects_read(source->dialect, text, values);
        return;
    }
    for (size_t i = 0; i < survey->variables->count; i++) {
        const char *entry = survey->variables->items[i], *equals = strchr(entry, '=');
        if (!equals)
            continue;
        AUTO_FREE char *name = text_slice(entry, (size_t)(equals - entry));
        key_values_add(values, name, equals + 1, strlen(equals + 1), 0);
    }
}

/* The part of a path between its first dot and its last. */
static char *middle_of(const char *path)
{
    const char *first = strchr(path, '.'), *last = strrchr(path, '.');
    return first == last ? text_copy("") : text_slice(first + 1, (size_t)(last - first - 1));
}

/* CARGO_REGISTRIES_MY_NAME_INDEX is for the registry my-name. */
static char *name_in_cargo_variable(const char *variable)
{
    const char *start = variable + strlen("CARGO_REGISTRIES_");
    char *name = text_slice(start, strlen(start) - strlen("_INDEX"));
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return name;
}

/* What the tool knows the registry by; "" if by nothing. */
static char *name_of(enum tool tool, const struct setting *setting)
{
    const char *path = setting->path, *scope = strchr(path, '@');
    if (tool == TOOL_MAVEN)
        return text_copy(*setting->id ? setting->id : "mirror");
    if (tool == TOOL_BUNDLER)
        return text_copy(path);
    if (tool == TOOL_CARGO)
        return strchr(path, '.') ? middle_of(path) : name_in_cargo_variable(path);
    if (setting->role != ROLE_NAMED)
        return text_copy("");
    return scope ? text_slice(scope + 1, strcspn(scope + 1, ":")) : middle_of(path);
}

/* Bundler's name is the URL that is mirrored, whose path could hold a token as well. */
static bool is_plain_name(const char *name)
{
    const char *host = strstr(name, "://");
    const char *path = host ? strchr(host + strlen("://"), '/') : NULL;
    return !*name || (text_is_plain(name, "-_.:/") && (!path || !path[1]));
}

static void carry(struct reading *reading, const struct setting *setting, const char *name,
                  const struct url *url)
{
    struct mirror mirror = {.role = setting->role, .url = *url};
    const bool is_plain = is_plain_name(name) &&
                          (!*setting->mirror_of || text_is_plain(setting->mirror_of, "-_.:*,! "));
    if (!is_plain || reading->carried.count == MIRROR_LIMIT) {
        survey_note(reading->survey, "set %s up for %s in the box yourself",
                    tools_name(reading->tool), url->host);
        return;
    }
    text_store(mirror.name, sizeof(mirror.name), name);
    text_store(mirror.mirror_of, sizeof(mirror.mirror_of), setting->mirror_of);
    reading->carried.items[reading->carried.count++] = mirror;
    if (setting->role == ROLE_MAIN)
        reading->survey->uses[reading->tool].set_by_user = true;
}

static void take_url(struct reading *reading, const struct setting *setting, const char *name,
                     const struct url *url, const char *origin)
{
    struct survey *survey = reading->survey;
    if (!survey_uses_family(survey, reading->tool)) {
        survey_mention_host(survey, url, origin, SURVEY_NOT_NEEDED);
        return;
    }
    reading->has_login |= url->had_login;
    const bool is_index = setting->role != ROLE_DOWNLOAD;
    if (is_index && !url_may_hold_secret(url))
        survey_add_index(survey, reading->tool, url, origin, NAMED_BY_USER);
    else
        survey_add_host(survey, url, origin, NAMED_BY_USER);
    if (is_index && box_settings_can_carry(survey, reading->tool, url, origin))
        carry(reading, setting, name, url);
}

static void take_setting(struct reading *reading, const struct setting *setting, const char *place)
{
    AUTO_FREE char *name = name_of(reading->tool, setting);
    const bool is_single = setting->role == ROLE_MAIN || setting->role == ROLE_NAMED;
    AUTO_FREE char *origin = text_format("your %s", place ? place : setting->path);
    const char *text = setting->value;
    if (url_is_unreadable(text) && survey_uses_family(reading->survey, reading->tool))
        survey_note(reading->survey, "%s names a registry " URL_UNREADABLE, origin);
    for (struct url url; url_next(&text, &url);) {
        AUTO_FREE char *whole = url_text(&url);
        const char *identity = is_single ? name : whole;
        if (setting->role == ROLE_MAIN)
            identity = "";
        if (text_list_has(&reading->decided, identity))
            continue;
        text_list_add(&reading->decided, identity);
        take_url(reading, setting, name, &url, origin);
    }
}

static bool is_login(const struct key_value *item)
{
    static const char *const patterns[] = {"*_auth*", "*npmAuth*", "*password", "*.token"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], item->path, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static void search_tool(struct survey *survey, enum tool tool)
{
    struct reading reading = {.survey = survey, .tool = tool};
    for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
        if (!(source->tools & FOR(tool)))
            continue;
        AUTO_KEY_VALUES struct key_values values = {0};
        read_source(survey, source, &values);
        for (size_t i = 0; i < values.count; i++) {
            struct setting setting;
            reading.has_login |= source->place && is_login(&values.items[i]);
            if (dialects_interpret(source->dialect, &values, i, &setting))
                take_setting(&reading, &setting, source->place);
        }
    }
    box_settings_add(survey, tool, &reading.carried);
    if (reading.has_login && reading.carried.count > 0)
        survey_note(survey,
                    "your %s settings have a login, which was not copied; if a registry needs "
                    "one, log in from the box",
                    tools_name(tool == TOOL_UV ? tool : tools_family(tool)));
    text_list_free(&reading.decided);
}

static bool is_evident(const struct survey *survey, enum tool tool)
{
    return survey->uses[tool].folders.count > 0 || survey->uses[tool].in_container;
}

/*
 * Where tools share a file in the box, the one that the repo shows goes first. pnpm and yarn need
 * a lockfile of their own, whereas uv also installs from pip's files.
 */
void user_settings_search(struct survey *survey)
{
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        if (is_evident(survey, tool))
            search_tool(survey, tool);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        const bool is_idle =
            (tool == TOOL_PNPM || tool == TOOL_YARN) && survey_uses_family(survey, tool);
        if (!is_evident(survey, tool) && !is_idle)
            search_tool(survey, tool);
    }
}
