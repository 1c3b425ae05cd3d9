#include "daemon/init/user/go_settings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/program.h"
#include "common/text.h"
#include "daemon/init/formats/key_values.h"
#include "daemon/init/user/ask_tool.h"
#include "daemon/init/user/box_settings.h"
#include "daemon/init/user/user_files.h"

#define PATTERN_CHARACTERS "-_.,/*?~"

struct go_settings {
    struct survey *survey;
    struct key_values file, defaults;
    const char *file_place;
    struct buffer box_file;
};

static void read_file(struct go_settings *go)
{
    static const char *const places[] = {"$GOENV", "$XDG_CONFIG_HOME/go/env", "~/.config/go/env",
                                         "~/Library/Application Support/go/env"};
    for (size_t i = 0; i < COUNT_OF(places) && !go->file_place; i++) {
        AUTO_FREE char *text = user_files_read(go->survey, places[i]);
        if (text) {
            key_values_read_ini(text, &go->file);
            go->file_place = places[i];
        }
    }
}

static void read_defaults(struct go_settings *go)
{
    const struct question question = {PROGRAM_ARGUMENTS("go", "env", "-json", "GOPROXY", "GOSUMDB"),
                                      PROGRAM_ARGUMENTS("GOENV=off")};
    AUTO_FREE char *output = ask_tool(go->survey, &question);
    const char *answer = output ? strchr(output, '{') : NULL;
    if (answer)
        key_values_read_yaml(answer, &go->defaults);
}

/* The user's value, or NULL. */
static const char *own_value(const struct go_settings *go, const char *name)
{
    const char *value = user_files_variable(go->survey, name);
    if (!value)
        value = key_values_find(&go->file, name);
    return value && *value ? value : NULL;
}

static char *origin_of(const struct go_settings *go, const char *name)
{
    return text_format("your %s", user_files_variable(go->survey, name) ? name : go->file_place);
}

/* Gives whether the box will use them. */
static bool add_own_proxies(struct go_settings *go, const char *list)
{
    struct survey *survey = go->survey;
    AUTO_FREE char *origin = origin_of(go, "GOPROXY");
    AUTO_BUFFER struct buffer carried = {0};
    bool can_carry = survey->capabilities & CAPABILITY_AGENT;
    const char *text = list;
    for (struct url url; url_next(&text, &url);) {
        if (url_may_hold_secret(&url))
            survey_add_host(survey, &url, origin, NAMED_BY_USER);
        else
            survey_add_index(survey, TOOL_GO, &url, origin, NAMED_BY_USER);
        can_carry &= box_settings_can_carry(survey, TOOL_GO, &url, origin);
        if (url.had_login)
            survey_note(survey, "your Go settings have a login, which was not copied");
        AUTO_FREE char *seen = box_settings_url(&url);
        const char *separator = strchr(list, '|') ? "|" : ",";
        buffer_printf(&carried, "%s%s", carried.length ? separator : "", seen);
    }
    if (text_ends(list, "direct"))
        buffer_printf(&carried, "%sdirect", carried.length ? "," : "");
    if (can_carry)
        buffer_printf(&go->box_file, "GOPROXY=%s\n", carried.length ? carried.data : "off");
    return can_carry;
}

static void add_default_proxies(struct go_settings *go)
{
    const char *list = key_values_find(&go->defaults, "GOPROXY");
    if (!list) {
        survey_note(go->survey,
                    "the default registry of Go is not listed, since no go on this computer could "
                    "be asked for it; if an install is refused, `yard net` shows what to allow");
        return;
    }
    for (struct url url; url_next(&list, &url);)
        survey_add_index(go->survey, TOOL_GO, &url, "the default of Go", NAMED_BY_USER);
}

/* Its value is "off", or NAME, NAME+PUBLICKEY or either with a URL behind it. */
static void add_checksum_database(struct go_settings *go, const char *value, const char *origin)
{
    AUTO_FREE char *name = text_slice(value, strcspn(value, "+ "));
    struct url url;
    if (!text_equal(value, "off") && (url_first(value, &url) || url_of_host(name, &url)))
        survey_add_host(go->survey, &url, origin, NAMED_BY_USER);
}

