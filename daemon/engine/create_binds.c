/* The host paths that a container which is being created binds. */
#include <string.h>

#include "common/loop/loop.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/engine/bind_refusal.h"
#include "daemon/engine/review.h"
#include "store/shared_files.h"

static void list_bind_sources(const json_t *body, struct text_list *sources)
{
    json_t *item;
    size_t index;
    const json_t *binds = json_at(body, "HostConfig.Binds");
    for (size_t i = 0; i < json_array_size(binds); i++) {
        const char *bind = json_text_item(binds, i);
        if (strchr(bind, ':'))
            text_list_add_format(sources, "%.*s", (int)strcspn(bind, ":"), bind);
    }
    json_array_foreach (json_at(body, "HostConfig.Mounts"), index, item)
        if (text_equal(json_text(item, "Type"), "bind"))
            text_list_add(sources, json_text(item, "Source"));
    json_array_foreach (json_at(body, "mounts"), index, item)
        if (text_equal(json_text(item, "type"), "bind"))
            text_list_add(sources, json_text(item, "source"));
}

static bool is_shared(const struct share_list *shares, const char *path)
{
    for (size_t i = 0; i < shares->count; i++)
        if (path_below(shares->items[i].path, path))
            return true;
    return false;
}

/* Such a folder exists in the guest only to hold the share, and has none of the host's files. */
static bool is_parent_of_share(const struct share_list *shares, const char *path)
{
    if (text_equal(path, "/") || text_equal(path, "/tmp"))
        return false;
    for (size_t i = 0; i < shares->count; i++)
        if (path_below(path, shares->items[i].path))
            return true;
    return false;
}

static int check_in_guest(const struct review *review, const struct text_list *paths,
                          struct error *error)
{
    json_auto_t *result = NULL;
    json_t *request = json_pack("{so}", "paths", text_list_to_json(paths));
    if (guest_call(&review->guest, "exists", request, &result, error) < 0)
        return -1;
    const char *missing = json_text_item(json_at(result, "missing"), 0);
    return text_list_has(paths, missing) ? bind_refusal_explain(review->plan, missing, error) : 0;
}

/* Besides what is shared, the guest's own paths may be bound, such as the engine's socket. */
int review_check_binds(struct review *review, struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    AUTO_TEXT_LIST struct text_list sources = {0};
    AUTO_TEXT_LIST struct text_list unshared = {0};
    list_bind_sources(review->body, &sources);
    for (size_t i = 0; i < sources.count; i++) {
        const bool is_volume = sources.items[i][0] != '/';
        if (is_volume)
            continue;
        AUTO_FREE char *path = path_absolute("/", sources.items[i]);
        const struct share *same = share_list_find(&review->plan->shares, path);
        if (same)
            shared_files_warn(&review->plan->project, same, &review->warnings);
        if (bind_refusal_check_shared(review->plan, path, error) < 0)
            return -1;
        if (is_shared(&review->plan->shares, path))
            continue;
        if (is_parent_of_share(&review->plan->shares, path))
            return bind_refusal_explain(review->plan, path, error);
        text_list_add(&unshared, path);
    }
    return unshared.count ? check_in_guest(review, &unshared, error) : 0;
}
