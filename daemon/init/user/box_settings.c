#include "daemon/init/user/box_settings.h"

#include "common/buffer.h"
#include "common/protocol/channel.h"
#include "common/text.h"

static struct url seen_from_vm(const struct url *url)
{
    struct url seen = *url;
    if (url_is_loopback(url))
        text_store(seen.host, sizeof(seen.host), GUEST_HOST_NAME);
    return seen;
}

char *box_settings_url(const struct url *url)
{
    const struct url seen = seen_from_vm(url);
    AUTO_FREE char *text = url_text(&seen);
    return text_format("%s%s", url->prefix, text);
}

bool box_settings_can_carry(struct survey *survey, enum tool tool, const struct url *url,
                            const char *origin)
{
    const char *reason = NULL;
    if (!(survey->capabilities & CAPABILITY_AGENT))
        reason = "this backend runs no provision scripts";
    else if (url_may_hold_secret(url))
        reason = "its URL may hold a token";
    else if (!url_is_web(url))
        reason = "it needs your SSH keys";
    if (reason)
        survey_note(survey, "set %s up for %s (%s) in the box yourself, since %s", tools_name(tool),
                    url->host, origin, reason);
    return !reason;
}

/* Adds the URL of each mirror with that role, between two texts. */
static void add_each(struct buffer *text, const struct mirrors *mirrors, enum setting_role role,
                     const char *before, const char *after)
{
    for (size_t i = 0; i < mirrors->count; i++) {
        AUTO_FREE char *url = box_settings_url(&mirrors->items[i].url);
        if (mirrors->items[i].role == role)
            buffer_printf(text, "%s%s%s", before, url, after);
    }
}

/* pip and yarn use a mirror without TLS only if its host is listed. */
static void add_plain_hosts(struct buffer *text, const struct mirrors *mirrors, const char *heading,
                            const char *before)
{
    AUTO_TEXT_LIST struct text_list hosts = {0};
    for (size_t i = 0; i < mirrors->count; i++)
        if (text_equal(mirrors->items[i].url.scheme, "http"))
            text_list_add_once(&hosts, seen_from_vm(&mirrors->items[i].url).host);
    for (size_t i = 0; i < hosts.count; i++)
        buffer_printf(text, "%s%s%s\n", i == 0 ? heading : "", before, hosts.items[i]);
}

static bool has_role(const struct mirrors *mirrors, enum setting_role role)
{
    for (size_t i = 0; i < mirrors->count; i++)
        if (mirrors->items[i].role == role)
            return true;
    return false;
}

static void write_npmrc(struct buffer *text, const struct mirrors *mirrors)
{
    add_each(text, mirrors, ROLE_MAIN, "registry=", "\n");
    for (const struct mirror *at = mirrors->items; at < mirrors->items + mirrors->count; at++) {
        AUTO_FREE char *url = box_settings_url(&at->url);
        if (at->role == ROLE_NAMED)
            buffer_printf(text, "@%s:registry=%s\n", at->name, url);
    }
    buffer_add_text(text, "cafile=" SYSTEM_BUNDLE "\n");
}

static void write_yarnrc(struct buffer *text, const struct mirrors *mirrors)
{
    add_each(text, mirrors, ROLE_MAIN, "npmRegistryServer: ", "\n");
    if (has_role(mirrors, ROLE_NAMED))
        buffer_add_text(text, "npmScopes:\n");
    for (const struct mirror *at = mirrors->items; at < mirrors->items + mirrors->count; at++) {
        AUTO_FREE char *url = box_settings_url(&at->url);
        if (at->role == ROLE_NAMED)
            buffer_printf(text, "  \"%s\": {npmRegistryServer: \"%s\"}\n", at->name, url);
    }
    add_plain_hosts(text, mirrors, "unsafeHttpWhitelist:\n", "  - ");
    buffer_add_text(text, "httpsCaFilePath: " SYSTEM_BUNDLE "\n");
}

static void write_pip_conf(struct buffer *text, const struct mirrors *mirrors)
{
    buffer_add_text(text, "[global]\n");
    add_each(text, mirrors, ROLE_MAIN, "index-url = ", "\n");
    if (has_role(mirrors, ROLE_EXTRA))
        buffer_add_text(text, "extra-index-url =\n");
    add_each(text, mirrors, ROLE_EXTRA, "    ", "\n");
    add_plain_hosts(text, mirrors, "trusted-host =\n", "    ");
    buffer_add_text(text, "cert = " SYSTEM_BUNDLE "\n");
}