/* Gives whether the user has set it, and the box will have it. */
static bool carry_word(struct go_settings *go, const char *name, const char *characters)
{
    const char *value = own_value(go, name);
    if (!value || !(go->survey->capabilities & CAPABILITY_AGENT))
        return false;
    if (!text_is_plain(value, characters)) {
        survey_note(go->survey, "set %s in the box yourself", name);
        return false;
    }
    buffer_printf(&go->box_file, "%s=%s\n", name, value);
    return true;
}

static bool is_covered(const char *module, const char *patterns)
{
    AUTO_FREE char *copy = text_copy(patterns ? patterns : "");
    AUTO_FREE char *path = text_slice(module, strcspn(module, "@"));
    for (char *rest = copy, *pattern; (pattern = strsep(&rest, ","));) {
        if (text_ends(pattern, "/"))
            pattern[strlen(pattern) - 1] = '\0';
        if (*pattern && fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

static void add_direct_hosts(struct go_settings *go, const char *proxies)
{
    const char *patterns = own_value(go, "GONOPROXY");
    if (!patterns)
        patterns = own_value(go, "GOPRIVATE");
    struct text_list *modules = &go->survey->uses[TOOL_GO].packages;
    struct text_list proxied = {0};
    for (size_t i = 0; i < modules->count; i++) {
        const char *module = modules->items[i];
        AUTO_FREE char *host = text_slice(module, strcspn(module, "/@"));
        struct url url;
        if (!text_equal(proxies, "direct") && !is_covered(module, patterns))
            text_list_add(&proxied, module);
        else if (url_of_host(host, &url))
            survey_add_host(go->survey, &url, "go.mod, for a module that no proxy serves",
                            NAMED_BY_STRANGER);
    }
    text_list_free(modules);
    *modules = proxied;
}

static void add_all(struct go_settings *go)
{
    struct survey *survey = go->survey;
    const bool in_container = survey->uses[TOOL_GO].in_container;
    const char *proxies = own_value(go, "GOPROXY");
    read_defaults(go);
    survey->uses[TOOL_GO].set_by_user = proxies && add_own_proxies(go, proxies);
    if (survey_needs_default(survey, TOOL_GO))
        add_default_proxies(go);

    const char *database = own_value(go, "GOSUMDB");
    if (database) {
        AUTO_FREE char *origin = origin_of(go, "GOSUMDB");
        add_checksum_database(go, database, origin);
    }
    const bool is_replaced = carry_word(go, "GOSUMDB", "-_.+/");
    database = key_values_find(&go->defaults, "GOSUMDB");
    if (database && (!is_replaced || in_container))
        add_checksum_database(go, database, "the default checksum database of Go");

    carry_word(go, "GOPRIVATE", PATTERN_CHARACTERS);
    carry_word(go, "GONOPROXY", PATTERN_CHARACTERS);
    carry_word(go, "GONOSUMDB", PATTERN_CHARACTERS);
    add_direct_hosts(go, proxies);
    if (go->box_file.length)
        survey_add_box_file(survey, ".config/go/env", go->box_file.data);
}

static void mention_proxies(const struct go_settings *go)
{
    const char *list = own_value(go, "GOPROXY");
    if (!list)
        return;
    AUTO_FREE char *origin = origin_of(go, "GOPROXY");
    for (struct url url; url_next(&list, &url);)
        survey_mention_host(go->survey, &url, origin, SURVEY_NOT_NEEDED);
}

void go_settings_search(struct survey *survey)
{
    struct go_settings go = {.survey = survey};
    read_file(&go);
    if (survey_uses_family(survey, TOOL_GO))
        add_all(&go);
    else
        mention_proxies(&go);
    key_values_free(&go.file);
    key_values_free(&go.defaults);
    buffer_free(&go.box_file);
}
