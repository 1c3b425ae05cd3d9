#include "model/path_pattern.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/buffer.h"
#include "common/text.h"

#define AUTO_NAMES __attribute__((cleanup(names_free)))

/* The parts of a path between its slashes. */
struct names {
    char **items;
    size_t count;
};

static struct names names_split(const char *path)
{
    const size_t size = strlen(path) + 1;
    const size_t most = size / 2 + 1;
    struct names names = {.items = memory_resize(NULL, 1, most * sizeof(char *) + size)};
    char *rest = memcpy(&names.items[most], path, size);
    for (char *name; (name = strsep(&rest, "/"));)
        if (*name)
            names.items[names.count++] = name;
    return names;
}

static void names_free(struct names *names)
{
    free((void *)names->items);
}

static bool is_any_depth(const char *name)
{
    return text_equal(name, "**");
}

static bool name_fits(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* Only the latest "**" ever needs to take more, so this has no recursion. */
static bool names_fit(const struct names *pattern, const struct names *path)
{
    size_t wanted = 0, given = 0, retry_wanted = 0, retry_given = 0;
    while (given < path->count) {
        const bool has_more = wanted < pattern->count;
        if (has_more && is_any_depth(pattern->items[wanted])) {
            retry_wanted = ++wanted;
            retry_given = given;
        } else if (has_more && name_fits(pattern->items[wanted], path->items[given])) {
            wanted++;
            given++;
        } else if (retry_wanted) {
            wanted = retry_wanted;
            given = ++retry_given;
        } else {
            return false;
        }
    }
    return wanted == pattern->count;
}

static bool is_in_git_folder(const struct names *path)
{
    for (size_t i = 0; i + 1 < path->count; i++)
        if (strcasecmp(path->items[i], ".git") == 0)
            return true;
    return false;
}

static bool pattern_fits(const char *text, const struct names *path, bool is_folder)
{
    if (!strchr(text, '/'))
        return name_fits(text, path->items[path->count - 1]) && !is_in_git_folder(path);
    if (text_ends(text, "/") && !is_folder)
        return false;
    AUTO_NAMES struct names pattern = names_split(text);
    if (is_in_git_folder(path) && !is_in_git_folder(&pattern))
        return false;
    if (pattern.count == 1 && *text != '/')
        return name_fits(pattern.items[0], path->items[path->count - 1]);
    return names_fit(&pattern, path);
}

static bool last_fit_excludes(const struct text_list *patterns, const struct names *path,
                              bool is_folder)
{
    for (size_t i = patterns->count; i-- > 0;) {
        const bool takes_back = *patterns->items[i] == '!';
        if (pattern_fits(patterns->items[i] + takes_back, path, is_folder))
            return !takes_back;
    }
    return false;
}

bool path_patterns_match(const struct text_list *patterns, const char *path, bool is_folder)
{
    if (!patterns->count)
        return false;
    AUTO_NAMES struct names whole = names_split(path);
    for (size_t count = 1; count <= whole.count; count++) {
        const struct names above = {whole.items, count};
        if (last_fit_excludes(patterns, &above, is_folder || count < whole.count))
            return true;
    }
    return false;
}

bool path_patterns_match_entry(const struct text_list *patterns, const char *path, mode_t type)
{
    if (S_ISLNK(type) && path_patterns_match(patterns, path, true))
        return true;
    return path_patterns_match(patterns, path, S_ISDIR(type));
}

bool path_patterns_lead_through(const struct text_list *patterns, const char *path)
{
    AUTO_NAMES struct names names = names_split(path);
    for (size_t i = 0; i < patterns->count; i++) {
        if (*patterns->items[i] == '!')
            continue;
        AUTO_NAMES struct names pattern = names_split(patterns->items[i]);
        for (size_t count = 1; count < pattern.count; count++) {
            const struct names start = {pattern.items, count};
            if (!is_any_depth(pattern.items[count - 1]) && names_fit(&start, &names))
                return true;
        }
    }
    return false;
}

bool path_pattern_is_special(const char *text)
{
    return *text == '!' || strpbrk(text, "*?[");
}

const char *path_pattern_problem(const char *text)
{
    if (strlen(text) > PATH_PATTERN_LIMIT)
        return "it is longer than 1024 bytes";
    if (strpbrk(text, "\r\n"))
        return "it has a line break; give each pattern as an item of the list";
    if (text_starts(text, "~/"))
        return "patterns begin at the project's folder, and not at your home";
    if (fnmatch("*[!\\\\]{*,*}*", text, 0) == 0 || fnmatch("{*,*}*", text, 0) == 0)
        return "as in .gitignore, braces do not list choices; give each as a pattern of its own";
    AUTO_NAMES struct names names = names_split(text + (*text == '!'));
    if (!names.count)
        return "it names nothing";
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (text_equal(name, ".") || text_equal(name, ".."))
            return "no path in the project has \".\" or \"..\" in it; a leading \"/\" means its "
                   "top";
        if (text_ends(name, "\\") && !text_ends(name, "\\\\"))
            return "a name ends in a backslash; folders are divided by \"/\"";
    }
    return NULL;
}

char *path_pattern_example(const char *pattern)
{
    struct buffer path = {0};
    for (const char *at = pattern + (*pattern == '/'); *at; at++) {
        const char *class_end = *at == '[' && at[1] ? strchr(at + 2, ']') : NULL;
        if (text_starts(at, "**/")) {
            at += 2;
        } else if (*at == '*') {
            at += at[1] == '*';
            buffer_add_text(&path, "yard-verify");
        } else if (*at == '?') {
            buffer_add_text(&path, "y");
        } else if (class_end) {
            buffer_add(&path, at + 1, 1);
            at = class_end;
        } else if (*at != '/' || at[1]) {
            at += *at == '\\' && at[1];
            buffer_add(&path, at, 1);
        }
    }
    return buffer_take(&path);
}
