#include "config/excess.h"

#include <sys/param.h>

#include "common/buffer.h"
#include "common/os/path.h"
#include "common/text.h"
#include "config/widening.h"

enum {
    NAMED_ITEMS = 5
};

/* One sentence for all the items, if there are any. */
static void add_sentence(struct text_list *sentences, const char *beginning,
                         const struct text_list *items)
{
    if (!items->count)
        return;
    AUTO_BUFFER struct buffer sentence = {0};
    buffer_add_text(&sentence, beginning);
    for (size_t i = 0; i < MIN(items->count, NAMED_ITEMS); i++)
        buffer_printf(&sentence, "%s%s", i ? ", " : " ", items->items[i]);
    if (items->count > NAMED_ITEMS)
        buffer_printf(&sentence, " and %zu more", items->count - NAMED_ITEMS);
    text_list_add(sentences, buffer_text(&sentence));
}

static void add_other_ports(const struct port_list *ports, const struct port_list *except,
                            struct text_list *items)
{
    for (size_t i = 0; i < ports->count; i++)
        if (!port_list_has(except, ports->items[i]))
            text_list_add_format(items, "%u", ports->items[i]);
}

void excess_of_mode(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    widening_describe_mode(asked, has, sentences);
}

static bool is_allowed_by(const struct policy *policy, const struct rule *rule)
{
    for (size_t i = 0; i < policy->count; i++)
        if (rule_covers_rule(&policy->entries[i].rule, rule))
            return true;
    return false;
}

/* In a mode that has the whole internet, a rule serves only to unlock a guarded address. */
static bool adds_to_mode(const struct policy_entry *entry, enum policy_mode own_mode,
                         enum policy_mode mode)
{
    const struct rule *rule = &entry->rule;
    if (mode == POLICY_ALLOWLIST)
        return true;
    if (entry->effect != POLICY_ALLOW || rule->kind == RULE_WILDCARD)
        return false;
    const enum address_class class =
        rule->kind == RULE_RANGE ? address_classify(&rule->range.base, NULL) : ADDRESS_PUBLIC;
    /* Such a host may turn out to be guarded, which is why it was listed in such a mode. */
    if (class == ADDRESS_PUBLIC)
        return own_mode >= mode;
    return class != ADDRESS_PRIVATE || mode != POLICY_OPEN;
}

void excess_of_rules(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    /* Either no rule counts, or the sentence on the mode says it all. */
    if (has->network.mode == POLICY_NONE || asked->network.mode == POLICY_NONE)
        return;
    struct policy own = {0}, wanted = {0};
    plan_fill_policy(has, &own);
    plan_fill_policy(asked, &wanted);
    AUTO_TEXT_LIST struct text_list hosts = {0};
    for (size_t i = 0; i < own.count; i++) {
        const struct policy_entry *entry = &own.entries[i];
        if (!adds_to_mode(entry, has->network.mode, asked->network.mode))
            continue;
        if (is_allowed_by(&wanted, &entry->rule))
            continue;
        AUTO_FREE char *text = rule_text(&entry->rule);
        text_list_add_once(&hosts, text);
    }
    policy_free(&own);
    policy_free(&wanted);
    add_sentence(sentences, "the VM can connect to", &hosts);
}

void excess_of_host_ports(const struct plan *has, const struct plan *asked,
                          struct text_list *sentences)
{
    AUTO_TEXT_LIST struct text_list ports = {0};
    add_other_ports(&has->network.host_ports, &asked->network.host_ports, &ports);
    add_sentence(sentences, "the VM can reach your host's loopback on port", &ports);
}

void excess_of_http(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    if (has->network.mode != POLICY_NONE)
        widening_describe_http(asked, has, sentences);
}

void excess_of_asking(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    if (has->network.mode == POLICY_ALLOWLIST && has->network.unlisted > asked->network.unlisted)
        text_list_add(sentences, "the VM can ask you for other hosts");
}

static void add_other_names(const struct text_list *names, const struct text_list *except,
                            struct text_list *items)
{
    for (size_t i = 0; i < names->count; i++)
        if (!text_list_has(except, names->items[i]))
            text_list_add_once(items, names->items[i]);
}

void excess_of_variables(const struct plan *has, const struct plan *asked,
                         struct text_list *sentences)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    add_other_names(&has->pass_env, &asked->pass_env, &names);
    add_sentence(sentences, "the box gets your variable", &names);
}

void excess_of_secrets(const struct plan *has, const struct plan *asked,
                       struct text_list *sentences)
{
    AUTO_TEXT_LIST struct text_list names = {0};
    add_other_names(&has->secrets, &asked->secrets, &names);
    add_sentence(sentences, "the VM can use your secret", &names);
}

enum access {
    ACCESS_NONE,
    ACCESS_READ,
    ACCESS_WRITE,
};

static bool lies_in_any(const struct text_list *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_below(folders->items[i], path))
            return true;
    return false;
}

/* The most that any share gives, since root in the guest can come at a path through each. */
static enum access access_to(const struct share_list *shares, const char *path)
{
    enum access access = ACCESS_NONE;
    for (size_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        const char *inside = path_below(share->path, path);
        if (!inside)
            continue;
        if (share->writable && !lies_in_any(&share->readonly, inside))
            return ACCESS_WRITE;
        access = ACCESS_READ;
    }
    return access;
}

/* The paths at which access can change. */
static void add_boundaries(const struct share_list *shares, struct text_list *paths)
{
    for (size_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        text_list_add(paths, share->path);
        for (size_t j = 0; j < share->readonly.count; j++) {
            AUTO_FREE char *path = path_join(share->path, share->readonly.items[j]);
            text_list_add(paths, path);
        }
    }
}

