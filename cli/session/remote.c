/*
 * The command goes in first as a script, on standard input. So no variable shows in the host's
 * process list, and the guest's login shell never has to read the user's words.
 */
#include "cli/session/remote.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/session/variables.h"
#include "common/buffer.h"
#include "common/digest.h"
#include "common/escape.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/text.h"

static void add_word(struct buffer *script, const char *before, const char *word)
{
    AUTO_FREE char *quoted = escape_sh(word);
    buffer_printf(script, "%s%s", before, quoted);
}

static char *write_script(const json_t *reply, const struct invocation *invocation)
{
    struct buffer script = {0};
    json_auto_t *variables = variables_for_box(reply, invocation);
    AUTO_FREE char *folder = getcwd(NULL, 0);
    buffer_add_text(
        &script, "rm -f \"$0\"\nexport DOCKER_HOST=\"unix://$XDG_RUNTIME_DIR/podman/podman.sock\"");
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value) {
        AUTO_FREE char *start = text_format("\nexport %s=", name);
        add_word(&script, start, json_string_value(value));
    }
    add_word(&script, "\ncd ", folder ? folder : "/");
    buffer_printf(&script, " || exit %d\nexec%s", EXIT_OWN_FAILURE,
                  invocation->operand_count ? "" : " \"${SHELL:-sh}\" -l");
    for (size_t i = 0; i < invocation->operand_count; i++)
        add_word(&script, " ", invocation->operands[i]);
    return buffer_take(&script);
}

static int become_ssh(const json_t *ssh, bool terminal, const char *command, struct error *error)
{
    json_auto_t *words = json_deep_copy(ssh);
    json_array_insert_new(words, 1, json_string(terminal ? "-t" : "-T"));
    json_array_append_new(words, json_string(command));
    AUTO_FREE const char **arguments = json_to_arguments(words, 0);
    execvp(arguments[0], (char *const *)arguments);
    return error_errno(error, "cannot start %s", arguments[0]);
}

static int send_script(const json_t *ssh, const char *path, const char *script, struct error *error)
{
    AUTO_FREE char *command = text_format("sh -Cc 'umask 077 && cat >%s'", path);
    int ends[2];
    const pid_t child = system_pipe(ends) < 0 ? -1 : fork();
    if (child < 0)
        return error_errno(error, "cannot start ssh");
    if (child == 0) {
        dup2(ends[0], STDIN_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        become_ssh(ssh, false, command, error);
        output_error(error);
        _exit(1);
    }
    close(ends[0]);
    progress_begin("Connecting to the VM with ssh");
    signal(SIGPIPE, SIG_IGN);
    const int written = io_write(ends[1], script, strlen(script));
    signal(SIGPIPE, SIG_DFL);
    close(ends[1]);
    const int status = process_reap(child);
    progress_end();
    if (status == 0 && written == 0)
        return 0;
    error_fail(error, "ssh cannot connect to the VM");
    return error_hint(error, "run `yard up`, which checks the VM and repairs it");
}

int remote_enter(const json_t *reply, const struct invocation *invocation, struct error *error)
{
    const json_t *ssh = json_at(reply, "ssh");
    AUTO_FREE char *script = write_script(reply, invocation);
    AUTO_FREE char *path = text_format("/tmp/yard-box-%s", digest_random(16).text);
    AUTO_FREE char *command =
        text_format("exec %ssh %s", json_flag(invocation->options, "root") ? "sudo " : "", path);
    if (send_script(ssh, path, script, error) < 0)
        return -1;
    return become_ssh(ssh, isatty(STDIN_FILENO) && isatty(STDOUT_FILENO), command, error);
}
