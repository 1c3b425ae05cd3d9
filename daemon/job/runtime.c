#include "daemon/job/runtime.h"

#include <unistd.h>

#include "backends/registry.h"
#include "common/os/environment.h"
#include "common/os/system.h"
#include "common/text.h"
#include "config/config.h"
#include "store/project.h"

#define RUNTIME_FILE "runtime.json"

enum {
    RUNTIME_VERSION = 1
};

static json_t *facts_to_json(const struct vm_facts *facts)
{
    json_t *object = json_object();
    json_object_set_new(object, "plan", config_plan_to_json(facts->plan));
    json_object_set_new(object, "start", json_string(vm_facts_start_name(facts)));
    json_object_set_new(object, "started", json_string(facts->started.text));
    json_object_set_new(object, "containers", json_boolean(facts->has_containers));
    json_object_set_new(object, "builder", json_boolean(facts->has_builder));
    if (facts->ticket)
        json_object_set_new(object, "access", json_deep_copy(facts->ticket));
    if (!*facts->image.id)
        return object;
    json_object_set_new(object, "image", image_summary_to_json(&facts->image));
    json_object_set_new(object, "accel", json_string(accelerator_names[facts->accelerator]));
    json_object_set_new(object, "accel_reason", json_printable(facts->accelerator_reason));
    json_object_set_new(object, "isolation", vm_facts_isolation_to_json(facts));
    return object;
}

/* What is not said outright to be hardware counts as emulation. */
static void read_isolation(const json_t *object, struct vm_facts *facts)
{
    struct vm_isolation *isolation = &facts->isolation;
    const bool kvm = text_equal(json_text(object, "accel"), accelerator_names[ACCELERATOR_KVM]);
    const bool hardware =
        text_equal(json_text(object, "isolation.tier"), isolation_tier_names[ISOLATION_VM]);
    facts->accelerator = kvm ? ACCELERATOR_KVM : ACCELERATOR_TCG;
    text_store(facts->accelerator_reason, sizeof(facts->accelerator_reason),
               json_text(object, "accel_reason"));
    isolation->tier = hardware ? ISOLATION_VM : ISOLATION_EMULATED;
    text_store(isolation->process_accelerator, sizeof(isolation->process_accelerator),
               json_text(object, "isolation.evidence.hypervisor_process"));
    text_store(isolation->guest_cpu, sizeof(isolation->guest_cpu),
               json_text(object, "isolation.evidence.guest_cpu"));
}

static const struct vm_facts *facts_from_json(const json_t *object, struct error *error)
{
    AUTO_PLAN struct plan *plan = config_plan_from_json(json_at(object, "plan"), error);
    if (!plan)
        return NULL;
    struct vm_facts *facts = vm_facts_new(plan);
    text_store(facts->started.text, sizeof(facts->started.text), json_text(object, "started"));
    facts->warm = text_equal(json_text(object, "start"), "warm");
    facts->has_containers = json_flag(object, "containers");
    facts->has_builder = json_flag(object, "builder");
    facts->ticket = json_deep_copy(json_at(object, "access"));
    facts->image = image_summary_from_json(json_at(object, "image"));
    if (*facts->image.id)
        read_isolation(object, facts);
    return facts;
}

static int read_file(const char *path, struct runtime *runtime, struct error *error)
{
    json_auto_t *record = NULL;
    if (json_read_stored(path, RUNTIME_VERSION, &record, error) < 0)
        return -1;
    if (!record)
        return 0;
    const char *boot_id;
    int sleeping;
    if (json_unpack(record, "{ss sb}", "boot_id", &boot_id, "sleeping", &sleeping) < 0)
        return error_fail(error, "%s is damaged: it does not say whether the VM runs", path);
    AUTO_FREE char *this_boot = system_boot_id();
    if (!text_equal(boot_id, this_boot))
        return 0;
    const char *backend = json_text(record, "facts.plan.backend");
    if (*backend && !registry_find(backend))
        return error_fail(error, "%s names the backend \"%s\", which this yard does not have", path,
                          backend);
    runtime->facts = facts_from_json(json_at(record, "facts"), error);
    if (!runtime->facts)
        return error_wrap(error, "%s is damaged", path);
    runtime->state = sleeping ? RUNTIME_SLEEPING : RUNTIME_RUNNING;
    environment_add_json(&runtime->environment, json_at(record, "settings"));
    return 0;
}

int runtime_read(const struct project *project, struct runtime *runtime, struct error *error)
{
    AUTO_FREE char *path = project_file(project, RUNTIME_FILE);
    *runtime = (struct runtime){0};
    if (read_file(path, runtime, error) == 0)
        return 0;
    return error_hint(error, "the VM may still be running, and was left alone; use the yard that "
                             "started it, or stop it with `yard down`, which keeps its data");
}

void runtime_free(struct runtime *runtime)
{
    vm_facts_release(runtime->facts);
    text_list_free(&runtime->environment);
}

int runtime_check(const struct project *project, struct error *error)
{
    AUTO_RUNTIME struct runtime runtime = {0};
    return runtime_read(project, &runtime, error);
}

int runtime_write(const struct project *project, enum runtime_state state,
                  const struct vm_facts *facts, const struct text_list *environment,
                  struct error *error)
{
    AUTO_FREE char *path = project_file(project, RUNTIME_FILE);
    AUTO_FREE char *boot = system_boot_id();
    json_auto_t *record = json_object();
    json_object_set_new(record, "sleeping", json_boolean(state == RUNTIME_SLEEPING));
    json_object_set_new(record, "boot_id", json_string(boot));
    json_object_set_new(record, "settings", environment_to_json(environment));
    json_object_set_new(record, "facts", facts_to_json(facts));
    return json_write_stored(path, RUNTIME_VERSION, record, error);
}

void runtime_clear(const struct project *project)
{
    AUTO_FREE char *path = project_file(project, RUNTIME_FILE);
    unlink(path);
}
