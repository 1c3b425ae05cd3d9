#include "guest/system/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/authority/authority.h"

int files_make_passable(const char *folder, struct error *error)
{
    if (text_equal(folder, "/"))
        return 0;
    AUTO_FREE char *parent = path_parent(folder);
    if (files_make_passable(parent, error) < 0)
        return -1;
    if (file_make_folders(folder, 0755, error) < 0)
        return -1;
    /* Such as /root, when the host's user is root. */
    struct stat facts;
    if (stat(folder, &facts) == 0 && facts.st_uid == 0 && !(facts.st_mode & S_IXOTH))
        chmod(folder, facts.st_mode | S_IXOTH);
    return 0;
}

/* The call "authority" may be rewriting the same file, and takes the same lock. */
static int append(const char *path, const char *addition, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || io_write(fd, addition, strlen(addition)) < 0)
        return error_errno(error, "cannot add to %s", path);
    return 0;
}

/* sshd gives its sessions none of its own variables, and obeys only one SetEnv line. */
static char *text_of(const json_t *file)
{
    char *text = text_copy(json_text(file, "text"));
    if (!json_flag(file, "with_variables"))
        return text;
    AUTO_TEXT_LIST struct text_list variables = {0};
    authority_add_variables("/", &variables);
    struct buffer line = {0};
    buffer_add_text(&line, text_trim(text));
    free(text);
    for (size_t i = 0; i < variables.count; i++)
        buffer_printf(&line, " %s", variables.items[i]);
    buffer_add_text(&line, "\n");
    return buffer_take(&line);
}

static int write_one(const json_t *file, struct error *error)
{
    const char *path = json_text(file, "path"), *addition = json_text(file, "append");
    AUTO_FREE char *folder = path_parent(path);
    if (json_at(file, "needs") && !file_exists(json_text(file, "needs")))
        return 0;
    if (*addition)
        return append(path, addition, error);
    unlink(path);
    if (!json_at(file, "text") && !json_at(file, "link"))
        return 0;
    if (files_make_passable(folder, error) < 0)
        return -1;
    const mode_t mode = json_flag(file, "private") ? 0600 : 0644;
    if (json_at(file, "text")) {
        AUTO_FREE char *text = text_of(file);
        return file_write(path, text, mode, error);
    }
    if (symlink(json_text(file, "link"), path) < 0)
        return error_errno(error, "cannot create %s", path);
    return 0;
}

int files_write(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    const json_t *files = json_at(request, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        if (write_one(json_array_get(files, i), error) < 0)
            return -1;
    return 0;
}

int files_exist(const json_t *request, json_t *result, struct error *error)
{
    (void)error;
    const json_t *paths = json_at(request, "paths");
    json_t *missing = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (!file_exists(json_text_item(paths, i)))
            json_array_append(missing, json_array_get(paths, i));
    json_object_set_new(result, "missing", missing);
    return 0;
}
