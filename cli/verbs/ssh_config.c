#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/session/session.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/escape.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/protocol/channel.h"
#include "common/text.h"

static int connect_to(const char *id, struct error *error)
{
    struct session session;
    json_auto_t *reply = session_open(
        &session, "ssh", json_pack("{so sb}", "id", json_printable(id), "connect", true), error);
    if (!reply)
        return -1;
    session_add_arguments(&session,
                          PROGRAM_ARGUMENTS("/usr/sbin/sshd", "-i", "-f", "/etc/yard/sshd_config"));
    session.flags = SESSION_AS_ROOT;
    session.tame_errors = true;
    return session_run(&session, error);
}

/*
 * ssh expands % in all three of the settings that hold paths. A quoted one takes backslashes too.
 */
static void print_setting(const char *name, const char *value, bool quoted)
{
    printf("    %s %s", name, quoted ? "\"" : "");
    for (; *value; value++) {
        if (*value == '%')
            putchar('%');
        else if (quoted && strchr("\"\\", *value))
            putchar('\\');
        putchar(*value);
    }
    puts(quoted ? "\"" : "");
}

/* An editor does not run in the user's shell, so the command carries what finds this yardd. */
static char *proxy_command(const char *id)
{
    static const char *const names[] = {"YARD_HOME",       "YARD_CACHE",     "XDG_STATE_HOME",
                                        "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "YARD_ACCEL",
                                        "YARD_CPUS",       "YARD_MEMORY"};
    struct buffer command = {0};
    buffer_add_text(&command, "env");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        const bool may_be_relative =
            text_equal(names[i], "YARD_HOME") || text_equal(names[i], "YARD_CACHE");
        AUTO_FREE char *real = value && may_be_relative ? realpath(value, NULL) : NULL;
        AUTO_FREE char *quoted = value ? escape_sh(real ? real : value) : NULL;
        if (quoted)
            buffer_printf(&command, " %s=%s", names[i], quoted);
    }
    AUTO_FREE char *self = places_program("yard");
    AUTO_FREE char *quoted = escape_sh(self);
    buffer_printf(&command, " %s ssh-config --connect %s", quoted, id);
    return buffer_take(&command);
}

static int run_ssh_config(const struct invocation *invocation, struct error *error)
{
    if (invocation_value(invocation, "connect"))
        return connect_to(invocation_value(invocation, "connect"), error);
    json_auto_t *reply = yardd_call("ssh", NULL, error);
    if (!reply)
        return -1;
    const char *id = json_text(reply, "project.id");
    const char *workspace = json_text(reply, "project.workspace");
    AUTO_FREE char *name =
        text_format("%s%s%s", json_text(reply, "project.name"), *workspace ? "-" : "", workspace);
    AUTO_FREE char *command = proxy_command(id);
    if (strpbrk(command, "\r\n") || strpbrk(json_text(reply, "identity"), "\r\n"))
        return error_fail(
            error,
            "one of yard's folders has a line break in its path, which an SSH config cannot hold");
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '-';
    printf("Host yard-%s yard-%s\n    User " GUEST_USER "\n    HostKeyAlias yard-%s\n", name, id,
           id);
    print_setting("ProxyCommand", command, false);
    print_setting("IdentityFile", json_text(reply, "identity"), true);
    print_setting("UserKnownHostsFile", json_text(reply, "known_hosts"), true);
    printf("    IdentitiesOnly yes\n    StrictHostKeyChecking yes\n    UpdateHostKeys no\n    "
           "PreferredAuthentications publickey\n"
           "    ForwardAgent %s\n    ForwardX11 no\n",
           json_flag(reply, "forward_agent") ? "yes" : "no");
    return 0;
}

static const struct verb_option ssh_config_options[] = {
    {"connect", 0, "ID", "Carry the connection itself; the entry uses this"},
    {0},
};

const struct verb verb_ssh_config = {
    .name = "ssh-config",
    .function = run_ssh_config,
    .summary = "Print an SSH host entry for the VM, for editors, scp and rsync",
    .description = "Add it to your SSH config, then connect to the name after \"Host\":\n"
                   "  yard ssh-config >> ~/.ssh/config",
    .options = ssh_config_options,
};
