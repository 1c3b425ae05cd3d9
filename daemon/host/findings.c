#include "daemon/host/findings.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "backends/calls.h"
#include "backends/registry.h"
#include "common/advice.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/subordinate.h"
#include "common/os/system.h"
#include "common/os/systemd.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"
#include "provision/image.h"
#include "provision/prebuilt.h"
#include "store/home.h"

/* An image and a template take about two of these, and containers the rest. */
#define ROOM_WANTED (5 * GIB)
#define ROOM_NEEDED (256 * MIB)

enum {
    WATCHES_WANTED = 65536
};

static void examine_room(json_t *findings, const char *name, const char *folder,
                         const char *variable)
{
    struct statvfs room;
    AUTO_FREE char *existing = text_copy(folder);
    while (statvfs(*existing ? existing : "/", &room) < 0) {
        if (!strchr(existing, '/'))
            return;
        *strrchr(existing, '/') = '\0';
    }
    const uint64_t available = (uint64_t)room.f_bavail * room.f_frsize;
    AUTO_FREE char *detail = text_format("%s free for %s", units_size(available).text, folder);
    AUTO_FREE char *fix =
        text_format("make room there, or set %s to a folder on another disk", variable);
    enum finding_level level = FINDING_OK;
    if (available < ROOM_WANTED)
        level = FINDING_WARNING;
    if (available < ROOM_NEEDED)
        level = FINDING_PROBLEM;
    advice_add_finding(findings, name, level, detail, fix);
}

static void examine_memory(json_t *findings, const struct plan *plan)
{
    const uint64_t unused = host_figure("/proc/meminfo", "MemAvailable:") * KIB;
    const uint64_t available = unused ? MIN(unused, system_memory()) : system_memory();
    AUTO_FREE char *detail = text_format("%s available, and the VM may grow to %s",
                                         units_size(available).text, units_size(plan->memory).text);
    advice_add_finding(
        findings, "memory", available < plan->memory ? FINDING_WARNING : FINDING_OK, detail,
        advice_is_wsl() ? "lower `memory` in yard.yaml, or raise `memory` in "
                          "%UserProfile%\\.wslconfig and run `wsl --shutdown`"
                        : "lower `memory` in yard.yaml, or stop other VMs with `yard down --all`");
}

static void examine_watches(json_t *findings)
{
    const uint64_t limit = system_changes_limit();
    AUTO_FREE char *detail =
        text_format("host edits are followed in up to a quarter of %ju folders", (uintmax_t)limit);
    advice_add_finding(findings, "file watches",
                       limit < WATCHES_WANTED ? FINDING_WARNING : FINDING_OK, detail,
                       "sudo sysctl fs.inotify.max_user_watches=524288");
}

/* Gives false if no address is in force. It does not try the address; the trial VM does. */
static bool examine_prebuilt(json_t *findings, const struct task *task)
{
    struct error error;
    AUTO_PREBUILT struct prebuilt prebuilt = {0};
    if (prebuilt_find(&prebuilt, task, &error) < 0) {
        advice_add_finding(findings, "guest image", FINDING_PROBLEM, error.message, error.hint);
        return true;
    }
    if (!prebuilt.location)
        return false;
    AUTO_FREE char *detail = text_format(
        "there is none yet; yard fetches %s when the first VM starts", prebuilt.location);
    advice_add_finding(findings, "guest image", FINDING_OK, detail, NULL);
    return true;
}

static void examine_image_build(json_t *findings, const struct task *task)
{
    struct subordinate_ids ids;
    AUTO_FREE char *builder = program_find(task, "mmdebstrap");
    if (!builder)
        advice_add_program(findings, "mmdebstrap", NULL, FINDING_PROBLEM);
    else if (!file_exists(IMAGE_KEYRING))
        advice_add_program(findings, IMAGE_KEYRING_PACKAGE, NULL, FINDING_PROBLEM);
    else if (geteuid() != 0 && !subordinate_find(&ids))
        advice_add_finding(findings, "guest image", FINDING_PROBLEM,
                           "there is none, and building one needs subordinate ids",
                           ADVICE_SUBORDINATE_IDS);
    else
        advice_add_finding(findings, "guest image", FINDING_OK,
                           "there is none yet; yard builds it when the first VM starts", NULL);
}

