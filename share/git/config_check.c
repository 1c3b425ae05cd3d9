/*
 * Git has some hundred settings that name a program, a file or a folder, and gains more. So the
 * guest may change only those that are listed here, and must leave all others as they are.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "common/git/settings.h"
#include "common/text.h"
#include "common/units.h"
#include "share/git/checks.h"
#include "share/host/disk.h"

enum {
    SHA1_SIZE = 20,
    SHA256_SIZE = 32
};

/* "x::y" and "x://y" run git-remote-x, and ssh would take a leading dash for an option. */
static bool is_plain_place(const char *value)
{
    static const char *const schemes[] = {"https://", "http://", "ssh://", "git://", "file://"};
    if (strpbrk(value, "\n\r\t") || *value == '-' || strstr(value, "//-") || strstr(value, "@-"))
        return false;
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (text_starts(value, schemes[i]))
            return true;
    return !strstr(value, "::") && !strstr(value, "://");
}

static bool is_false(const char *value)
{
    return text_equal(value, "false");
}

static bool is_builtin_storage(const char *value)
{
    return text_equal(value, "files") || text_equal(value, "reftable");
}

static bool is_never(const char *value)
{
    (void)value;
    return false;
}

/* The first row that fits decides. One without a function takes any value. */
static const struct {
    const char *key;
    bool (*is_harmless)(const char *value);
} harmless[] = {
    {"branch.*.remote", is_plain_place},
    {"branch.*.pushremote", is_plain_place},
    {"branch.*.mergeoptions", is_never},
    {"branch.*", NULL},
    {"remote.*.url", is_plain_place},
    {"remote.*.pushurl", is_plain_place},
    {"remote.pushdefault", is_plain_place},
    {"remote.*.@(fetch|tagopt|prune|gh-resolved)", NULL},
    {"submodule.*.url", is_plain_place},
    {"submodule.?(*.)active", NULL},
    {"core.@(repositoryformatversion|bare|filemode|symlinks|ignorecase|precomposeunicode)", NULL},
    {"core.@(logallrefupdates|autocrlf|safecrlf|eol|quotepath|sparsecheckout?(cone))", NULL},
    {"extensions.@(objectformat|worktreeconfig|relativeworktrees)", NULL},
    {"extensions.refstorage", is_builtin_storage},
    {"@(user|author|committer).@(name|email)", NULL},
    {"@(commit|tag).gpgsign", is_false},
    {"@(pull.rebase|pull.ff|merge.ff|merge.conflictstyle|fetch.prune|init.defaultbranch)", NULL},
    {"@(push.default|push.autosetupremote)", NULL},
    {"rebase.@(autostash|autosquash|updaterefs)", NULL},
    {"@(gc.auto|maintenance.auto|index.sparse|index.version|lfs.repositoryformatversion)", NULL},
    {"@(advice|color).*", NULL},
};

static bool is_harmless(const struct git_setting *setting)
{
    /* A remote without an address has its name for one. */
    if (text_starts(setting->key, "remote.") && !is_plain_place(setting->key + strlen("remote.")))
        return false;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (fnmatch(harmless[i].key, setting->key, FNM_EXTMATCH) == 0)
            return !harmless[i].is_harmless || harmless[i].is_harmless(setting->value);
    return false;
}

/* Moves `index` past the next setting that is not harmless, and gives that, or NULL. */
static const struct git_setting *next_fixed(const struct git_settings *settings, size_t *index)
{
    while (*index < settings->count) {
        const struct git_setting *setting = &settings->items[(*index)++];
        if (!is_harmless(setting))
            return setting;
    }
    return NULL;
}

/* The key of a fixed setting that was added, removed or changed, or NULL. */
static const char *first_difference(const struct git_settings *old, const struct git_settings *new)
{
    for (size_t in_old = 0, in_new = 0;;) {
        const struct git_setting *was = next_fixed(old, &in_old);
        const struct git_setting *is = next_fixed(new, &in_new);
        if (!was && !is)
            return NULL;
        if (!is || (was && !git_settings_find(new, was->key)))
            return was->key;
        if (!was || !text_equal(was->key, is->key) || !text_equal(was->value, is->value))
            return is->key;
    }
}

/* Gives 0 if git might read the two settings in a way that this does not foresee. */
static size_t hash_size_in(const struct git_settings *settings)
{
    const char *format = git_settings_find(settings, "extensions.objectformat");
    if (!format || text_equal(format, "sha1"))
        return SHA1_SIZE;
    const char *version = git_settings_find(settings, "core.repositoryformatversion");
    return text_equal(format, "sha256") && text_equal(version, "1") ? SHA256_SIZE : 0;
}

size_t git_hash_size(const char *folder)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_GIT_SETTINGS struct git_settings settings = {0};
    AUTO_FREE char *common = text_copy(folder);
    /* The guest can give that file no other content than "../..". */
    for (int i = 0; i < 2 && disk_type(folder, "commondir") && strrchr(common, '/'); i++)
        *strrchr(common, '/') = '\0';
    if (disk_read_supposed(common, "config", 4 * MIB, &text))
        return 0;
    git_settings_parse(buffer_text(&text), text.length, &settings);
    return hash_size_in(&settings);
}

const char *git_check_config(const struct git_edit *edit)
{
    static char reason[256];
    AUTO_GIT_SETTINGS struct git_settings old = {0};
    AUTO_GIT_SETTINGS struct git_settings new = {0};
    git_settings_parse(buffer_text(edit->before), edit->before->length, &old);
    if (!git_settings_parse(buffer_text(edit->after), edit->after->length, &new))
        return "it is no valid config";
    const char *key = first_difference(&old, &new);
    if (key) {
        snprintf(reason, sizeof(reason), "only the host may change %.200s", key);
        return reason;
    }
    /* An index that was found harmless would then be read in another way. */
    const bool has_index = disk_type(edit->folder, "index") || disk_type(edit->folder, "worktrees");
    if (has_index && hash_size_in(&old) != hash_size_in(&new))
        return "the repository's kind of hash cannot change";
    return NULL;
}

const char *git_check_sequencer_options(const struct git_edit *edit)
{
    AUTO_GIT_SETTINGS struct git_settings options = {0};
    if (!git_settings_parse(buffer_text(edit->after), edit->after->length, &options))
        return "it is no valid config";
    for (size_t i = 0; i < options.count; i++) {
        const struct git_setting *option = &options.items[i];
        if (text_equal(option->key, "options.strategy") && !git_is_builtin_strategy(option->value))
            return "its merge strategy is a program";
    }
    return NULL;
}
