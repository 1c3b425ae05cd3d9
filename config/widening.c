#include "config/widening.h"

#include "common/text.h"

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

bool widening_hooks_are_harmless(const json_t *access, const struct plan *usual)
{
    (void)usual;
    return text_equal(json_string_value(access), hooks_access_names[HOOKS_READONLY]);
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

static bool same_optional(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

void widening_describe_lima(const struct plan *before, const struct plan *after,
                            struct text_list *sentences)
{
    const bool same = same_optional(before->lima.template, after->lima.template) &&
                      same_optional(before->lima.template_text, after->lima.template_text) &&
                      same_optional(before->lima.vm_type, after->lima.vm_type);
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
