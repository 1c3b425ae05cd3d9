#include "cli/verify/checks.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/verify/probe.h"
#include "cli/verify/share_checks.h"
#include "cli/yardd.h"
#include "common/net/address.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/protocol/channel.h"
#include "common/protocol/session.h"
#include "common/text.h"

enum {
    CONTROL_MS = 10000,
    STRAGGLER_MS = 300
};

static const char *check_kernel(void)
{
    AUTO_FREE char *own = system_boot_id();
    AUTO_FREE char *seen = probe_observe(0, PROGRAM_ARGUMENTS("kernel"));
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
    AUTO_FREE char *seen = probe_observe(SESSION_AS_ROOT, PROGRAM_ARGUMENTS("shares"));
    return text_equal(seen, expected) || text_equal(seen, with_submounts);
}

static const char *check_shares(const json_t *posture)
{
    if (!has_only_declared_shares(posture))
        return "the host folders that the VM has are not those that `yard status` lists";
    if (!probe_sees(SESSION_AS_ROOT, "exists", json_text(posture, "project.path"), "present"))
        return "this could not be tested: the VM does not see even the project's folder";
    return probe_sees(SESSION_AS_ROOT, "exists", json_text(posture, "private_file"), "absent")
               ? NULL
               : "the VM can see a file in yard's own state folder";
}

static int is_visible_key(void *context, const char *folder, const char *name)
{
    (void)context;
    AUTO_FREE char *path = path_join(folder, name);
    return !probe_sees(SESSION_AS_ROOT, "exists", path, "absent");
}

static const char *check_keys(const json_t *posture)
{
    static const char *const stores[] = {".ssh", ".gnupg", ".aws", ".kube"};
    AUTO_FREE char *home = places_home(NULL);
    if (!probe_sees(SESSION_AS_ROOT, "exists", GUEST_ENGINE_SOCKET, "present"))
        return "this could not be tested: the test does not find even the files that the VM has";
    /* With that home, what the guest has there is its own. */
    for (size_t i = 0; i < COUNT_OF(stores) && !text_equal(home, GUEST_HOME); i++) {
        AUTO_FREE char *folder = path_join(home, stores[i]);
        if (file_each(folder, is_visible_key, NULL))
            return "the VM can see files in one of ~/.ssh, ~/.gnupg, ~/.aws and ~/.kube";
    }
    if (json_flag(posture, "forward_agent") ||
        probe_sees(SESSION_AS_ROOT, "exists", GUEST_SSH_AGENT, "absent"))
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
    free(probe_observe(flags, PROGRAM_ARGUMENTS(probe, guarded_port, control_port)));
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
        probe_conclude(results, name, NULL);
    for (size_t i = 0; i < json_array_size(gaps); i++)
        probe_conclude(results, name, json_text(json_array_get(gaps, i), "text"));
}

json_t *checks_run(const json_t *posture)
{
    json_t *results = json_array();
    probe_conclude(results, "the engine is rootless",
                   probe_sees(0, "engine", NULL, "true 1000")
                       ? NULL
                       : "podman in the VM runs as root, or does not answer");
    probe_conclude(results, "the guest has its own kernel", check_kernel());
    probe_conclude(results, "only the declared folders are shared", check_shares(posture));
    share_checks_run(results, posture);
    probe_conclude(results,
                   json_flag(posture, "forward_agent") ? "no host keys; the SSH agent by choice"
                                                       : "no host keys or SSH agent",
                   check_keys(posture));
    probe_conclude(results, "the guest's firewall is loaded",
                   json_flag(posture, "firewall_loaded")
                       ? NULL
                       : "its rules are not yard's; `yard up` loads them again");
    probe_conclude(results, "the host's loopback is closed to the user",
                   check_loopback(0, "knock"));
    probe_conclude(results, "the host's loopback is closed to a privileged container",
                   check_loopback(0, "knock-from-container"));
    probe_conclude(results, "the host's loopback is closed to guest root",
                   check_loopback(SESSION_AS_ROOT, "knock"));
    check_config(results, posture);
    return results;
}
