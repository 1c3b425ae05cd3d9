/*
 * git-remote-yard, which git starts for a URL yard::WORKSPACE. See gitremote-helpers(7).
 *
 * The workspace's repository is the guest's to write, so only the guest's own git reads it. This
 * helper does not offer `connect`, which would let the user's git talk to the guest: their settings
 * would then decide whether objects are checked, and the guest's side band would reach the
 * terminal. It asks for the pack itself, and shows git only a list of refs that it has filtered.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/git_remote/repository.h"
#include "cli/git_remote/upload.h"
#include "cli/output.h"
#include "cli/progress/progress.h"
#include "common/text.h"

struct helper {
    const char *workspace;
    FILE *commands, *replies; /* git's */
    struct repository repository;
    struct upload upload;
    struct text_list wants;
    bool tells_format; /* git has asked which hash names the objects */
};

/* A secret's command must neither read git's commands nor answer them. */
static int take_streams(struct helper *helper, struct error *error)
{
    helper->commands = fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "r");
    helper->replies = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (!helper->commands || !helper->replies || nothing < 0)
        return error_errno(error, "cannot talk to git");
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    return 0;
}

static int ensure_upload(struct helper *helper, struct error *error)
{
    return helper->upload.relay ? 0 : upload_open(&helper->upload, helper->workspace, error);
}

static int list(struct helper *helper, struct error *error)
{
    if (ensure_upload(helper, error) < 0)
        return -1;
    const struct refs *refs = &helper->upload.refs;
    if (helper->tells_format && refs->ids.count > 0)
        fprintf(helper->replies, ":object-format %s\n", refs_use_sha256(refs) ? "sha256" : "sha1");
    for (size_t i = 0; i < refs->lines.count; i++)
        fprintf(helper->replies, "%s\n", refs->lines.items[i]);
    fputs("\n", helper->replies);
    return 0;
}

static int receive_pack(const struct helper *helper, struct error *error)
{
    const struct upload *upload = &helper->upload;
    AUTO_TEXT_LIST struct text_list haves = {0};
    if (repository_list_commits(&helper->repository, &upload->refs.ids, &haves, error) < 0)
        return -1;
    if (upload_request(upload, &helper->wants, &haves, error) < 0)
        return -1;
    FILE *pack = fdopen(dup(upload->answers), "r");
    if (!pack)
        return error_errno(error, "cannot read from the VM");
    const int result = repository_take_pack(&helper->repository, pack, error);
    fclose(pack);
    return result < 0 ? error_wrap(error, "its objects were refused") : 0;
}

static int fetch(struct helper *helper, struct error *error)
{
    if (ensure_upload(helper, error) < 0)
        return -1;
    progress_begin("Fetching the workspace's commits");
    const int result = receive_pack(helper, error);
    progress_end();
    upload_close(&helper->upload);
    text_list_free(&helper->wants);
    if (result == 0)
        fputs("\n", helper->replies);
    return result;
}

static int set_option(struct helper *helper, const char *option, struct error *error)
{
    /* Git would take "unsupported" for these in silence, and fetch everything. */
    if (text_starts(option, "depth ") || text_starts(option, "deepen-since ") ||
        text_starts(option, "deepen-not "))
        return error_fail(error, "a fetch from a workspace cannot be shallow");
    const bool is_format = text_starts(option, "object-format");
    helper->tells_format |= is_format;
    fputs(is_format ? "ok\n" : "unsupported\n", helper->replies);
    return 0;
}

static int obey(struct helper *helper, const char *command, struct error *error)
{
    if (text_equal(command, "capabilities")) {
        /* With `push`, git says that it means to, and the user can be told why not. */
        fputs("fetch\npush\noption\nobject-format\n\n", helper->replies);
        return 0;
    }
    if (text_starts(command, "option "))
        return set_option(helper, command + strlen("option "), error);
    if (text_equal(command, "list"))
        return list(helper, error);
    if (text_starts(command, "fetch ")) {
        const char *id = command + strlen("fetch ");
        text_list_add_format(&helper->wants, "%.*s", (int)strcspn(id, " "), id);
        return 0;
    }
    if (!*command)
        return helper->wants.count > 0 ? fetch(helper, error) : 0;
    if (text_equal(command, "list for-push") || text_starts(command, "push ")) {
        error_fail(error, "you can fetch from it, but not push to it");
        return error_hint(error, "`yard workspace new NAME` makes one with your present commits");
    }
    return error_set(error, ERROR_PROTOCOL, "git sent the unknown command \"%s\"", command);
}

static int serve(struct helper *helper, struct error *error)
{
    if (!text_is_plain(helper->workspace, "-_."))
        return error_set(error, ERROR_USAGE, "that is no workspace's name; write yard::NAME");
    if (take_streams(helper, error) < 0)
        return -1;
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, helper->commands) > 0) {
        if (obey(helper, text_trim(line), error) < 0)
            return -1;
        if (fflush(helper->replies) != 0)
            return error_errno(error, "cannot talk to git");
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("git-remote-yard is for git to run. Use: git fetch yard::WORKSPACE\n", stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    struct helper helper = {.workspace = argv[2]};
    repository_open(&helper.repository);
    struct error error;
    const int result = serve(&helper, &error);
    upload_close(&helper.upload);
    text_list_free(&helper.wants);
    repository_free(&helper.repository);
    if (result == 0)
        return 0;
    error_prefix(&error, "workspace \"%s\"", helper.workspace);
    output_error(&error);
    return 1;
}
