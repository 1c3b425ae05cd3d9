#include "common/git/references.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"

enum {
    INCLUDE_DEPTH_LIMIT = 10, /* git's own */
    LINK_LIMIT = 40,          /* the kernel's */
    SUBMODULE_DEPTH_LIMIT = 8,
};

static bool has_type(const char *path, mode_t type)
{
    struct stat facts;
    return stat(path, &facts) == 0 && (facts.st_mode & S_IFMT) == type;
}

void git_read_config(const char *path, struct git_settings *settings)
{
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    if (has_type(path, S_IFREG))
        file_read(path, 4 * MIB, &text, &ignored);
    git_settings_parse(buffer_text(&text), text.length, settings);
}

/* Adds each link on the way, and the place that the path leads to, which need not exist. */
static void add_resolved(struct text_list *paths, const char *path, unsigned links_taken)
{
    AUTO_FREE char *names = text_copy(path);
    AUTO_FREE char *reached = text_copy("/");
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        AUTO_FREE char *folder = reached;
        reached = path_absolute(folder, name);
        char target[PATH_MAX] = "";
        if (links_taken == LINK_LIMIT || readlink(reached, target, sizeof(target) - 1) < 0)
            continue;
        text_list_add_once(paths, reached);
        AUTO_FREE char *onward =
            text_format("%s/%s/%s", *target == '/' ? "" : folder, target, rest ? rest : "");
        add_resolved(paths, onward, links_taken + 1);
        return;
    }
    text_list_add_once(paths, reached);
}

static int add_hook(void *paths, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat facts;
    if (lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode))
        add_resolved(paths, path, 0);
    return 0;
}

static void add_hook_folder(struct text_list *paths, const char *folder)
{
    add_resolved(paths, folder, 0);
    file_each(folder, add_hook, paths);
    /* husky's hooks are in "_", and run the scripts beside that folder. */
    AUTO_FREE char *plain = path_absolute("/", folder);
    AUTO_FREE char *parent = path_parent(plain);
    if (text_equal(path_name(plain), "_"))
        add_resolved(paths, parent, 0);
}

static void add_script(struct text_list *paths, const char *path)
{
    if (!has_type(path, S_IFDIR))
        add_resolved(paths, path, 0);
}

static char *expand_home(const char *path, const char *home)
{
    return text_starts(path, "~/") ? path_join(home, path + 2) : text_copy(path);
}

/* Any word of a command may be a script, as in "python tools/filter.py". */
static void add_command(struct git_references *references, const char *command, const char *home)
{
    AUTO_FREE char *words = text_copy(command);
    for (char *rest = words, *word; (word = strsep(&rest, " \t\n\"'!;&|()<>="));) {
        AUTO_FREE char *path = expand_home(word, home);
        if (*path == '/')
            add_script(&references->absolute, path);
        else if (strpbrk(path, "/."))
            text_list_add_once(&references->scripts, path);
    }
}

static void add_config(struct git_references *references, const char *path, const char *home,
                       unsigned depth);

static void add_setting(struct git_references *references, const struct git_setting *setting,
                        const char *folder, const char *home, unsigned depth)
{
    const char *key = setting->key;
    AUTO_FREE char *path = expand_home(setting->value, home);
    if (text_equal(key, "include.path") || fnmatch("includeif.*.path", key, 0) == 0) {
        AUTO_FREE char *included = *path == '/' ? text_copy(path) : path_join(folder, path);
        add_resolved(&references->absolute, included, 0);
        add_config(references, included, home, depth + 1);
    } else if (text_equal(key, "core.hookspath") && *path != '/') {
        text_list_add_once(&references->hook_folders, path);
    } else if (text_equal(key, "core.hookspath") || text_equal(key, "init.templatedir")) {
        add_hook_folder(&references->absolute, path);
    } else if (git_key_names_program(key)) {
        add_command(references, setting->value, home);
    }
}

static void add_config(struct git_references *references, const char *path, const char *home,
                       unsigned depth)
{
    AUTO_GIT_SETTINGS struct git_settings settings = {0};
    if (depth <= INCLUDE_DEPTH_LIMIT)
        git_read_config(path, &settings);
    AUTO_FREE char *folder = path_parent(path);
    for (size_t i = 0; i < settings.count; i++)
        if (*settings.items[i].value)
            add_setting(references, &settings.items[i], folder, home, depth);
}

void git_references_add_config(struct git_references *references, const char *path,
                               const char *home)
{
    add_resolved(&references->absolute, path, 0);
    add_config(references, path, home, 0);
}