static void examine_image(json_t *findings, const struct plan *plan, const char *image,
                          const struct task *task)
{
    const struct image_sources *named = &plan->images;
    struct error ignored;
    const bool suits = image_check_sources(named, &ignored) == 0;
    if (named->count)
        advice_add_finding(findings, "guest image", suits ? FINDING_OK : FINDING_PROBLEM,
                           suits ? "the config names one"
                                 : "the config names none for this architecture",
                           "add one under `images`");
    else if (image)
        advice_add_finding(findings, "guest image", FINDING_OK, image, NULL);
    else if (!examine_prebuilt(findings, task))
        examine_image_build(findings, task);
}

static void examine_backend(json_t *findings, const struct plan *plan, const struct task *task)
{
    const struct backend *backend = registry_for_plan(plan);
    if (backend->image && !host_architecture()) {
        advice_add_finding(findings, "architecture", FINDING_PROBLEM,
                           "yard's own images are for x86_64 and aarch64 only",
                           "set `backend: lima`");
        return;
    }
    AUTO_FREE char *image = backend->image ? image_find(&plan->images, task) : NULL;
    AUTO_FREE char *kernel = image ? path_join(image, "kernel") : NULL;
    const struct backend_needs needs = {.kernel = kernel,
                                        .memory = plan->memory,
                                        .kvm = plan->accelerator == ACCELERATOR_KVM ||
                                               plan->minimum_isolation == ISOLATION_VM};
    backend_examine(backend, &needs, findings, task);
    if (backend->image)
        examine_image(findings, plan, image, task);
    if (backend->channel)
        examine_watches(findings);
    if (backend->image) {
        AUTO_FREE char *cache = places_cache(task);
        examine_room(findings, "room for images", cache, "YARD_CACHE");
    }
}

static void examine_shutdown(json_t *findings)
{
    if (systemd_is_guarded())
        advice_add_finding(findings, "shutdown", FINDING_OK,
                           "systemd stops the VMs cleanly at a shutdown", NULL);
    else if (systemd_runs())
        advice_add_finding(findings, "shutdown", FINDING_WARNING,
                           "yardd has no systemd scope of its own, so a logout or a shutdown may "
                           "cut its VMs off as a power cut would",
                           "run `sudo loginctl enable-linger $USER`, then `yard down --all` and "
                           "`yard daemon stop`");
}

const char *findings_judge_folder(const char *path)
{
    const char *drive = path_below("/mnt", path);
    const bool on_windows =
        drive && isalpha((unsigned char)drive[0]) && (!drive[1] || drive[1] == '/');
    return on_windows && advice_is_wsl() ? "the project is on a Windows drive, where files are "
                                           "slow, have no owners and report no edits"
                                         : NULL;
}

json_t *findings_gather(const struct plan *plan, const struct task *task)
{
    json_t *findings = json_array();
    task_report(task, TASK_PROGRESS, "Checking this host");
    examine_backend(findings, plan, task);
    examine_room(findings, "room for data", home_places()->state, "YARD_HOME");
    examine_memory(findings, plan);
    examine_shutdown(findings);
    const char *misgiving = findings_judge_folder(plan->project.path);
    if (misgiving)
        advice_add_finding(findings, "project folder", FINDING_WARNING, misgiving,
                           "clone it into your WSL home folder");
    return findings;
}

const json_t *findings_first_problem(const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_equal(json_text(json_array_get(findings, i), "level"), "problem"))
            return json_array_get(findings, i);
    return NULL;
}
