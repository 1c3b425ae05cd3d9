#include "guest/builder/solve/secrets.h"

#include <fcntl.h>

#include "common/json.h"
#include "common/os/io.h"
#include "guest/builder/client/session.h"
#include "guest/builder/client/ssh_forward.h"

static void write_script(struct buffer *script, const char *variable, const char *value)
{
    buffer_printf(script, "export %s='", variable);
    for (; *value; value++) {
        if (*value == '\'')
            buffer_add_text(script, "'\\''");
        else
            buffer_add(script, value, 1);
    }
    buffer_add_text(script, "'\n");
}

static int offer_secret(const struct job *job, const char *name, const json_t *wanted,
                        struct text_list *command, struct error *error)
{
    const char *id = json_text(wanted, "id");
    const char *variable = json_text(wanted, "variable");
    AUTO_BUFFER struct buffer secret = {0};
    const int found = session_read_secret(job->session, id, &secret, error);
    if (found < 0)
        return -1;
    /* podman knows whether a step that requires it is run at all. */
    if (!found && (!*variable || json_flag(wanted, "required")))
        return 0;
    AUTO_BUFFER struct buffer script = {0};
    if (*variable)
        write_script(&script, variable, buffer_text(&secret));
    const struct buffer *content = *variable ? &script : &secret;
    AUTO_FREE char *path = workspace_path(job->workspace, job->workspace->private);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || io_write(fd, content->data, content->length) < 0)
        return error_errno(error, "cannot keep the secret %s", id);
    text_list_add_format(command, "--secret=id=%s,type=file,src=%s", name, path);
    return 0;
}

int secrets_offer(const struct job *job, const struct translation *translation, int stop,
                  struct text_list *command, struct error *error)
{
    const char *name;
    json_t *wanted;
    json_object_foreach (translation->secrets, name, wanted)
        if (offer_secret(job, name, wanted, command, error) < 0)
            return -1;
    for (size_t i = 0; i < translation->ssh_agents.count; i++) {
        const char *id = translation->ssh_agents.items[i];
        if (!ssh_forward_is_offered(job->session, id))
            continue;
        AUTO_FREE char *path = workspace_path(job->workspace, job->workspace->private);
        if (ssh_forward_start(job->session, id, path, stop, error) < 0)
            return -1;
        text_list_add_format(command, "--ssh=%s=%s", id, path);
    }
    return 0;
}