/* Where a file of one line leads, or `otherwise`. */
static char *follow_pointer(const char *folder, const char *name, const char *prefix,
                            const char *otherwise)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *line = has_type(path, S_IFREG) ? file_text(path) : NULL;
    if (!line || !*line || !text_starts(line, prefix))
        return text_copy(otherwise);
    return path_absolute(folder, line + strlen(prefix));
}

static char *own_folder(const char *checkout)
{
    AUTO_FREE char *usual = path_join(checkout, ".git");
    AUTO_FREE char *head = path_join(checkout, "HEAD");
    const bool is_bare = !file_exists(usual) && file_exists(head);
    return follow_pointer(checkout, ".git", "gitdir: ", is_bare ? checkout : usual);
}

char *git_common_folder(const char *checkout)
{
    AUTO_FREE char *own = own_folder(checkout);
    return follow_pointer(own, "commondir", "", own);
}

static void anchor(struct git_references *references, const char *folder)
{
    for (size_t i = 0; i < references->hook_folders.count; i++) {
        AUTO_FREE char *path = path_join(folder, references->hook_folders.items[i]);
        add_hook_folder(&references->absolute, path);
    }
    for (size_t i = 0; i < references->scripts.count; i++) {
        AUTO_FREE char *path = path_join(folder, references->scripts.items[i]);
        add_script(&references->absolute, path);
    }
}

static void add_if_link(struct text_list *paths, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    add_hook(paths, folder, path_name(path));
}

void git_references_add_checkout(struct git_references *references, const char *checkout,
                                 const char *home)
{
    AUTO_FREE char *own = own_folder(checkout);
    AUTO_FREE char *common = git_common_folder(checkout);
    AUTO_FREE char *config = path_join(common, "config");
    AUTO_FREE char *own_config = path_join(own, "config.worktree");
    AUTO_FREE char *hooks = path_join(common, "hooks");
    add_config(references, config, home, 0);
    add_config(references, own_config, home, 0);
    add_if_link(&references->absolute, config);
    add_if_link(&references->absolute, hooks);
    file_each(hooks, add_hook, &references->absolute);
    anchor(references, checkout);
    /* Git works in there when it takes a push, or if the repository is called bare. */
    anchor(references, own);
}

void git_references_add_path(struct git_references *references, const char *path)
{
    add_resolved(&references->absolute, path, 0);
}

void git_references_add_anchored(struct git_references *references,
                                 const struct git_references *users, const char *checkout,
                                 const char *home)
{
    AUTO_GIT_REFERENCES struct git_references own = {0};
    git_references_copy(&own, users);
    git_references_add_checkout(&own, checkout, home);
    for (size_t i = 0; i < own.absolute.count; i++)
        text_list_add_once(&references->absolute, own.absolute.items[i]);
}

struct submodule_search {
    struct git_references *references;
    const struct git_references *users;
    const char *home;
    unsigned depth;
};

/* A submodule's name may have slashes, and it may have submodules of its own. */
static int add_submodule(void *context, const char *folder, const char *name)
{
    struct submodule_search deeper = *(const struct submodule_search *)context;
    AUTO_FREE char *own = path_join(folder, name);
    AUTO_FREE char *config = path_join(own, "config");
    AUTO_GIT_SETTINGS struct git_settings settings = {0};
    git_read_config(config, &settings);
    const char *worktree = git_settings_find(&settings, "core.worktree");
    AUTO_FREE char *checkout = worktree ? path_absolute(own, worktree) : NULL;
    if (checkout)
        git_references_add_anchored(deeper.references, deeper.users, checkout, deeper.home);
    AUTO_FREE char *below = path_join(own, settings.count ? "modules" : "");
    return ++deeper.depth < SUBMODULE_DEPTH_LIMIT ? file_each(below, add_submodule, &deeper) : 0;
}

void git_references_add_submodules(struct git_references *references,
                                   const struct git_references *users, const char *checkout,
                                   const char *home)
{
    AUTO_FREE char *own = own_folder(checkout);
    AUTO_FREE char *modules = path_join(own, "modules");
    file_each(modules, add_submodule, &(struct submodule_search){references, users, home, 0});
}

void git_references_copy(struct git_references *to, const struct git_references *from)
{
    *to = (struct git_references){0};
    text_list_add_all(&to->absolute, &from->absolute);
    text_list_add_all(&to->hook_folders, &from->hook_folders);
    text_list_add_all(&to->scripts, &from->scripts);
}

void git_references_free(struct git_references *references)
{
    text_list_free(&references->absolute);
    text_list_free(&references->hook_folders);
    text_list_free(&references->scripts);
}
