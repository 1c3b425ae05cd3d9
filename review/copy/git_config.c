#include "review/copy/git_config.h"

#include <fnmatch.h>
#include <string.h>

#include "common/text.h"

static const char *const kept_keys[] = {
    "core.repositoryformatversion",
    "core.filemode",
    "core.symlinks",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "extensions.objectformat",
    "extensions.partialclone",
    "remote.*.url",
    "remote.*.fetch",
    "remote.*.promisor",
    "remote.*.partialclonefilter",
    "branch.*.remote",
    "branch.*.merge",
    "submodule.active",
    "submodule.*.active",
    "submodule.*.url",
};

/* These are often in the user's own config, which a guest does not have. */
static const char *const inherited_keys[] = {"user.name", "user.email", "core.autocrlf",
                                             "core.eol"};

static void add_quoted(struct buffer *into, const char *text, size_t length)
{
    buffer_add_text(into, "\"");
    for (size_t i = 0; i < length; i++) {
        if (strchr("\"\\\n", text[i]))
            buffer_add_text(into, "\\");
        buffer_add(into, text[i] == '\n' ? "n" : &text[i], 1);
    }
    buffer_add_text(into, "\"");
}

static void add_setting(struct buffer *into, const char *key, const char *value)
{
    const char *first_dot = strchr(key, '.'), *last_dot = strrchr(key, '.');
    buffer_printf(into, "[%.*s", (int)(first_dot - key), key);
    if (first_dot != last_dot) {
        buffer_add_text(into, " ");
        add_quoted(into, first_dot + 1, (size_t)(last_dot - first_dot - 1));
    }
    buffer_printf(into, "]\n\t%s = ", last_dot + 1);
    add_quoted(into, value, strlen(value));
    buffer_add_text(into, "\n");
}

/* A token can stand for the user's name, or be in the query. Only ssh needs the name. */
static char *without_credentials(const char *value)
{
    const char *scheme_end = strstr(value, "://");
    if (!scheme_end)
        return text_copy(value);
    const char *authority = scheme_end + strlen("://");
    const char *at_sign = strrchr(authority, '@');
    const char *host = at_sign ? at_sign + 1 : authority;
    const bool has_password = memchr(authority, ':', (size_t)(host - authority));
    if (text_starts(value, "ssh://") && !has_password)
        host = authority;
    return text_format("%.*s%.*s", (int)(authority - value), value, (int)strcspn(host, "?#"), host);
}

static bool is_kept(const char *key)
{
    /* A partial clone can have a remote whose name is its address. */
    if (strstr(key, "://"))
        return false;
    for (size_t i = 0; i < COUNT_OF(kept_keys); i++)
        if (fnmatch(kept_keys[i], key, 0) == 0)
            return true;
    return false;
}

void git_config_render_private(const struct checkout *checkout, struct buffer *into)
{
    /* The copied index has the times and sizes of the copies, but not their inodes or owners. */
    add_setting(into, "core.checkstat", "minimal");
    add_setting(into, "core.trustctime", "false");
    for (size_t i = 0; i < checkout->settings.count; i++) {
        const struct git_setting *setting = &checkout->settings.items[i];
        AUTO_FREE char *value = without_credentials(setting->value);
        if (is_kept(setting->key))
            add_setting(into, setting->key, value);
    }
    for (size_t i = 0; i < COUNT_OF(inherited_keys); i++) {
        AUTO_FREE char *value = checkout_setting(checkout, inherited_keys[i]);
        if (value)
            add_setting(into, inherited_keys[i], value);
    }
}
