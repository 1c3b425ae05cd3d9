#include "guest/mirrors/mirror_config.h"

#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"

#define SYSTEM_SETTINGS "/etc/containers/registries.conf"
#define USER_SETTINGS GUEST_HOME "/.config/containers/registries.conf"

static bool covers(const char *prefix, const char *registry)
{
    AUTO_FREE char *named = text_slice(prefix, strcspn(prefix, "/\"'"));
    AUTO_FREE char *host = text_slice(registry, strcspn(registry, ":"));
    if (text_starts(named, "*."))
        return text_ends(host, named + 1);
    return text_equal(named, registry) || text_equal(named, host);
}

bool mirror_config_mentions(const char *settings, const char *registry)
{
    AUTO_FREE char *lines = text_copy(settings);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        const char *quote = strpbrk(line, "\"'");
        const bool names_one = text_starts(line, "prefix") || text_starts(line, "location");
        if (names_one && quote && covers(quote + 1, registry))
            return true;
    }
    return false;
}

static int add_file(void *settings, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *text = file_text(path);
    buffer_printf(settings, "%s\n", text);
    return 0;
}

char *mirror_config_for(const struct text_list *registries)
{
    /* That file replaces all the system's, and the variable would replace it in turn. */
    if (file_exists(USER_SETTINGS))
        return NULL;
    /* The first folder has a link to the main file. */
    AUTO_BUFFER struct buffer settings = {0};
    file_each(SYSTEM_SETTINGS ".d", add_file, &settings);
    file_each(USER_SETTINGS ".d", add_file, &settings);
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < registries->count; i++) {
        const char *registry = registries->items[i];
        AUTO_FREE char *mirror = image_mirror_of_registry(registry);
        if (mirror && !mirror_config_mentions(buffer_text(&settings), registry))
            buffer_printf(&text,
                          "[[registry]]\nlocation = \"%s\"\n"
                          "mirror = [{ location = \"%s\", insecure = true }]\n",
                          registry, mirror);
    }
    return text.length ? buffer_take(&text) : NULL;
}
