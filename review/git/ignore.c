#include "review/git/ignore.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "review/files/content.h"
#include "review/files/walk.h"

enum {
    FILE_LIMIT = 1024 * 1024,
    /* In force at one time. Each file is held against each of them. */
    RULE_LIMIT = 20000,
};

struct rule {
    char *pattern;
    char *lead; /* for a rule from above the root: the way down to it, as "a/b/" */
    bool takes_back, needs_folder, is_anchored;
};

struct ignore {
    struct ignore *above;
    bool is_top;
    size_t folder_length; /* with its slash */
    struct rule *rules;
    size_t count, count_above;
};

static void trim_line(char *line)
{
    size_t length = strlen(line);
    if (length && line[length - 1] == '\r')
        length--;
    while (length && line[length - 1] == ' ' && (length < 2 || line[length - 2] != '\\'))
        length--;
    line[length] = '\0';
}

static void add_rule(struct ignore *ignore, char *line, const char *lead)
{
    trim_line(line);
    if (*line == '#' || strlen(line) > PATH_MAX)
        return;
    struct rule rule = {.takes_back = *line == '!', .needs_folder = text_ends(line, "/")};
    line += rule.takes_back;
    if (rule.needs_folder)
        line[strlen(line) - 1] = '\0';
    rule.is_anchored = strchr(line, '/');
    line += *line == '/';
    if (!*line)
        return;
    rule.pattern = text_copy(line);
    rule.lead = text_copy_optional(lead);
    ignore->rules = memory_resize(ignore->rules, ignore->count + 1, sizeof(rule));
    ignore->rules[ignore->count++] = rule;
}

static void add_file(struct ignore *ignore, int root, const char *path, const char *lead)
{
    AUTO_CONTENT struct content file = {0};
    if (content_read_file(root, path, FILE_LIMIT, &file) < 0)
        return;
    char *rest = file.data + text_bom_length(file.data);
    while (rest && ignore->count_above + ignore->count < RULE_LIMIT)
        add_rule(ignore, strsep(&rest, "\n"), lead);
}

static char *users_file(const struct checkout *checkout)
{
    const char *home = getenv("HOME") ?: "/";
    const char *config = getenv("XDG_CONFIG_HOME");
    AUTO_FREE char *named = checkout_setting(checkout, "core.excludesfile");
    if (named)
        return text_starts(named, "~/") ? path_join(home, named + 2) : text_copy(named);
    if (config && *config)
        return path_join(config, "git/ignore");
    return path_join(home, ".config/git/ignore");
}

/* This one is often a link into a folder of dotfiles. */
static void add_users_file(struct ignore *ignore, const struct checkout *checkout)
{
    AUTO_FREE char *named = users_file(checkout);
    AUTO_FREE char *path = realpath(named, NULL);
    AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);
    if (path)
        add_file(ignore, root, path + 1, checkout->lead);
}

static struct ignore *new_level(struct ignore *above, const char *path)
{
    struct ignore *ignore = memory_new(sizeof(*ignore));
    ignore->above = above;
    ignore->folder_length = *path ? strlen(path) + 1 : 0;
    ignore->count_above = above ? above->count_above + above->count : 0;
    return ignore;
}

static void add_folders_file(struct ignore *ignore, int root, const char *path)
{
    AUTO_FREE char *file = walk_join(path, ".gitignore");
    add_file(ignore, root, file, NULL);
}

static void add_outer_files(struct ignore *ignore, const struct checkout *checkout)
{
    AUTO_CLOSE int top = open(checkout->outer_top, O_PATH | O_CLOEXEC);
    for (const char *rest = checkout->lead; *rest; rest = strchr(rest, '/') + 1) {
        const int length = (int)(rest - checkout->lead);
        AUTO_FREE char *file = text_format("%.*s.gitignore", length, checkout->lead);
        add_file(ignore, top, file, rest);
    }
}

struct ignore *ignore_enter(struct ignore *above, int root, const char *path)
{
    struct ignore *ignore = new_level(above, path);
    add_folders_file(ignore, root, path);
    return ignore;
}

struct ignore *ignore_enter_checkout(struct ignore *above, int root, const char *path,
                                     const struct checkout *checkout)
{
    struct ignore *ignore = new_level(above, path);
    ignore->is_top = true;
    add_users_file(ignore, checkout);
    add_file(ignore, checkout->common, "info/exclude", checkout->lead);
    if (checkout->lead)
        add_outer_files(ignore, checkout);
    add_folders_file(ignore, root, path);
    return ignore;
}

struct ignore *ignore_leave(struct ignore *ignore)
{
    struct ignore *above = ignore->above;
    for (size_t i = 0; i < ignore->count; i++) {
        free(ignore->rules[i].pattern);
        free(ignore->rules[i].lead);
    }
    free(ignore->rules);
    free(ignore);
    return above;
}

/* The path without its first name. */
static const char *after_name(const char *path)
{
    const char *end = strchrnul(path, '/');
    return end + (*end == '/');
}

static bool first_names_fit(const char *pattern, const char *path)
{
    AUTO_FREE char *wanted = text_slice(pattern, strcspn(pattern, "/"));
    AUTO_FREE char *given = text_slice(path, strcspn(path, "/"));
    return fnmatch(wanted, given, 0) == 0;
}

/* Only the latest "**" ever needs to take more, so this has no recursion. */
static bool path_fits(const char *pattern, const char *path)
{
    const char *retry_pattern = NULL, *retry_path = NULL;
    while (*path) {
        if (text_equal(pattern, "**"))
            return true;
        if (text_starts(pattern, "**/")) {
            pattern = retry_pattern = after_name(pattern);
            retry_path = path;
        } else if (*pattern && first_names_fit(pattern, path)) {
            pattern = after_name(pattern);
            path = after_name(path);
        } else if (retry_pattern) {
            pattern = retry_pattern;
            path = retry_path = after_name(retry_path);
        } else {
            return false;
        }
    }
    return !*pattern;
}

static bool rule_fits(const struct rule *rule, const char *path, bool is_folder)
{
    if (rule->needs_folder && !is_folder)
        return false;
    if (!rule->is_anchored)
        return fnmatch(rule->pattern, path_name(path), 0) == 0;
    AUTO_FREE char *whole = rule->lead ? text_format("%s%s", rule->lead, path) : NULL;
    return path_fits(rule->pattern, whole ?: path);
}

bool ignore_covers(const struct ignore *ignore, const char *path, bool is_folder)
{
    for (; ignore; ignore = ignore->is_top ? NULL : ignore->above)
        for (size_t i = ignore->count; i-- > 0;)
            if (rule_fits(&ignore->rules[i], path + ignore->folder_length, is_folder))
                return !ignore->rules[i].takes_back;
    return false;
}
