#include "daemon/lifecycle/setup.h"

#include <ctype.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/patience.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/text.h"
#include "provision/certificates.h"

enum {
    COLD_BOOT_MS = 300000,
    WARM_BOOT_MS = 60000,
    SCRIPT_MS = 300000
};

const char *setup_loss(enum machine_part part)
{
    return part == MACHINE_HYPERVISOR ? "the VM's process ended" : "the VM's file server ended";
}

void setup_need(const struct backend *backend, const char *folder, enum machine_part part,
                struct task *task)
{
    _Static_assert(MACHINE_PART_COUNT - TASK_NEED_LIMIT <= 0, "each part has a place");
    task->needs[part] = (struct task_need){setup_loss(part), backend->watch(folder, part)};
}

void setup_drop_needs(struct task *task)
{
    for (enum machine_part part = 0; part < MACHINE_PART_COUNT; part++) {
        if (task->needs[part].loss)
            memory_close_at(&task->needs[part].handle);
        task->needs[part].loss = NULL;
    }
}

struct task setup_steady_task(int hypervisor)
{
    return (struct task){.cancel_fd = -1, .needs = {{setup_loss(MACHINE_HYPERVISOR), hypervisor}}};
}

static int boot(const struct backend *backend, const struct machine *machine,
                const struct guest *guest, struct task *task, struct error *error)
{
    setup_drop_needs(task);
    if (backend->start(machine, task, error) < 0)
        return -1;
    setup_need(backend, machine->folder, MACHINE_HYPERVISOR, task);
    guest_connect(guest);
    return guest_await(guest, machine->template ? WARM_BOOT_MS : COLD_BOOT_MS, error);
}

/* A boot may die by chance. Until the agent answers no data disk is mounted, so nothing is lost. */
int setup_boot(const struct backend *backend, const struct machine *machine,
               const struct guest *guest, struct task *task, struct error *error)
{
    if (boot(backend, machine, guest, task, error) == 0)
        return 0;
    const struct task_need *need = &task->needs[MACHINE_HYPERVISOR];
    const bool ended = need->loss && (need->handle < 0 || process_has_ended(need->handle));
    if (machine->template || !ended || error->code == ERROR_CANCELLED)
        return -1;
    task_report(task, TASK_DETAIL, "trying again: %s", error->message);
    return setup_destroy(backend, machine->folder, guest, error) < 0
               ? -1
               : boot(backend, machine, guest, task, error);
}

int setup_identity(const struct guest *guest, const char *name, json_t **result,
                   struct error *error)
{
    char host[48] = "yard-";
    for (size_t length = strlen(host); *name && length < sizeof(host) - 1; name++)
        if (isalnum((unsigned char)*name) || host[length - 1] != '-')
            host[length++] =
                isalnum((unsigned char)*name) ? (char)tolower((unsigned char)*name) : '-';
    if (text_ends(host, "-"))
        host[strlen(host) - 1] = '\0';
    json_t *request =
        json_pack("{sI ss ss ss}", "time", (json_int_t)clock_wall(), "entropy",
                  digest_random(64).text, "hostname", host, "machine_id", digest_random(32).text);
    return guest_call(guest, "identity", request, result, error);
}

int setup_confirm_firewall(const json_t *result, const struct digest_text *mark, json_t **listing,
                           struct error *error)
{
    if (listing)
        json_replace(listing, json_at(result, "loaded"));
    return strstr(json_text(result, "loaded"), mark->text)
               ? 0
               : error_fail(error, "the VM's firewall does not show the rules that yardd sent");
}

int setup_firewall(const struct guest *guest, const char *ruleset, const struct digest_text *mark,
                   json_t **listing, struct error *error)
{
    json_auto_t *result = NULL;
    if (guest_call(guest, "firewall", json_pack("{ss}", "ruleset", ruleset), &result, error) < 0)
        return error_wrap(error, "cannot load the firewall");
    return setup_confirm_firewall(result, mark, listing, error);
}

void setup_add_certificates(json_t *files, const char *image, const struct task *task)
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
int setup_await_engine(const struct guest *guest, int retry_ms, struct error *error)
{
    const int64_t start = clock_now();
    struct patience patience = patience_of_task(guest->task, retry_ms);
    for (;;) {
        const int status = guest_engine(guest, "GET", "/_ping", NULL, NULL, error);
        if (status == 200)
            return 0;
        if (task_sleep(guest->task, 50, error) < 0)
            return -1;
        if (patience_is_over(&patience))
            return error_fail(error, "podman did not answer in %d s",
                              (int)((clock_now() - start) / 1000));
    }
}

int setup_run(const struct guest *guest, const char *script, struct error *error)
{
    AUTO_FREE char *path = text_format(GUEST_SCRIPTS "/%s", script);
    const struct guest_command command = {.arguments = PROGRAM_ARGUMENTS(path),
                                          .timeout_ms = SCRIPT_MS};
    return guest_run(guest, &command, error) < 0
               ? error_wrap(error, "the VM's %s step failed", script)
               : 0;
}

int setup_provision(const struct guest *guest, const json_t *plan, const char *const *modes,
                    const char *folder, struct error *error)
{
    static const char runner[] = GUEST_SCRIPTS "/run-script";
    for (; *modes; modes++) {
        size_t index;
        json_t *entry;
        json_array_foreach (json_at(plan, "provision"), index, entry) {
            if (!text_equal(*modes, json_at(entry, "mode") ? json_text(entry, "mode") : "system"))
                continue;
            task_report(guest->task, TASK_STEP, "Running provision script %zu (%s)", index + 1,
                        *modes);
            const struct guest_command command = {
                .arguments = PROGRAM_ARGUMENTS(runner, json_text(entry, "script")),
                .folder = folder,
                .as_root = !text_equal(*modes, "user")};
            if (guest_run(guest, &command, error) < 0)
                return error_wrap(error, "provision script %zu failed", index + 1);
        }
    }
    return 0;
}

int setup_destroy(const struct backend *backend, const char *folder, const struct guest *guest,
                  struct error *error)
{
    guest_disconnect(guest);
    return backend->destroy(folder, error);
}
