#include "cli/git_remote/upload.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/git_remote/packet.h"
#include "cli/output.h"
#include "cli/secrets.h"
#include "cli/session/session.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/text.h"

/* With multi_ack, the last line before the pack differs from the others. There is no side band. */
#define CAPABILITIES " multi_ack ofs-delta no-progress"

static _Noreturn void relay(struct session *session, const char *folder)
{
    /* The session passes Ctrl-C on to the guest, which could ignore it. */
    system_end_with_parent();
    session_add_arguments(session, PROGRAM_ARGUMENTS("git", "upload-pack", "."));
    session_put_text(&session->opening, SESSION_FOLDER, folder);
    session->tame_errors = true;
    struct error error;
    if (session_run(session, &error) < 0)
        output_error(&error);
    _exit(0);
}

static int start_relay(struct upload *upload, struct session *session, const char *folder,
                       struct error *error)
{
    int ends[2];
    if (system_pipe(ends) < 0)
        return error_errno(error, "cannot make a pipe");
    AUTO_CLOSE int input = ends[0];
    AUTO_CLOSE int requests = ends[1];
    if (system_pipe(ends) < 0)
        return error_errno(error, "cannot make a pipe");
    AUTO_CLOSE int answers = ends[0];
    AUTO_CLOSE int output = ends[1];
    const pid_t child = fork();
    if (child < 0)
        return error_errno(error, "cannot start a process");
    if (child == 0) {
        close(requests);
        close(answers);
        session->input = input;
        session->output = output;
        relay(session, folder);
    }
    upload->relay = child;
    upload->requests = memory_take_fd(&requests);
    upload->answers = memory_take_fd(&answers);
    return 0;
}

int upload_open(struct upload *upload, const char *workspace, struct error *error)
{
    if (secrets_supply(SECRETS_MISSING, error) < 0)
        return -1;
    /* Git's variables are not those of the user's shell, so the VM keeps the ones that it has. */
    json_t *fields = json_pack("{ss sb}", "workspace", workspace, "keep_variables", true);
    struct session session;
    json_auto_t *reply = session_open(&session, "box", fields, error);
    if (!reply)
        return -1;
    AUTO_CLOSE int connection = session.fd;
    if (start_relay(upload, &session, json_text(reply, "project.path"), error) < 0)
        return -1;
    return refs_read(upload->answers, &upload->refs, error);
}

/* Each have can get an answer, and a last one follows. */
static int skip_acknowledgements(int fd, size_t haves, struct error *error)
{
    for (size_t i = 0; i <= haves; i++) {
        AUTO_FREE char *line = NULL;
        if (packet_read(fd, &line, error) < 0)
            return -1;
        if (!line || !(text_starts(line, "ACK ") || text_equal(line, "NAK")))
            break;
        if (!text_ends(line, " continue"))
            return 0;
    }
    return error_set(error, ERROR_PROTOCOL, "the VM does not answer in git's protocol");
}

/* All goes in one round. The answers to so few haves fit into the pipe meanwhile. */
int upload_request(const struct upload *upload, const struct text_list *wants,
                   const struct text_list *haves, struct error *error)
{
    AUTO_BUFFER struct buffer request = {0};
    for (size_t i = 0; i < wants->count; i++) {
        AUTO_FREE char *line = text_format("want %s%s", wants->items[i], i ? "" : CAPABILITIES);
        packet_put(&request, line);
    }
    buffer_add_text(&request, PACKET_FLUSH);
    for (size_t i = 0; i < haves->count; i++) {
        AUTO_FREE char *line = text_format("have %s", haves->items[i]);
        packet_put(&request, line);
    }
    packet_put(&request, "done");
    if (io_write(upload->requests, request.data, request.length) < 0)
        return error_errno(error, "git in the VM ended early");
    return skip_acknowledgements(upload->answers, haves->count, error);
}

void upload_close(struct upload *upload)
{
    if (upload->relay) {
        /* It has nothing to save, and a guest must not be able to keep it waiting. */
        kill(upload->relay, SIGKILL);
        process_reap(upload->relay);
        close(upload->requests);
        close(upload->answers);
    }
    refs_free(&upload->refs);
    *upload = (struct upload){0};
}
