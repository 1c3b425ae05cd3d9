#include "review/changes/renames.h"

#include <git2.h>
#include <git2/sys/hashsig.h>
#include <jansson.h>

#include "common/text.h"

enum {
    LEAST_SIMILARITY = 50, /* in percent, as in git */
    /* With more files than this on either side, only exact copies are paired. */
    CANDIDATE_LIMIT = 500,
};

struct candidates {
    struct change *changes[CANDIDATE_LIMIT];
    git_hashsig *signatures[CANDIDATE_LIMIT];
    size_t count;
};

/* The bytes that the change would take away or bring, if it is a plain removal or addition. */
static const struct content *moved_content(const struct change *change, bool is_removal)
{
    if (!change_is_writable(change) || change->other_end || change_is_removal(change) != is_removal)
        return NULL;
    if (!is_removal && content_is_present(&change->ours))
        return NULL;
    const struct content *content = is_removal ? &change->ours : &change->theirs;
    return content->size ? content : NULL;
}

static void pair(struct change *removal, struct change *addition)
{
    removal->other_end = addition;
    addition->other_end = removal;
}

static char *key_of(const struct content *content)
{
    return text_format("%d %s", content->kind, content->hash.text);
}

static void pair_exact(struct change_list *changes)
{
    /* For each content, the places of its removals, with the first at the end. */
    json_auto_t *removals = json_object();
    for (size_t i = changes->count; i-- > 0;) {
        const struct content *content = moved_content(&changes->items[i], true);
        if (!content)
            continue;
        AUTO_FREE char *key = key_of(content);
        if (!json_object_get(removals, key))
            json_object_set_new(removals, key, json_array());
        json_array_append_new(json_object_get(removals, key), json_integer((json_int_t)i));
    }
    for (size_t i = 0; i < changes->count; i++) {
        const struct content *content = moved_content(&changes->items[i], false);
        if (!content)
            continue;
        AUTO_FREE char *key = key_of(content);
        json_t *places = json_object_get(removals, key);
        const size_t count = json_array_size(places);
        if (!count)
            continue;
        const json_int_t place = json_integer_value(json_array_get(places, count - 1));
        pair(&changes->items[place], &changes->items[i]);
        json_array_remove(places, count - 1);
    }
}

/* Gives false if there are too many. */
static bool gather(struct change_list *changes, bool is_removal, struct candidates *candidates)
{
    for (size_t i = 0; i < changes->count; i++) {
        const struct content *content = moved_content(&changes->items[i], is_removal);
        if (!content || content->kind != CONTENT_FILE || !content_is_text(content))
            continue;
        if (candidates->count == CANDIDATE_LIMIT)
            return false;
        const git_hashsig_option_t options =
            GIT_HASHSIG_SMART_WHITESPACE | GIT_HASHSIG_ALLOW_SMALL_FILES;
        git_hashsig **signature = &candidates->signatures[candidates->count];
        if (git_hashsig_create(signature, content->data, content->size, options) == 0)
            candidates->changes[candidates->count++] = &changes->items[i];
    }
    return true;
}

static struct change *most_similar(const struct candidates *removals, const git_hashsig *signature)
{
    struct change *best = NULL;
    int best_score = LEAST_SIMILARITY - 1;
    for (size_t i = 0; i < removals->count; i++) {
        if (removals->changes[i]->other_end)
            continue;
        const int score = git_hashsig_compare(removals->signatures[i], signature);
        if (score > best_score) {
            best = removals->changes[i];
            best_score = score;
        }
    }
    return best;
}

static void candidates_free(struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++)
        git_hashsig_free(candidates->signatures[i]);
}

static void pair_similar(struct change_list *changes)
{
    struct candidates removals = {0}, additions = {0};
    if (gather(changes, true, &removals) && removals.count && gather(changes, false, &additions)) {
        for (size_t i = 0; i < additions.count; i++) {
            struct change *removal = most_similar(&removals, additions.signatures[i]);
            if (removal)
                pair(removal, additions.changes[i]);
        }
    }
    candidates_free(&removals);
    candidates_free(&additions);
}

void renames_find(struct change_list *changes)
{
    pair_exact(changes);
    pair_similar(changes);
}
