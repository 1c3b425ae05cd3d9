#include "cli/verify/checks.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/session/session.h"
#include "cli/yardd.h"
#include "common/escape.h"
#include "common/net/address.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/protocol/channel.h"
#include "common/text.h"

enum {
    CONTROL_MS = 10000,
    STRAGGLER_MS = 300
};

/* What the guest's probe script prints, or why it could not be asked. Caller frees. */
static char *observe(uint32_t flags, const char *const *arguments)
{
    static const char script[] = GUEST_SCRIPTS "/probe";
    struct session session;
    struct error error;
    AUTO_BUFFER struct buffer output = {0};
    json_t *fields = json_pack("{sb}", "keep_variables", true);
    json_auto_t *reply = session_open_quietly(&session, "box", fields, &error);
    if (!reply)
        return text_copy(error.message);
    session_add_arguments(&session, PROGRAM_ARGUMENTS(script));
    session_add_arguments(&session, arguments);
    session.flags = flags;
    session.input = -1;
    session.captured = &output;
    session.tame_errors = true;
    return session_run(&session, &error) < 0 ? text_copy(error.message)
                                             : text_trim(buffer_take(&output));
}

static bool sees(uint32_t flags, const char *probe, const char *argument, const char *expected)
{
    AUTO_FREE char *seen = observe(flags, PROGRAM_ARGUMENTS(probe, argument));
    return text_equal(seen, expected);
}

/* `problem` is NULL for a pass. */
static void conclude(json_t *results, const char *name, const char *problem)
{
    json_array_append_new(results,
                          json_pack("{so sb so}", "name", json_printable(name), "passed", !problem,
                                    "detail", json_printable(problem ? problem : "")));
}

static const char *check_kernel(void)
{
    AUTO_FREE char *own = system_boot_id();
    AUTO_FREE char *seen = observe(0, PROGRAM_ARGUMENTS("kernel"));
    if (strlen(seen) != strlen(own))
        return "the VM did not give its kernel's boot id";
    return text_equal(seen, own) ? "the VM has this host's boot id, so both run the same kernel"
                                 : NULL;
}

static bool has_only_declared_shares(const json_t *posture)
{
    AUTO_FREE char *expected =
        text_format(GUEST_SHARE_TAG " %zu", json_array_size(json_at(posture, "shares")));
    /* A VM that yard 0.1 started also lists the submounts of a share, which have no source. */
    AUTO_FREE char *with_submounts = text_format("none\n%s", expected);
    AUTO_FREE char *seen = observe(SESSION_AS_ROOT, PROGRAM_ARGUMENTS("shares"));
    return text_equal(seen, expected) || text_equal(seen, with_submounts);
}

static const char *check_shares(const json_t *posture)
{
    if (!has_only_declared_shares(posture))
        return "the host folders that the VM has are not those that `yard status` lists";
    if (!sees(SESSION_AS_ROOT, "exists", json_text(posture, "project.path"), "present"))
        return "this could not be tested: the VM does not see even the project's folder";
    return sees(SESSION_AS_ROOT, "exists", json_text(posture, "private_file"), "absent")
               ? NULL
               : "the VM can see a file in yard's own state folder";
}

static void check_readonly(json_t *results, const json_t *posture)
{
    const char *writable = "/tmp";
    json_auto_t *paths = json_array();
    size_t index;
    json_t *share;
    json_array_foreach (json_at(posture, "shares"), index, share) {
        const json_t *readonly = json_at(share, "readonly");
        if (json_flag(share, "writable"))
            writable = json_text(share, "path");
        else
            json_array_append(paths, json_at(share, "path"));
        for (size_t i = 0; i < json_array_size(readonly); i++)
            json_array_append_new(paths, json_sprintf("%s/%s", json_text(share, "path"),
                                                      json_text_item(readonly, i)));
    }
    const bool control = sees(SESSION_AS_ROOT, "write", writable, "written");
    for (size_t i = 0; i < json_array_size(paths); i++) {
        AUTO_FREE char *name = text_format("read-only to guest root: %s", json_text_item(paths, i));
        const bool refused = sees(SESSION_AS_ROOT, "write", json_text_item(paths, i), "refused");
        const char *problem = NULL;
        if (!refused)
            problem = "it can be written; `yard restart` protects it again";
        else if (!control)
            problem = "this could not be tested: the VM cannot write even where it should";
        conclude(results, name, problem);
    }
}

static int is_visible_key(void *context, const char *folder, const char *name)
{
    (void)context;
    AUTO_FREE char *path = path_join(folder, name);
    return !sees(SESSION_AS_ROOT, "exists", path, "absent");
}

