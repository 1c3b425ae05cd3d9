#include "config/git.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "common/git/settings.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"

static char *read_beneath(const char *folder, const char *relative)
{
    struct buffer text = {0};
    struct error ignored;
    AUTO_CLOSE int fd = file_open_beneath(folder, relative, O_RDONLY);
    if (fd >= 0 && io_read_all(fd, MIB, &text, NULL, 0, &ignored) < 0 && text.length > MIB) {
        /* Too long to read is itself worth a warning. */
        buffer_free(&text);
        buffer_add_text(&text, "[include]\npath = (the file is too long to check)");
    }
    for (size_t i = 0; i < text.length; i++)
        if (!text.data[i])
            text.data[i] = ' ';
    return text_trim(buffer_take(&text));
}

/* The git folder that a `.git` file leads to, or NULL. */
static char *linked_folder(const char *project)
{
    AUTO_FREE char *pointer = read_beneath(project, ".git");
    if (!text_starts(pointer, "gitdir: "))
        return NULL;
    AUTO_FREE char *own = path_absolute(project, pointer + strlen("gitdir: "));
    AUTO_FREE char *relative = read_beneath(own, "commondir");
    AUTO_FREE char *common = path_absolute(own, relative);
    AUTO_FREE char *head = read_beneath(common, "HEAD");
    return *head ? realpath(common, NULL) : NULL;
}

char *git_shared_folder(const char *project)
{
    AUTO_FREE char *folder = linked_folder(project);
    json_auto_t *as_text = folder ? json_string(folder) : NULL;
    return as_text && !path_below(project, folder) ? text_copy(folder) : NULL;
}

static bool runs_program(const char *key, const char *value)
{
    static const char *const patterns[] = {
        "core.hookspath", "core.worktree",   "include.path",
        "includeif.*",    "protocol.*allow", "remote.*.vcs",
    };
    if (git_key_names_program(key))
        return true;
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], key, FNM_CASEFOLD) == 0)
            return true;
    const bool shell_escape =
        strncasecmp(key, "alias.", 6) == 0 || strncasecmp(key, "submodule.", 10) == 0;
    return (shell_escape && strchr(value, '!')) || strstr(value, "ext::");
}

/* Gives what follows the closing bracket, where git allows a setting too. */
static const char *read_section(const char *at, struct buffer *section)
{
    bool quoted = false;
    buffer_free(section);
    for (at++; *at && (quoted || *at != ']'); at++) {
        if (*at == '"') {
            quoted = !quoted;
        } else if (!quoted && isspace((unsigned char)*at)) {
            buffer_add_text(section, text_ends(buffer_text(section), ".") ? "" : ".");
        } else {
            at += at[0] == '\\' && at[1];
            buffer_add(section, at, 1);
        }
    }
    return *at ? at + 1 : at;
}

json_t *git_program_settings(const char *config_text)
{
    /* A value that goes on in the next line could hide a setting from us, so it counts too. */
    AUTO_FREE char *text = text_copy(config_text + text_bom_length(config_text));
    AUTO_BUFFER struct buffer section = {0};
    json_t *found = json_array();
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *at = text_trim(line);
        while (*(at += strspn(at, " \t\r")) == '[')
            at = read_section(at, &section);
        if (!isalpha((unsigned char)*at))
            continue;
        const size_t length = strcspn(at, " \t=");
        const char *value = at + length + strspn(at + length, " \t=");
        AUTO_FREE char *key = text_format("%s.%.*s", buffer_text(&section), (int)length, at);
        AUTO_FREE char *setting = text_format("%.200s = %.200s", key, value);
        if (runs_program(key, value) || text_ends(value, "\\"))
            json_array_append_new(found, json_printable(setting));
    }
    return found;
}

struct scan {
    const char *git, *relative;
    json_t *risks;
    unsigned depth;
};

enum {
    DEPTH_LIMIT = 12
};

static int scan_git_folder(void *context, const char *folder, const char *name);

static void add_risk(json_t *risks, const char *what, const char *where)
{
    AUTO_FREE char *text = text_format("%s %.200s", what, where);
    json_array_append_new(risks, json_printable(text));
}

static void scan_children(const struct scan *scan, const char *relative)
{
    AUTO_CLOSE int fd = file_open_beneath(scan->git, relative, O_RDONLY | O_DIRECTORY);
    const bool is_link = fd < 0 && errno == ELOOP;
    const bool too_deep = fd >= 0 && scan->depth >= DEPTH_LIMIT;
    AUTO_FREE char *opened = system_path_of(fd);
    if (is_link || too_deep)
        add_risk(scan->risks, "a link or a folder too deep to check at", relative);
    else if (fd >= 0)
        file_each(opened, scan_git_folder,
                  &(struct scan){scan->git, relative, scan->risks, scan->depth + 1});
}

static bool may_hold_git_folder(const struct scan *scan, const char *name)
{
    if (scan->depth == 1)
        return text_equal(name, "modules") || text_equal(name, "worktrees");
    return !text_equal(name, "objects") && !text_equal(name, "refs") && !text_equal(name, "logs");
}

static int scan_git_folder(void *context, const char *folder, const char *name)
{
    (void)folder;
    const struct scan *scan = context;
    AUTO_FREE char *relative = path_join(scan->relative, name);
    if (text_equal(name, "config") || text_equal(name, "config.worktree")) {
        AUTO_FREE char *text = read_beneath(scan->git, relative);
        json_auto_t *settings = git_program_settings(text);
        AUTO_CLOSE int fd = file_open_beneath(scan->git, relative, SYSTEM_PATH_ONLY);
        if (fd < 0)
            add_risk(scan->risks, "a link at", relative);
        json_array_extend(scan->risks, settings);
    } else if (text_equal(name, "commondir")) {
        AUTO_FREE char *target = read_beneath(scan->git, relative);
        if (scan->depth < 3 || !text_equal(target, "../.."))
            add_risk(scan->risks, "a commondir file that sends git to the config and hooks in",
                     target);
    } else if (text_ends(scan->relative, "/hooks")) {
        if (!text_ends(name, ".sample"))
            json_array_append_new(scan->risks, json_printable(relative + 2));
    } else if (may_hold_git_folder(scan, name)) {
        scan_children(scan, relative);
    }
    return json_array_size(scan->risks) > 100;
}

json_t *git_risks(const char *project)
{
    AUTO_FREE char *linked = linked_folder(project);
    AUTO_FREE char *own = path_join(project, ".git");
    json_t *risks = json_array();
    AUTO_CLOSE int fd = file_open_beneath(project, ".git", SYSTEM_PATH_ONLY);
    AUTO_FREE char *pointer = read_beneath(project, ".git");
    if (text_starts(pointer, "gitdir:"))
        add_risk(risks, "a .git file that leads to",
                 linked ? linked : "a folder that yard cannot check");
    if (fd >= 0)
        scan_children(&(struct scan){linked ? linked : own, "", risks, 0}, ".");
    return risks;
}
