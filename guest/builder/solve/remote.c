#include "guest/builder/solve/remote.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "guest/builder/client/session.h"

#define UPLOAD "http://buildkit-session"

static bool is_web(const char *url)
{
    return text_starts(url, "http://") || text_starts(url, "https://");
}

static bool is_archive(const char *path)
{
    static const struct {
        size_t offset;
        const char *text;
    } marks[] = {{0, "\x1F\x8B\x08"}, {0, "BZh"}, {0, "\3757zXZ"}, {257, "ustar"}};
    char head[512] = "";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (read(fd, head, sizeof(head)) < 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (memcmp(head + marks[i].offset, marks[i].text, strlen(marks[i].text)) == 0)
            return true;
    return false;
}

static int download(const struct job *job, const char *url, const char *lone_name,
                    const char *folder, struct error *error)
{
    AUTO_FREE char *file = workspace_path(job->workspace, job->workspace->folder);
    const int fetched =
        text_starts(url, UPLOAD "/")
            ? session_download(job->session, url + strlen(UPLOAD), file, error)
            : job_run(job,
                      PROGRAM_ARGUMENTS("curl", "--disable", "--fail", "--silent", "--show-error",
                                        "--location", "--globoff", "--output", file, url),
                      error);
    if (fetched < 0)
        return -1;
    if (is_archive(file))
        return job_run(job, PROGRAM_ARGUMENTS("tar", "-xpf", file, "-C", folder), error);
    AUTO_FREE char *lone = path_join(folder, path_name(lone_name));
    return rename(file, lone) < 0 ? error_errno(error, "cannot create %s", lone) : 0;
}

static int check_out(const struct job *job, const char *address, const char *revision,
                     const char *folder, struct error *error)
{
    const char *const *const commands[] = {
        PROGRAM_ARGUMENTS("git", "-C", folder, "init", "--quiet"),
        PROGRAM_ARGUMENTS("git", "-C", folder, "remote", "add", "--", "origin", address),
        PROGRAM_ARGUMENTS("git", "-C", folder, "fetch", "--depth=1", "--", "origin", revision),
        PROGRAM_ARGUMENTS("git", "-C", folder, "checkout", "--quiet", "FETCH_HEAD"),
        PROGRAM_ARGUMENTS("git", "-C", folder, "submodule", "update", "--init", "--recursive"),
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (job_run(job, commands[i], error) < 0)
            return -1;
    return 0;
}

static char *find_part(const char *folder, const char *part, struct error *error)
{
    char *real = workspace_find_inside(folder, part);
    if (!real)
        error_fail(error, "the repository has no folder %s", part);
    return real;
}

char *remote_fetch(const struct job *job, const char *url, const char *lone_name, bool keep_git,
                   struct error *error)
{
    AUTO_FREE char *folder = workspace_path(job->workspace, job->workspace->folder);
    if (file_make_folders(folder, 0755, error) < 0)
        return NULL;
    /* ADDRESS#REVISION:FOLDER */
    AUTO_FREE char *copy = text_copy(url);
    char *part = copy;
    const char *address = strsep(&part, "#");
    const char *revision = strsep(&part, ":");
    if (is_web(url) && !text_ends(address, ".git") && !strstr(address, ".git?"))
        return download(job, url, lone_name, folder, error) < 0 ? NULL : text_copy(folder);
    if ((!is_web(url) && !text_starts(url, "git://")) || strchr(address, '?')) {
        error_fail(error,
                   "yard cannot fetch the context %s: it takes http, https and git addresses "
                   "without a query; clone it, and give the folder",
                   url);
        return NULL;
    }
    if (check_out(job, address, revision && *revision ? revision : "HEAD", folder, error) < 0)
        return NULL;
    AUTO_FREE char *history = path_join(folder, ".git");
    if (!keep_git && file_remove_tree(history, error) < 0)
        return NULL;
    return find_part(folder, part ? part : "", error);
}
