#include "daemon/job/guest_steps.h"

#include <ctype.h>
#include <string.h>

#include "common/digest.h"
#include "common/os/clock.h"
#include "common/os/patience.h"
#include "common/os/program.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "daemon/channel/guest_command.h"
#include "provision/certificates.h"

enum {
    SCRIPT_MS = 300000,
    ENGINE_RETRY_MS = 50
};

struct host_name {
    char text[48];
};

/* Lower-case letters and digits, with one dash for each run of anything else. */
static struct host_name host_name_for(const char *name)
{
    struct host_name host = {"yard-"};
    size_t length = strlen(host.text);
    for (; *name && length < sizeof(host.text) - 1; name++) {
        if (isalnum((unsigned char)*name))
            host.text[length++] = (char)tolower((unsigned char)*name);
        else if (host.text[length - 1] != '-')
            host.text[length++] = '-';
    }
    if (text_ends(host.text, "-"))
        host.text[length - 1] = '\0';
    return host;
}

json_t *guest_steps_identity(const char *name)
{
    return json_pack("{sI ss ss ss}", "time", (json_int_t)clock_wall(), "entropy",
                     digest_random(64).text, "hostname", host_name_for(name).text, "machine_id",
                     digest_random(32).text);
}

void guest_steps_add_certificates(json_t *files, const char *image, const struct task *task)
{
    AUTO_FREE char *extra = certificates_extra(image, task);
    json_array_append_new(files, json_pack("{ss ss*}", "path",
                                           "/usr/local/share/ca-certificates/yard-host.crt", "text",
                                           *extra ? extra : NULL));
    if (*extra)
        json_array_append_new(
            files,
            json_pack("{ss ss}", "path", "/etc/ssl/certs/ca-certificates.crt", "append", extra));
}

/* After a cold boot, podman's socket appears a little later than the agent. */
int guest_steps_await_engine(const struct guest *guest, int retry_ms, struct error *error)
{
    const int64_t start = clock_now();
    struct patience patience = patience_of_task(guest->task, retry_ms);
    for (;;) {
        if (guest_engine(guest, "GET", "/_ping", NULL, NULL, error) == 200)
            return 0;
        if (task_sleep(guest->task, ENGINE_RETRY_MS, error) < 0)
            return -1;
        if (patience_is_over(&patience))
            return error_fail(error, "podman did not answer in %d s",
                              (int)((clock_now() - start) / 1000));
    }
}

int guest_steps_run_script(const struct guest *guest, const char *script, struct error *error)
{
    AUTO_FREE char *path = text_format(GUEST_SCRIPTS "/%s", script);
    const struct guest_command command = {.arguments = PROGRAM_ARGUMENTS(path),
                                          .timeout_ms = SCRIPT_MS};
    if (guest_run(guest, &command, error) < 0)
        return error_wrap(error, "the VM's %s step failed", script);
    return 0;
}

int guest_steps_provision(const struct guest *guest, const struct plan *plan,
                          enum provision_mode mode, const char *folder, struct error *error)
{
    static const char runner[] = GUEST_SCRIPTS "/run-script";
    for (size_t i = 0; i < plan->provision.count; i++) {
        const struct provision_script *entry = &plan->provision.items[i];
        if (entry->mode != mode)
            continue;
        task_report(guest->task, TASK_STEP, "Running provision script %zu (%s)", i + 1,
                    provision_mode_names[mode]);
        const struct guest_command command = {.arguments = PROGRAM_ARGUMENTS(runner, entry->script),
                                              .folder = folder,
                                              .as_root = mode != PROVISION_USER};
        if (guest_run(guest, &command, error) < 0)
            return error_wrap(error, "provision script %zu failed", i + 1);
    }
    return 0;
}

int guest_steps_freeze_disk(const struct guest *guest, struct error *error)
{
    return guest_call(guest, "disk-freeze", json_pack("{sb}", "frozen", true), NULL, error);
}

int guest_steps_thaw_disk(const struct guest *guest, struct error *error)
{
    return guest_call(guest, "disk-freeze", NULL, NULL, error);
}

int guest_steps_ask_feature(const struct guest *guest, const char *feature, bool *present,
                            struct error *error)
{
    json_auto_t *activity = NULL;
    json_t *request = json_pack("{sb}", "features_only", true);
    if (guest_call(guest, "activity", request, &activity, error) < 0)
        return -1;
    *present = json_has_text(json_at(activity, "features"), feature);
    return 0;
}