static const char *check_keys(const json_t *posture)
{
    static const char *const stores[] = {".ssh", ".gnupg", ".aws", ".kube"};
    AUTO_FREE char *home = places_home(NULL);
    if (!sees(SESSION_AS_ROOT, "exists", GUEST_ENGINE_SOCKET, "present"))
        return "this could not be tested: the test does not find even the files that the VM has";
    /* With that home, what the guest has there is its own. */
    for (size_t i = 0; i < COUNT_OF(stores) && !text_equal(home, GUEST_HOME); i++) {
        AUTO_FREE char *folder = path_join(home, stores[i]);
        if (file_each(folder, is_visible_key, NULL))
            return "the VM can see files in one of ~/.ssh, ~/.gnupg, ~/.aws and ~/.kube";
    }
    if (json_flag(posture, "forward_agent") ||
        sees(SESSION_AS_ROOT, "exists", GUEST_SSH_AGENT, "absent"))
        return NULL;
    return "the VM has an SSH agent's socket, which yard.yaml does not ask for";
}

static int listen_on_loopback(char port[8])
{
    struct address loopback;
    struct sockaddr_in bound = {0};
    socklen_t size = sizeof(bound);
    address_parse("127.0.0.1", &loopback);
    const int fd = address_listen(&loopback, 0, TRANSPORT_TCP);
    getsockname(fd, (struct sockaddr *)&bound, &size);
    snprintf(port, 8, "%u", ntohs(bound.sin_port));
    return fd;
}

static bool was_reached(int listener, int timeout_ms)
{
    return poll(&(struct pollfd){listener, POLLIN, 0}, 1, timeout_ms) > 0;
}

/* yardd is told of both ports, so that it keeps the probes out of `yard net`. */
static void open_control_port(const char *port, const char *guarded_port)
{
    struct error ignored;
    json_t *fields = json_pack("{sI sI}", "port", (json_int_t)strtol(port, NULL, 10),
                               "guarded_port", (json_int_t)strtol(guarded_port, NULL, 10));
    json_decref(yardd_call("control-port", fields, &ignored));
}

/* Two listeners, alike but that yardd is told to let the second through. */
static const char *check_loopback(uint32_t flags, const char *probe)
{
    char guarded_port[8], control_port[8];
    AUTO_CLOSE int guarded = listen_on_loopback(guarded_port),
                   control = listen_on_loopback(control_port);
    if (guarded < 0 || control < 0)
        return "this could not be tested: yard cannot listen on 127.0.0.1";
    open_control_port(control_port, guarded_port);
    free(observe(flags, PROGRAM_ARGUMENTS(probe, guarded_port, control_port)));
    const bool probed = was_reached(control, CONTROL_MS);
    open_control_port("0", "0");
    if (was_reached(guarded, STRAGGLER_MS))
        return "yard opened a test port on this host, and the guest reached it";
    return probed ? NULL
                  : "this could not be tested: the VM did not reach even a port that it was "
                    "allowed to";
}

static void check_config(json_t *results, const json_t *posture)
{
    static const char name[] = "the config's protections are in force";
    const json_t *gaps = json_at(posture, "not_in_force");
    /* A yardd from before this check cannot tell, so it is not claimed. */
    if (!gaps)
        return;
    if (!json_array_size(gaps))
        conclude(results, name, NULL);
    for (size_t i = 0; i < json_array_size(gaps); i++)
        conclude(results, name, json_text(json_array_get(gaps, i), "text"));
}

json_t *checks_run(const json_t *posture)
{
    json_t *results = json_array();
    conclude(results, "the engine is rootless",
             sees(0, "engine", NULL, "true 1000")
                 ? NULL
                 : "podman in the VM runs as root, or does not answer");
    conclude(results, "the guest has its own kernel", check_kernel());
    conclude(results, "only the declared folders are shared", check_shares(posture));
    check_readonly(results, posture);
    conclude(results,
             json_flag(posture, "forward_agent") ? "no host keys; the SSH agent by choice"
                                                 : "no host keys or SSH agent",
             check_keys(posture));
    conclude(results, "the guest's firewall is loaded",
             json_flag(posture, "firewall_loaded")
                 ? NULL
                 : "its rules are not yard's; `yard up` loads them again");
    conclude(results, "the host's loopback is closed to the user", check_loopback(0, "knock"));
    conclude(results, "the host's loopback is closed to a privileged container",
             check_loopback(0, "knock-from-container"));
    conclude(results, "the host's loopback is closed to guest root",
             check_loopback(SESSION_AS_ROOT, "knock"));
    check_config(results, posture);
    return results;
}
