#include "config/widening.h"

#include <string.h>

#include "common/text.h"
#include "model/policy.h"

static bool contains(const json_t *list, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), value))
            return true;
    return false;
}

static void list_additions(json_t *sentences, const json_t *old, const json_t *new,
                           const char *lead, const char *tail)
{
    for (size_t i = 0; i < json_array_size(new); i++) {
        const json_t *item = json_array_get(new, i);
        if (contains(old, item))
            continue;
        json_array_append_new(
            sentences, json_is_string(item)
                           ? json_sprintf("%s %s%s", lead, json_string_value(item), tail)
                           : json_sprintf("%s %lld%s", lead, json_integer_value(item), tail));
    }
}

static void list_shares(json_t *sentences, const json_t *before, const json_t *after)
{
    const json_t *old_shares = json_at(before, "shares");
    size_t index;
    json_t *share;
    json_array_foreach (json_at(after, "shares"), index, share) {
        const char *path = json_text(share, "path");
        const json_t *old = NULL;
        for (size_t i = 0; i < json_array_size(old_shares); i++)
            if (text_equal(json_text(json_array_get(old_shares, i), "path"), path))
                old = json_array_get(old_shares, i);
        const bool writable = json_flag(share, "writable");
        if (!old || (writable && !json_flag(old, "writable")))
            json_array_append_new(sentences, json_sprintf("the VM can read %s%s",
                                                          writable ? "and write " : "", path));
        else if (writable)
            list_additions(sentences, json_at(share, "readonly"), json_at(old, "readonly"),
                           "the VM can write", ", which was read-only");
    }
}

json_t *widening_list(const json_t *before, const json_t *after)
{
    static const char *const reach[] = {
        [POLICY_ALLOWLIST] = "the hosts in its allow list",
        [POLICY_PUBLIC] = "the whole internet",
        [POLICY_OPEN] = "the whole internet and your private networks",
    };
    /* Each setting, the value that is the narrow one, and what any other means. */
    static const struct {
        const char *key, *narrow, *sentence;
    } switches[] = {
        {"ports.bind", "\"127.0.0.1\"", "other machines may reach the VM's ports"},
        {"registryLogins", "\"project\"", "clients send your registry logins into the VM"},
        {"ssh.forwardAgent", "false", "the VM can sign with the keys in your SSH agent"},
        {"isolation.minimum", "\"vm\"",
         "the VM may run under emulation, which is no security boundary"},
    };
    json_t *sentences = json_array();
    const enum policy_mode mode = policy_mode_parse(json_text(after, "network.mode"));
    if (mode > policy_mode_parse(json_text(before, "network.mode")))
        json_array_append_new(sentences, json_sprintf("the VM can reach %s", reach[mode]));
    list_additions(sentences, json_at(before, "network.rules"), json_at(after, "network.rules"),
                   "the VM can connect to", "");
    list_additions(sentences, json_at(before, "network.hostPorts"),
                   json_at(after, "network.hostPorts"), "the VM can reach port",
                   " on your host's loopback");
    list_additions(sentences, json_at(before, "passEnv"), json_at(after, "passEnv"),
                   "the box gets your variable", "");
    list_shares(sentences, before, after);
    list_additions(sentences, json_at(before, "limits"), json_at(after, "limits"), "mind that", "");
    if (json_at(after, "lima.template") &&
        !json_equal(json_at(before, "lima"), json_at(after, "lima")))
        json_array_append_new(sentences, json_sprintf("Lima makes the VM from %s",
                                                      json_text(after, "lima.template")));
    size_t index;
    json_t *image;
    json_array_foreach (json_at(after, "images"), index, image)
        if (!contains(json_at(before, "images"), image))
            json_array_append_new(sentences, json_sprintf("the host fetches %s, and the VM runs it",
                                                          json_text(image, "location")));
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        json_auto_t *narrow = json_loads(switches[i].narrow, JSON_DECODE_ANY, NULL);
        const json_t *value = json_at(after, switches[i].key);
        if (!json_equal(value, narrow) && !json_equal(value, json_at(before, switches[i].key)))
            json_array_append_new(sentences, json_string(switches[i].sentence));
    }
    return sentences;
}

static bool is_public_rule(const char *text)
{
    struct rule rule;
    struct error ignored;
    return text[0] == '@' || (rule_parse(text, &rule, &ignored) == 0 &&
                              (rule.kind != RULE_RANGE ||
                               address_classify(&rule.range.base, NULL) == ADDRESS_PUBLIC));
}

/* A name may resolve to a private address, which is why an unapproved list unlocks none. */
static bool only_narrows(const json_t *network, const json_t *baseline)
{
    const enum policy_mode usual = policy_mode_parse(json_text(baseline, "network.mode"));
    const enum policy_mode mode =
        json_at(network, "mode") ? policy_mode_parse(json_text(network, "mode")) : usual;
    const json_t *allow = json_at(network, "allow");
    if (mode > usual || json_array_size(json_at(network, "hostPorts")) ||
        json_object_size(json_at(network, "sets")))
        return false;
    for (size_t i = 0; i < json_array_size(allow); i++)
        if (usual < POLICY_PUBLIC || !is_public_rule(json_text_item(allow, i)))
            return false;
    return true;
}

bool widening_is_harmless(json_t *config, const json_t *baseline)
{
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        AUTO_FREE char *word = text_format(" %s ", key);
        if (!strstr(" cpus memory disk idle box packages provision isolation share network ", word))
            return false;
    }
    const bool lowers_isolation = text_equal(json_text(baseline, "isolation.minimum"), "vm") &&
                                  text_equal(json_text(config, "isolation.minimum"), "emulated");
    return !lowers_isolation && !text_equal(json_text(config, "share.hooks"), "writable") &&
           only_narrows(json_at(config, "network"), baseline);
}
