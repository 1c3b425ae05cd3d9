#include "config/widening.h"

#include "common/text.h"
#include "model/path_pattern.h"

bool widening_is_empty(const json_t *value, const struct plan *usual)
{
    (void)usual;
    return json_array_size(value) == 0 && json_object_size(value) == 0;
}

bool widening_mode_is_harmless(const json_t *mode, const struct plan *usual)
{
    return policy_mode_parse(json_string_value(mode)) <= usual->network.mode;
}

static bool is_public_rule(const char *text)
{
    struct rule rule;
    struct error ignored;
    if (text[0] == '@')
        return true;
    if (rule_parse(text, &rule, &ignored) < 0)
        return false;
    return rule.kind != RULE_RANGE || address_classify(&rule.range.base, NULL) == ADDRESS_PUBLIC;
}

/* A name may resolve to a private address, which is why an unapproved list unlocks none. */
bool widening_rules_are_harmless(const json_t *rules, const struct plan *usual)
{
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (usual->network.mode < POLICY_PUBLIC || !is_public_rule(json_text_item(rules, i)))
            return false;
    return true;
}

/* Rules add up, so a project's could permit what the user's own do not. */
bool widening_http_is_harmless(const json_t *rules, const struct plan *usual)
{
    return !usual->network.http.count || !json_array_size(rules);
}

bool widening_asking_is_harmless(const json_t *action, const struct plan *usual)
{
    return usual->network.mode >= POLICY_PUBLIC || usual->network.unlisted == UNLISTED_ASK ||
           text_equal(json_string_value(action), unlisted_action_names[UNLISTED_REFUSE]);
}

bool widening_hooks_are_harmless(const json_t *access, const struct plan *usual)
{
    (void)usual;
    return text_equal(json_string_value(access), hooks_access_names[HOOKS_READONLY]);
}

/* A project's patterns come after the user's own, and so could take those back. */
static bool takes_none_back(const json_t *patterns, const struct text_list *usual)
{
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (*json_text_item(patterns, i) == '!' && usual->count)
            return false;
    return true;
}

bool widening_hiding_is_harmless(const json_t *patterns, const struct plan *usual)
{
    return takes_none_back(patterns, &usual->hide);
}

bool widening_readonly_is_harmless(const json_t *patterns, const struct plan *usual)
{
    return takes_none_back(patterns, &usual->readonly);
}

bool widening_git_is_harmless(const json_t *access, const struct plan *usual)
{
    for (enum git_access allowed = 0; allowed <= usual->git; allowed++)
        if (text_equal(json_string_value(access), git_access_names[allowed]))
            return true;
    return false;
}

bool widening_isolation_is_harmless(const json_t *tier, const struct plan *usual)
{
    return usual->minimum_isolation == ISOLATION_EMULATED ||
           text_equal(json_string_value(tier), isolation_tier_names[ISOLATION_VM]);
}

void widening_describe_mode(const struct plan *before, const struct plan *after,
                            struct text_list *sentences)
{
    static const char *const reach[] = {
        [POLICY_ALLOWLIST] = "the hosts in its allow list",
        [POLICY_PUBLIC] = "the whole internet",
        [POLICY_OPEN] = "the whole internet and your private networks",
    };
    if (after->network.mode > before->network.mode)
        text_list_add_format(sentences, "the VM can reach %s", reach[after->network.mode]);
}

void widening_describe_http(const struct plan *before, const struct plan *after,
                            struct text_list *sentences)
{
    if (after->network.mode != POLICY_NONE)
        http_rules_describe_widening(&before->network.http, &after->network.http, sentences);
}

static void describe_share(const struct share *old, const struct share *share,
                           struct text_list *sentences)
{
    if (!old || (share->writable && !old->writable)) {
        text_list_add_format(sentences, "the VM can read %s%s", share->writable ? "and write " : "",
                             share->path);
        return;
    }
    for (size_t i = 0; share->writable && i < old->readonly.count; i++)
        if (!text_list_has(&share->readonly, old->readonly.items[i]))
            text_list_add_format(sentences, "the VM can write %s, which was read-only",
                                 old->readonly.items[i]);
}

