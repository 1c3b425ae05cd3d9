#include "review/changes/choice.h"

#include <string.h>

#include "common/escape.h"
#include "common/json.h"
#include "common/os/path.h"
#include "common/text.h"

enum {
    NAMED_CONFLICT_LIMIT = 20
};

/* The places of the chosen changes whose needs have not been followed yet. */
struct pending {
    struct change_list *changes;
    size_t *places;
    size_t count;
};

void choice_mark_all(struct change_list *changes)
{
    for (size_t i = 0; i < changes->count; i++)
        changes->items[i].is_chosen = true;
}

/* A chosen path as the changes have theirs; "" is the whole repo. Caller frees. */
static char *normalize(const char *repo, const char *path)
{
    AUTO_FREE char *top = path_absolute("/", repo);
    AUTO_FREE char *absolute = path_absolute(top, path);
    const char *below = path_below(top, absolute);
    return text_copy(below && *path ? below : absolute);
}

/* An odd name can be given as a diff spells it. */
static char *spell(const char *path)
{
    return escape_terminal(path, ESCAPE_ONE_LINE);
}

/* An object with a member for each of the request's paths, spelled out, and set to false. */
static json_t *named_paths(const struct review_request *request)
{
    json_t *named = json_object();
    for (size_t i = 0; i < request->paths.count; i++) {
        AUTO_FREE char *path = normalize(request->repo, request->paths.items[i]);
        AUTO_FREE char *spelled = spell(path);
        json_object_set_new(named, spelled, json_false());
    }
    return named;
}

/* Also sets the members that cover the change to true. */
static bool is_covered(json_t *named, const struct change *change)
{
    AUTO_FREE char *path = spell(change->path);
    bool covered = false;
    for (;;) {
        if (json_object_get(named, path)) {
            covered = true;
            if (!change->is_settled)
                json_object_set_new(named, path, json_true());
        }
        if (!*path)
            return covered;
        char *slash = strrchr(path, '/');
        *(slash ? slash : path) = '\0';
    }
}

static void choose(struct pending *pending, struct change *change)
{
    if (!change || change->is_chosen)
        return;
    change->is_chosen = true;
    pending->places[pending->count++] = (size_t)(change - pending->changes->items);
}

static void choose_needs(struct pending *pending, const struct change *change)
{
    choose(pending, change->other_end);
    if (change_is_removal(change) || !change_is_writable(change))
        return;
    const char *path = change->path;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *above = text_slice(path, (size_t)(slash - path));
        choose(pending, change_list_find(pending->changes, above));
    }
    size_t first;
    const size_t count = change_list_below(pending->changes, path, &first);
    for (size_t i = first; i < first + count; i++)
        choose(pending, &pending->changes->items[i]);
}

int choice_mark(const struct review_request *request, struct change_list *changes,
                struct error *error)
{
    if (!request->paths.count) {
        choice_mark_all(changes);
        return 0;
    }
    json_auto_t *named = named_paths(request);
    AUTO_FREE size_t *places = memory_resize(NULL, changes->count + 1, sizeof(*places));
    struct pending pending = {.changes = changes, .places = places};
    for (size_t i = 0; i < changes->count; i++) {
        changes->items[i].is_chosen = false;
        if (is_covered(named, &changes->items[i]))
            choose(&pending, &changes->items[i]);
    }
    while (pending.count)
        choose_needs(&pending, &changes->items[places[--pending.count]]);
    const char *path;
    json_t *has_matched;
    json_object_foreach (named, path, has_matched) {
        if (*path && json_is_false(has_matched))
            return error_set(error, ERROR_USAGE, "there is no change at %s", path);
    }
    return 0;
}

/* A folder of a chosen name, a change that another needs, and a name that is spelled alike. */
int choice_check_exact(const struct review_request *request, const struct change_list *changes,
                       struct error *error)
{
    if (!request->is_exact || !request->paths.count)
        return 0;
    json_auto_t *unmatched = named_paths(request);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!change_is_reported(change) || change->refused)
            continue;
        AUTO_FREE char *path = spell(change->path);
        if (json_object_del(unmatched, path) == 0)
            continue;
        error_set(error, ERROR_USAGE, "the chosen paths would also apply a change to %s", path);
        return error_hint(error, "choose that too, or leave out the path that brings it along");
    }
    return 0;
}

static int check_refused(const struct review_request *request, const struct change_list *changes,
                         struct error *error)
{
    json_auto_t *named = named_paths(request);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!change->refused)
            continue;
        AUTO_FREE char *path = spell(change->path);
        AUTO_FREE char *reason = spell(change->refused);
        if (json_object_get(named, path))
            return error_fail(error, "%s is never applied: %s", path, reason);
    }
    return 0;
}

static int check_conflicts(const struct change_list *changes, struct error *error)
{
    AUTO_BUFFER struct buffer lines = {0};
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!change->is_chosen || !change->conflict || change->refused)
            continue;
        if (++count > NAMED_CONFLICT_LIMIT)
            continue;
        AUTO_FREE char *line = text_format("%s: %s", change->path, change->conflict);
        AUTO_FREE char *spelled = spell(line);
        buffer_printf(&lines, "\n  %s", spelled);
    }
    if (!count)
        return 0;
    if (count > NAMED_CONFLICT_LIMIT)
        buffer_printf(&lines, "\n  and %zu more", count - NAMED_CONFLICT_LIMIT);
    error_record(error, ERROR_FAILED, "nothing was applied, because of %zu conflict%s:%s", count,
                 count == 1 ? "" : "s", lines.data);
    return error_hint(error, "Name the other paths to apply only those, or edit either side until "
                             "they agree.");
}

int choice_check_writable(const struct review_request *request, const struct change_list *changes,
                          struct error *error)
{
    if (check_refused(request, changes, error) < 0)
        return -1;
    return check_conflicts(changes, error);
}
