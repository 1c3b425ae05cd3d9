#include "review/changes/report.h"

#include "common/escape.h"
#include "common/units.h"
#include "review/changes/patch.h"
#include "review/risks.h"

#define PATCH_LIMIT MIB
#define ALL_PATCHES_LIMIT (4 * MIB)

enum {
    DIGEST_CHARACTERS = 32
};

static bool is_listed(const struct change *change)
{
    return change->is_chosen && !change->is_settled;
}

/* As git writes it, or NULL. */
static const char *mode_of(const struct content *content)
{
    if (content->kind == CONTENT_FILE)
        return content_is_executable(content) ? "100755" : "100644";
    return content->kind == CONTENT_LINK ? "120000" : NULL;
}

static void add_to_digest(struct digest *digest, const struct content *content)
{
    digest_add_text(digest, mode_of(content) ?: "");
    digest_add_text(digest, content->hash.text);
}

struct digest_text report_digest(const struct change_list *changes)
{
    struct digest digest;
    digest_start(&digest);
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (!is_listed(change))
            continue;
        digest_add_text(&digest, change->path);
        digest_add_text(&digest, change->refused ?: "");
        if (change->refused)
            continue;
        digest_add_text(&digest, change->conflict ?: "");
        add_to_digest(&digest, &change->ours);
        add_to_digest(&digest, change_outcome(change));
    }
    return digest_finish(&digest, DIGEST_CHARACTERS);
}

static void set_text(json_t *object, const char *name, const char *text)
{
    if (!text)
        return;
    AUTO_FREE char *safe = escape_terminal(text, ESCAPE_ONE_LINE);
    json_object_set_new(object, name, json_string(safe));
}

static const char *name_of(const struct change *change, const struct content *before)
{
    if (change->other_end)
        return "renamed";
    if (change_is_removal(change))
        return "removed";
    return content_is_present(before) ? "modified" : "added";
}

static const char *risk_of(const struct change *change, const struct content *before)
{
    const struct content *after = change_outcome(change);
    const struct risk_subject subject = {
        .path = change->path,
        .link_target = after->kind == CONTENT_LINK ? after->data : NULL,
        .was_executable = content_is_executable(before),
        .is_executable = content_is_executable(after),
        .is_removed = change_is_removal(change),
    };
    return risks_reason(&subject);
}

static bool is_binary(const struct content *content)
{
    return content_is_present(content) && !content_is_text(content);
}

/* `room` is what is left for patches, or NULL if none is wanted. */
static void describe_lines(json_t *object, const struct change *change,
                           const struct content *before, size_t *room)
{
    const struct content *after = change_outcome(change);
    const bool binary = !change->refused && (is_binary(before) || is_binary(after));
    size_t limit = room ? *room : 0;
    if (limit > PATCH_LIMIT)
        limit = PATCH_LIMIT;
    struct patch patch = {0};
    if (!binary && !change->refused)
        patch = patch_between(before, after, limit);
    json_object_set_new(object, "binary", json_boolean(binary));
    json_object_set_new(object, "added_lines", json_integer((json_int_t)patch.added_lines));
    json_object_set_new(object, "removed_lines", json_integer((json_int_t)patch.removed_lines));
    if (room) {
        json_object_set_new(object, "patch", json_string(buffer_text(&patch.text)));
        json_object_set_new(object, "patch_cut", json_boolean(patch.is_cut));
        *room -= patch.text.length;
    }
    buffer_free(&patch.text);
}

static json_t *describe(const struct change *change, size_t *room)
{
    const struct change *source = change->other_end ?: change;
    /* The repo's side of a refused path is not read, so that a hidden file gives nothing away. */
    const struct content before = change->refused ? manifest_content(change->base) : source->ours;
    const struct content *after = change_outcome(change);
    const struct content *last = change_is_removal(change) ? &before : after;
    const char *risk = risk_of(change, &before);
    if (!risk && source != change)
        risk = risk_of(source, &before);

    json_t *object = json_object();
    set_text(object, "path", change->path);
    set_text(object, "from", source == change ? NULL : source->path);
    set_text(object, "change", name_of(change, &before));
    set_text(object, "kind", last->kind == CONTENT_LINK ? "link" : "file");
    json_object_set_new(object, "old_mode", json_pack("s?", mode_of(&before)));
    json_object_set_new(object, "new_mode", json_pack("s?", mode_of(after)));
    describe_lines(object, change, &before, room);
    json_object_set_new(object, "merged", json_boolean(after == &change->merged));
    set_text(object, "conflict", change->refused ? NULL : change->conflict);
    set_text(object, "refused", change->refused);
    set_text(object, "risk", risk);
    return object;
}

json_t *report_changes(const struct change_list *changes, bool wants_patches)
{
    json_t *array = json_array();
    size_t room = ALL_PATCHES_LIMIT;
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->items[i];
        if (change_is_reported(change))
            json_array_append_new(array, describe(change, wants_patches ? &room : NULL));
    }
    return array;
}
