#include "share/filter/access.h"

#include <string.h>
#include <sys/stat.h>

#include "common/os/path.h"
#include "common/text.h"
#include "model/path_pattern.h"
#include "share/filter/checkouts.h"
#include "share/host/rules.h"

/* Takes a folded path in a checkout. */
typedef bool rule(const char *relative, mode_t type);

/* The file of which an editor keeps a copy under that name, or NULL. Caller frees. */
static char *edited_name(const char *name)
{
    static const char *const endings[] = {
        "~", ".swp", ".swo", ".swx", ".kate-swp", ".tmp", ".bak", "___jb_tmp___", "___jb_old___"};
    const size_t length = strlen(name);
    if (length > 2 && name[0] == '#' && name[length - 1] == '#')
        return text_slice(name + 1, length - 2);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (length > strlen(endings[i]) && text_ends(name, endings[i]))
            return text_slice(name, length - strlen(endings[i]));
    return NULL;
}

static bool hides(const char *relative, mode_t type)
{
    const struct text_list *patterns = &rules_folded()->hide;
    if (path_patterns_match_entry(patterns, relative, type))
        return true;
    const char *name = path_name(relative);
    AUTO_FREE char *edited = S_ISDIR(type) ? NULL : edited_name(name);
    if (!edited)
        return false;
    /* vim puts a dot before the name, unless it has one. */
    const int folder_length = (int)(name - relative);
    AUTO_FREE char *original = text_format("%.*s%s", folder_length, relative, edited);
    AUTO_FREE char *undotted =
        text_format("%.*s%s", folder_length, relative, edited + (*edited == '.'));
    return path_patterns_match_entry(patterns, original, S_IFREG) ||
           path_patterns_match_entry(patterns, undotted, S_IFREG);
}

static bool lies_in_any(const struct text_list *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_below(folders->items[i], path))
            return true;
    return false;
}

static bool holds_any(const char *folder, const struct text_list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (path_below(folder, paths->items[i]))
            return true;
    return false;
}

static bool makes_readonly(const char *relative, mode_t type)
{
    const struct folded_rules *rules = rules_folded();
    return lies_in_any(&rules->readonly_paths, relative) ||
           path_patterns_match_entry(&rules->readonly_patterns, relative, type);
}

static bool leads_through(const char *relative, mode_t type)
{
    (void)type;
    const struct folded_rules *rules = rules_folded();
    return holds_any(relative, &rules->readonly_paths) ||
           path_patterns_lead_through(&rules->readonly_patterns, relative) ||
           path_patterns_lead_through(&rules->hide, relative);
}

/* The rule goes first, since it is cheaper than a look for `.git`. */
static bool holds_in_a_checkout(rule *holds, const char *path, mode_t type)
{
    AUTO_FREE char *folded = fold_path(path);
    FOR_EACH_CUT (cut, path, folded)
        if (checkout_may_be_at(&cut) && holds(cut.folded_rest, type) && checkout_is_at(&cut))
            return true;
    return false;
}

bool access_is_hidden(const char *path, mode_t type)
{
    return rules_folded()->hide.count && holds_in_a_checkout(hides, path, type);
}

bool access_is_fixed(const char *path)
{
    const struct share *share = rules_share_of(path);
    AUTO_FREE char *folded = fold_path(path);
    if (strstr(folded, "/" SHARE_STAGING_PREFIX))
        return true;
    return !share || !share->writable || lies_in_any(&rules_folded()->fixed, folded);
}

bool access_is_readonly(const char *path, mode_t type)
{
    if (access_is_fixed(path))
        return true;
    return rules_folded()->readonly_paths.count && holds_in_a_checkout(makes_readonly, path, type);
}

bool access_is_pinned(const char *path)
{
    AUTO_FREE char *folded = fold_path(path);
    return holds_any(folded, &rules_folded()->pinned);
}

bool access_has_rule_below(const char *path)
{
    if (access_is_pinned(path))
        return true;
    return access_has_checkout_rules() && holds_in_a_checkout(leads_through, path, S_IFLNK);
}

bool access_protects_in_checkout(const char *relative, mode_t type)
{
    AUTO_FREE char *folded = fold_path(relative);
    return hides(folded, type) || makes_readonly(folded, type);
}

bool access_has_checkout_rules(void)
{
    return rules_folded()->hide.count || rules_folded()->readonly_paths.count;
}