static void write_uv_toml(struct buffer *text, const struct mirrors *mirrors)
{
    buffer_add_text(text, "native-tls = true\n");
    add_each(text, mirrors, ROLE_EXTRA, "[[index]]\nurl = \"", "\"\n");
    add_each(text, mirrors, ROLE_MAIN, "[[index]]\nurl = \"", "\"\ndefault = true\n");
}

static void write_cargo_config(struct buffer *text, const struct mirrors *mirrors)
{
    for (const struct mirror *at = mirrors->items; at < mirrors->items + mirrors->count; at++) {
        AUTO_FREE char *url = box_settings_url(&at->url);
        if (at->role == ROLE_MAIN)
            buffer_printf(text, "[source.crates-io]\nreplace-with = \"%s\"\n", at->name);
        buffer_printf(text, "[registries.\"%s\"]\nindex = \"%s\"\n", at->name, url);
    }
}

static void add_maven_repositories(struct buffer *text, const struct mirrors *mirrors,
                                   const char *list, const char *element)
{
    buffer_printf(text, "    <%s>\n", list);
    for (const struct mirror *at = mirrors->items; at < mirrors->items + mirrors->count; at++) {
        AUTO_FREE char *url = box_settings_url(&at->url);
        if (at->role == ROLE_EXTRA)
            buffer_printf(text, "      <%s><id>%s</id><url>%s</url></%s>\n", element, at->name, url,
                          element);
    }
    buffer_printf(text, "    </%s>\n", list);
}

static void write_maven_settings(struct buffer *text, const struct mirrors *mirrors)
{
    buffer_add_text(text, "<settings>\n  <mirrors>\n");
    for (const struct mirror *at = mirrors->items; at < mirrors->items + mirrors->count; at++) {
        AUTO_FREE char *url = box_settings_url(&at->url);
        if (at->role != ROLE_EXTRA)
            buffer_printf(text,
                          "    <mirror><id>%s</id><mirrorOf>%s</mirrorOf><url>%s</url></mirror>\n",
                          at->name, at->mirror_of, url);
    }
    buffer_add_text(text, "  </mirrors>\n");
    if (has_role(mirrors, ROLE_EXTRA)) {
        buffer_add_text(text, "  <profiles><profile><id>host</id>\n");
        add_maven_repositories(text, mirrors, "repositories", "repository");
        add_maven_repositories(text, mirrors, "pluginRepositories", "pluginRepository");
        buffer_add_text(text, "  </profile></profiles>\n"
                              "  <activeProfiles><activeProfile>host</activeProfile>"
                              "</activeProfiles>\n");
    }
    buffer_add_text(text, "</settings>\n");
}

static void write_bundle_config(struct buffer *text, const struct mirrors *mirrors)
{
    buffer_add_text(text, "---\n");
    for (const struct mirror *at = mirrors->items; at < mirrors->items + mirrors->count; at++) {
        AUTO_FREE char *url = box_settings_url(&at->url);
        buffer_printf(text, "%s: \"%s\"\n", at->name, url);
    }
}

static void note_npm_mirror(struct survey *survey, const struct mirrors *mirrors)
{
    for (size_t i = 0; i < mirrors->count && !survey->npm_mirror; i++)
        if (mirrors->items[i].role == ROLE_MAIN)
            survey->npm_mirror = box_settings_url(&mirrors->items[i].url);
}

void box_settings_add(struct survey *survey, enum tool tool, const struct mirrors *mirrors)
{
    static const struct {
        enum tool tool;
        const char *path;
        void (*write)(struct buffer *text, const struct mirrors *mirrors);
    } files[] = {
        {TOOL_NPM, ".npmrc", write_npmrc},
        {TOOL_PNPM, ".npmrc", write_npmrc},
        {TOOL_YARN, ".npmrc", write_npmrc},
        {TOOL_YARN, ".yarnrc.yml", write_yarnrc},
        {TOOL_PIP, ".config/pip/pip.conf", write_pip_conf},
        {TOOL_UV, ".config/uv/uv.toml", write_uv_toml},
        {TOOL_CARGO, ".cargo/config.toml", write_cargo_config},
        {TOOL_MAVEN, ".m2/settings.xml", write_maven_settings},
        {TOOL_BUNDLER, ".bundle/config", write_bundle_config},
    };
    if (tools_family(tool) == TOOL_NPM)
        note_npm_mirror(survey, mirrors);
    for (size_t i = 0; i < COUNT_OF(files) && mirrors->count > 0; i++) {
        if (files[i].tool != tool)
            continue;
        AUTO_BUFFER struct buffer text = {0};
        files[i].write(&text, mirrors);
        survey_add_box_file(survey, files[i].path, buffer_text(&text));
    }
}
