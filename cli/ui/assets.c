#include "cli/ui/assets.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"

struct loading {
    struct assets *assets;
    const char *top;
    struct error *error;
};

static const char *type_of(const char *name)
{
    static const struct {
        const char *ending, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_ends(name, types[i].ending))
            return types[i].type;
    return NULL;
}

static int load_entry(void *context, const char *folder, const char *name)
{
    const struct loading *loading = context;
    AUTO_FREE char *path = path_join(folder, name);
    if (!strchr(name, '.'))
        return file_each(path, load_entry, context);
    if (!type_of(name))
        return 0;
    struct assets *assets = loading->assets;
    assets->items = memory_resize(assets->items, assets->count + 1, sizeof(*assets->items));
    struct asset *asset = &assets->items[assets->count++];
    *asset = (struct asset){.path = text_copy(path + strlen(loading->top)), .type = type_of(name)};
    return file_read(path, MIB, &asset->content, loading->error);
}

int assets_load(struct assets *assets, struct error *error)
{
    AUTO_FREE char *top = places_template("ui");
    if (file_each(top, load_entry, &(struct loading){assets, top, error}) < 0)
        return -1;
    if (assets_find(assets, "/"))
        return 0;
    error_fail(error, "the page's files are missing from %s", top);
    return error_hint(error, "install yard again");
}

const struct asset *assets_find(const struct assets *assets, const char *path)
{
    const char *wanted = text_equal(path, "/") ? "/index.html" : path;
    for (size_t i = 0; i < assets->count; i++)
        if (text_equal(assets->items[i].path, wanted))
            return &assets->items[i];
    return NULL;
}

void assets_free(struct assets *assets)
{
    for (size_t i = 0; i < assets->count; i++) {
        free(assets->items[i].path);
        buffer_free(&assets->items[i].content);
    }
    free(assets->items);
    *assets = (struct assets){0};
}