/* The keys from which a plan's shares follow. */
enum share_key {
    SHARE_KEY_MOUNTS,
    SHARE_KEY_WORKTREES,
    SHARE_KEY_READONLY,
    SHARE_KEY_HOOKS,
    SHARE_KEY_GIT, /* which has a sentence of its own */
};

static bool is_guarded_folder(const struct share_list *shares, const char *path)
{
    for (size_t i = 0; i < shares->count; i++) {
        const char *inside = path_below(shares->items[i].path, path);
        if (inside && text_list_has(&shares->items[i].readonly, inside))
            return true;
    }
    return false;
}

/* The key by which `asked` keeps the VM from that path. */
static enum share_key key_that_guards(const struct plan *has, const struct plan *asked,
                                      const char *path)
{
    const char *inside = path_below(asked->project.path, path);
    const bool all_is_readonly = text_list_has(&asked->readonly, ".");
    if (inside && (all_is_readonly || lies_in_any(&asked->readonly, inside)))
        return SHARE_KEY_READONLY;
    if (text_equal(path_name(path), ".git") && asked->git == GIT_READONLY && has->git != asked->git)
        return SHARE_KEY_GIT;
    if (text_equal(path_name(path), "hooks") && is_guarded_folder(&asked->shares, path))
        return SHARE_KEY_HOOKS;
    return text_equal(has->worktrees, path) ? SHARE_KEY_WORKTREES : SHARE_KEY_MOUNTS;
}

static void excess_of_shares(const struct plan *has, const struct plan *asked, enum share_key key,
                             struct text_list *sentences)
{
    if (share_list_equal(&has->shares, &asked->shares))
        return;
    AUTO_TEXT_LIST struct text_list paths = {0};
    AUTO_TEXT_LIST struct text_list readable = {0};
    AUTO_TEXT_LIST struct text_list writable = {0};
    add_boundaries(&has->shares, &paths);
    add_boundaries(&asked->shares, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const enum access own = access_to(&has->shares, path);
        if (own <= access_to(&asked->shares, path) || key_that_guards(has, asked, path) != key)
            continue;
        struct text_list *list = own == ACCESS_WRITE ? &writable : &readable;
        if (!lies_in_any(list, path))
            text_list_add(list, path);
    }
    add_sentence(sentences, "the VM can write", &writable);
    add_sentence(sentences, "the VM can read", &readable);
}

void excess_of_mounts(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    excess_of_shares(has, asked, SHARE_KEY_MOUNTS, sentences);
}

void excess_of_worktrees(const struct plan *has, const struct plan *asked,
                         struct text_list *sentences)
{
    excess_of_shares(has, asked, SHARE_KEY_WORKTREES, sentences);
}

void excess_of_readonly(const struct plan *has, const struct plan *asked,
                        struct text_list *sentences)
{
    excess_of_shares(has, asked, SHARE_KEY_READONLY, sentences);
    widening_describe_readonly(asked, has, sentences);
}

void excess_of_hidden(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    widening_describe_hidden(asked, has, sentences);
}

void excess_of_git(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    widening_describe_git(asked, has, sentences);
}

void excess_of_hooks(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    excess_of_shares(has, asked, SHARE_KEY_HOOKS, sentences);
}

void excess_of_guest_only(const struct plan *has, const struct plan *asked,
                          struct text_list *sentences)
{
    AUTO_TEXT_LIST struct text_list folders = {0};
    for (size_t i = 0; i < asked->guest_only.count; i++)
        if (!lies_in_any(&has->guest_only, asked->guest_only.items[i]))
            text_list_add_once(&folders, asked->guest_only.items[i]);
    add_sentence(sentences, "the VM uses the host's own", &folders);
}

void excess_of_bind(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    struct address own, wanted;
    if (!has->ports.forwarded)
        return;
    if (!address_parse(has->ports.bind, &own) || !address_parse(asked->ports.bind, &wanted))
        return;
    if (!address_is_any(&own) && address_classify(&own, NULL) == ADDRESS_LOOPBACK)
        return;
    if (!address_is_any(&wanted) && !address_equal(&own, &wanted))
        text_list_add_format(sentences, "other machines may reach the VM's ports on %s",
                             has->ports.bind);
}

void excess_of_forwarded_ports(const struct plan *has, const struct plan *asked,
                               struct text_list *sentences)
{
    AUTO_TEXT_LIST struct text_list ports = {0};
    if (has->ports.forwarded)
        add_other_ports(&asked->ports.ignore, &has->ports.ignore, &ports);
    add_sentence(sentences, "the host forwards the VM's port", &ports);
}

void excess_of_logins(const struct plan *has, const struct plan *asked, struct text_list *sentences)
{
    if (has->registry_logins == LOGINS_OF_HOST && asked->registry_logins != LOGINS_OF_HOST)
        text_list_add(sentences, "clients send your registry logins into the VM");
}

void excess_of_ssh_agent(const struct plan *has, const struct plan *asked,
                         struct text_list *sentences)
{
    if (has->forward_ssh_agent && !asked->forward_ssh_agent)
        text_list_add(sentences, "the VM can sign with the keys in your SSH agent");
}

void excess_of_isolation(const struct plan *has, const struct plan *asked,
                         struct text_list *sentences)
{
    if (has->minimum_isolation < asked->minimum_isolation)
        text_list_add(sentences, "the VM may run under emulation, which is no security boundary");
}
