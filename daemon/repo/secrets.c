#include "daemon/repo/secrets.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/git/references.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/text.h"
#include "model/path_pattern.h"
#include "store/home.h"

enum {
    SEARCH_DEPTH = 3,
    SECRET_LIMIT = 20,
    HISTORY_MS = 20000,
};

struct search {
    const char *project, *relative;
    const struct text_list *hidden;
    unsigned depth;
    struct text_list *found;
};

/* A pattern with a star in front is proposed as it stands, and any other as the file's name. */
static const char *const secret_names[] = {
    ".env",  ".env.*",    "id_rsa", "id_ecdsa", "id_ed25519",       "*.key",           "*.p12",
    "*.pfx", "*.tfstate", ".netrc", ".pypirc",  ".git-credentials", "credentials.json"};

static const char *secret_kind(const char *name)
{
    if (text_ends(name, ".example") || text_ends(name, ".sample") || text_ends(name, ".template"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(secret_names); i++)
        if (fnmatch(secret_names[i], name, 0) == 0)
            return secret_names[i];
    return NULL;
}

/* Files of these kinds are often harmless, and programs need those. */
static bool holds_secret(const char *project, const char *relative)
{
    static const struct {
        const char *name, *content;
    } signs[] = {{"*.pem", "*PRIVATE KEY-----*"}, {".npmrc", "*_authToken=[!$\n]*"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (fnmatch(signs[i].name, path_name(relative), 0) != 0)
            continue;
        char start[16384] = "";
        AUTO_CLOSE int fd = file_open_beneath(project, relative, O_RDONLY);
        return read(fd, start, sizeof(start) - 1) > 0 && fnmatch(signs[i].content, start, 0) == 0;
    }
    return false;
}

static bool is_searched(const char *folder)
{
    return !text_equal(folder, ".git") && !text_equal(folder, "node_modules") &&
           !text_equal(folder, ".venv");
}

static int search_entry(void *context, const char *folder, const char *name)
{
    (void)folder;
    const struct search *search = context;
    AUTO_FREE char *relative =
        search->depth > 1 ? path_join(search->relative, name) : text_copy(name);
    AUTO_CLOSE int fd = file_open_beneath(search->project, relative, O_RDONLY | O_DIRECTORY);
    AUTO_FREE char *opened = system_path_of(fd);
    if (path_patterns_match(search->hidden, relative, fd >= 0))
        return 0;
    if (fd < 0 && (secret_kind(name) || holds_secret(search->project, relative)))
        text_list_add(search->found, relative);
    else if (fd >= 0 && search->depth < SEARCH_DEPTH && is_searched(name))
        file_each(opened, search_entry,
                  &(struct search){search->project, relative, search->hidden, search->depth + 1,
                                   search->found});
    return search->found->count >= SECRET_LIMIT;
}

void secrets_find(const char *project, const struct text_list *hidden, struct text_list *paths)
{
    file_each(project, search_entry, &(struct search){project, "", hidden, 1, paths});
}

char *secrets_pattern_for(const char *path)
{
    const char *name = path_name(path);
    const char *kind = secret_kind(name);
    if (kind && *kind == '*')
        return text_copy(kind);
    /* The name may be a stranger's, so what is not plain in it becomes a wildcard. */
    struct buffer pattern = {0};
    for (const char *at = name; *at; at++) {
        const char letter[] = {*at, '\0'};
        if (text_is_plain(letter, "._-+@"))
            buffer_add_text(&pattern, letter);
        else if (!text_ends(buffer_text(&pattern), "*"))
            buffer_add_text(&pattern, "*");
    }
    return buffer_take(&pattern);
}

/* Only the two settings that say how the repository is stored, and only with a plain value. */
static int write_format(const char *stand_in, const char *real, struct error *error)
{
    static const char *const names[] = {"objectformat", "refstorage"};
    AUTO_FREE char *real_config = path_join(real, "config");
    AUTO_GIT_SETTINGS struct git_settings settings = {0};
    git_read_config(real_config, &settings);
    AUTO_BUFFER struct buffer config = {0};
    buffer_add_text(&config, "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\n");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *key = text_format("extensions.%s", names[i]);
        const char *value = git_settings_find(&settings, key);
        if (value && text_is_plain(value, ""))
            buffer_printf(&config, "%s = %s\n", names[i], value);
    }
    AUTO_FREE char *path = path_join(stand_in, "config");
    return file_write(path, buffer_text(&config), 0600, error);
}

/* A VM may have written the repository's config, so git gets a folder with only its data. */
static int make_stand_in(const char *stand_in, const char *real, struct error *error)
{
    static const char *const data[] = {"objects", "refs", "packed-refs", "reftable", "shallow"};
    if (file_make_folders(stand_in, 0700, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(data); i++) {
        AUTO_FREE char *link = path_join(stand_in, data[i]);
        AUTO_FREE char *target = path_join(real, data[i]);
        if (file_exists(target) && symlink(target, link) < 0)
            return error_errno(error, "cannot create %s", link);
    }
    AUTO_FREE char *real_head = path_join(real, "HEAD");
    AUTO_FREE char *head = path_join(stand_in, "HEAD");
    AUTO_FREE char *current = file_text(real_head);
    if (file_write(head, current, 0600, error) < 0)
        return -1;
    return write_format(stand_in, real, error);
}

static int ask_git(const char *stand_in, const struct text_list *paths, struct buffer *names,
                   const struct task *task, struct error *error)
{
    static const char *const start[] = {
        "git", "--literal-pathspecs", "log",         "--all",        "--full-history",
        "-z",  "--format=",           "--name-only", "--no-renames", "--diff-filter=A",
        "--"};
    AUTO_TEXT_LIST struct text_list arguments = {0};
    AUTO_TEXT_LIST struct text_list variables = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        text_list_add(&arguments, start[i]);
    text_list_add_all(&arguments, paths);
    text_list_add_format(&variables, "GIT_DIR=%s", stand_in);
    text_list_add(&variables, "GIT_CONFIG_NOSYSTEM=1");
    const struct program git = {.arguments = (const char *const *)arguments.items,
                                .environment = variables.items,
                                .answer = names,
                                .timeout_ms = HISTORY_MS};
    return program_run(&git, task, error);
}

int secrets_in_history(const char *project, const struct text_list *paths, struct text_list *found,
                       const struct task *task, struct error *error)
{
    AUTO_FREE char *real = git_common_folder(project);
    AUTO_FREE char *objects = path_join(real, "objects");
    if (!paths->count || !file_exists(objects))
        return 0;
    AUTO_FREE char *stand_in =
        text_format("%s/run/git-%s", home_places()->state, digest_random(8).text);
    AUTO_BUFFER struct buffer names = {0};
    int result = make_stand_in(stand_in, real, error);
    if (result == 0)
        result = ask_git(stand_in, paths, &names, task, error);
    struct error ignored;
    file_remove_tree(stand_in, &ignored);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1)
        if (text_list_has(paths, names.data + at))
            text_list_add_once(found, names.data + at);
    return result;
}
