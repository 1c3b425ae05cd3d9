#include "share/filter/covers.h"

#include <string.h>

#include "common/os/path.h"
#include "common/text.h"
#include "share/filter/checkouts.h"
#include "share/host/rules.h"

static enum cover relation(const char *covered, const char *relative)
{
    const char *inside = path_below(covered, relative);
    if (inside)
        return *inside ? COVER_INSIDE : COVER_HERE;
    return path_below(relative, covered) ? COVER_ABOVE : COVER_NONE;
}

enum cover cover_at(const char *path)
{
    const struct text_list *covered = &rules_given()->guest_only;
    enum cover cover = COVER_NONE;
    if (!covered->count)
        return cover;
    AUTO_FREE char *folded = fold_path(path);
    FOR_EACH_CUT (cut, path, folded) {
        for (size_t i = 0; i < covered->count && checkout_may_be_at(&cut); i++) {
            const enum cover found = relation(covered->items[i], cut.rest);
            if (found > cover && checkout_is_at(&cut))
                cover = found;
        }
    }
    return cover;
}

/* Which folder is the top of a checkout is not known here, so every name is tried. */
void cover_list_names(const char *folder, struct text_list *names)
{
    const struct text_list *covered = &rules_given()->guest_only;
    for (size_t i = 0; i < covered->count; i++) {
        AUTO_FREE char *parts = text_copy(covered->items[i]);
        for (char *rest = parts, *name; (name = strsep(&rest, "/"));) {
            AUTO_FREE char *path = path_join(folder, name);
            const enum cover cover = cover_at(path);
            if (cover == COVER_ABOVE || cover == COVER_HERE)
                text_list_add_once(names, name);
        }
    }
}