void widening_describe_shares(const struct plan *before, const struct plan *after,
                              struct text_list *sentences)
{
    for (size_t i = 0; i < after->shares.count; i++) {
        const struct share *share = &after->shares.items[i];
        describe_share(share_list_find(&before->shares, share->path), share, sentences);
    }
}

/* Whether a pattern that takes others back now follows one that it did not. */
static bool takes_more_back(const struct text_list *before, const struct text_list *after,
                            size_t index)
{
    size_t old_index = before->count;
    while (old_index > 0 && !text_equal(before->items[old_index - 1], after->items[index]))
        old_index--;
    const struct text_list earlier = {after->items, index};
    for (size_t i = old_index; i < before->count; i++)
        if (*before->items[i] != '!' && text_list_has(&earlier, before->items[i]))
            return true;
    return false;
}

static void describe_patterns(const struct text_list *before, const struct text_list *after,
                              const char *verb, struct text_list *sentences)
{
    for (size_t i = 0; i < before->count; i++)
        if (*before->items[i] != '!' && !text_list_has(after, before->items[i]))
            text_list_add_format(sentences, "the VM can %s what matches %s", verb,
                                 before->items[i]);
    for (size_t i = 0; i < after->count; i++)
        if (*after->items[i] == '!' && takes_more_back(before, after, i))
            text_list_add_format(sentences, "the VM can %s what matches %s", verb,
                                 after->items[i] + 1);
}

void widening_describe_hidden(const struct plan *before, const struct plan *after,
                              struct text_list *sentences)
{
    describe_patterns(&before->hide, &after->hide, "read", sentences);
}

static void add_patterns(struct text_list *patterns, const struct text_list *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        if (path_pattern_is_special(entries->items[i]))
            text_list_add(patterns, entries->items[i]);
}

/* The plain paths among them are in the plans' shares. */
void widening_describe_readonly(const struct plan *before, const struct plan *after,
                                struct text_list *sentences)
{
    AUTO_TEXT_LIST struct text_list old_patterns = {0};
    AUTO_TEXT_LIST struct text_list patterns = {0};
    add_patterns(&old_patterns, &before->readonly);
    add_patterns(&patterns, &after->readonly);
    describe_patterns(&old_patterns, &patterns, "write", sentences);
}

void widening_describe_git(const struct plan *before, const struct plan *after,
                           struct text_list *sentences)
{
    if (after->git > before->git)
        text_list_add(sentences, after->git == GIT_WRITABLE
                                     ? "the VM can make git on the host run a program"
                                     : "the VM can commit, and change branches");
}

void widening_describe_lima(const struct plan *before, const struct plan *after,
                            struct text_list *sentences)
{
    const bool same = text_equal_optional(before->lima.template, after->lima.template) &&
                      text_equal_optional(before->lima.template_text, after->lima.template_text) &&
                      text_equal_optional(before->lima.vm_type, after->lima.vm_type);
    if (after->lima.template && !same)
        text_list_add_format(sentences, "Lima makes the VM from %s", after->lima.template);
}

static bool has_image(const struct image_sources *images, const struct image_source *wanted)
{
    for (size_t i = 0; i < images->count; i++) {
        const struct image_source *image = &images->items[i];
        if (text_equal(image->location, wanted->location) &&
            text_equal(image->arch, wanted->arch) && text_equal(image->digest, wanted->digest))
            return true;
    }
    return false;
}

void widening_describe_images(const struct plan *before, const struct plan *after,
                              struct text_list *sentences)
{
    for (size_t i = 0; i < after->images.count; i++)
        if (!has_image(&before->images, &after->images.items[i]))
            text_list_add_format(sentences, "the host fetches %s, and the VM runs it",
                                 after->images.items[i].location);
}
