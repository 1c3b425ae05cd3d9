#include "guest/builder/dockerfile/mount.h"

#include <string.h>

#include "common/buffer.h"
#include "common/json.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/builder/dockerfile/words.h"

static const struct {
    const char *written, *name;
} names[] = {
    {"type", "type"},         {"id", "id"},
    {"from", "from"},         {"source", "source"},
    {"src", "source"},        {"target", "target"},
    {"dst", "target"},        {"destination", "target"},
    {"sharing", "sharing"},   {"mode", "mode"},
    {"uid", "uid"},           {"gid", "gid"},
    {"env", "env"},           {"size", "tmpfs-size"},
    {"required", "required"}, {"ro", "ro"},
    {"readonly", "ro"},       {"rw", "rw"},
    {"readwrite", "rw"},
};

static bool is_access(const char *name)
{
    return text_equal(name, "ro") || text_equal(name, "rw");
}

static int add_option(json_t *mount, char *option, struct error *error)
{
    const char *written = strsep(&option, "=");
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(written, names[i].written) == 0)
            name = names[i].name;
    if (!name)
        return error_fail(error, "unexpected key '%s' in --mount", written);
    if (!option && !is_access(name) && !text_equal(name, "required"))
        return error_fail(error, "the key '%s' in --mount needs a value", written);
    if (is_access(name)) {
        const bool denied = option && *option && strchr("fF0", *option);
        json_object_del(mount, "ro");
        json_object_del(mount, "rw");
        json_object_set_new(mount, text_equal(name, "ro") != denied ? "ro" : "rw", json_true());
    } else {
        json_object_set_new(mount, name, json_string_nocheck(option ? option : "true"));
    }
    return 0;
}

static void name_secret(json_t *mount)
{
    const char *id = json_text(mount, "source");
    if (!*id)
        id = json_text(mount, "id");
    if (!*id)
        id = path_name(json_text(mount, "target"));
    json_object_set_new(mount, "id", json_string_nocheck(id));
    json_object_del(mount, "source");
}

json_t *mount_parse(const char *text, struct error *error)
{
    json_auto_t *mount = json_pack("{ss}", "type", "bind");
    AUTO_FREE char *unquoted = words_unquote(text);
    AUTO_TEXT_LIST struct text_list options = {0};
    words_split(unquoted, &options);
    for (size_t i = 0; i < options.count; i++)
        if (add_option(mount, options.items[i], error) < 0)
            return NULL;
    const char *type = json_text(mount, "type");
    if (text_equal(type, "secret"))
        name_secret(mount);
    if (text_equal(type, "ssh") && !*json_text(mount, "id"))
        json_object_set_new(mount, "id", json_string("default"));
    if (text_equal(type, "tmpfs"))
        json_object_del(mount, "rw");
    /* Both keep a second writer out. podman has only the one that makes it wait. */
    if (text_equal(json_text(mount, "sharing"), "private"))
        json_object_set_new(mount, "sharing", json_string("locked"));
    return json_incref(mount);
}

char *mount_format(json_t *mount)
{
    AUTO_BUFFER struct buffer options = {0};
    const char *name;
    json_t *value;
    json_object_foreach (mount, name, value) {
        buffer_printf(&options, "%s%s", options.length > 0 ? "," : "", name);
        if (json_is_string(value))
            buffer_printf(&options, "=%s", json_string_value(value));
    }
    const char *quote = strpbrk(buffer_text(&options), WORDS_SPACE) ? "\"" : "";
    return text_format("--mount=%s%s%s", quote, buffer_text(&options), quote);
}
