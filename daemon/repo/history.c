#include "daemon/repo/history.h"

#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/git/references.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "store/home.h"

enum {
    HISTORY_MS = 20000
};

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

int history_find_paths(const char *project, const struct text_list *paths, struct text_list *found,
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
