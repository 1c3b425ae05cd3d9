/* The operations that say what a project would get, and where things are. */
#include <unistd.h>

#include "common/protocol/control.h"
#include "config.h"
#include "config/config.h"
#include "daemon/boot/template_maker.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "store/grants.h"
#include "store/home.h"

static json_t *network_to_json(const struct plan_network *network, const struct grant_list *grants)
{
    json_t *object = json_object();
    json_object_set_new(object, "mode", json_string(policy_mode_names[network->reach]));
    json_object_set_new(object, "allow", text_list_to_json(&network->allow));
    json_object_set_new(object, "hostPorts", port_list_to_json(&network->host_ports));
    json_object_set_new(object, "grants", grant_list_to_json(grants));
    return object;
}

int operation_plan(struct request *request, struct error *error)
{
    /* These are shown as the config spells them. */
    static const char *const keys[] = {
        "project",   "backend",  "accel",   "cpus",           "memory", "disk", "shares", "ports",
        "isolation", "packages", "passEnv", "registryLogins", "ssh",    "idle", "box",    "limits"};
    if (request_locate(request, error) < 0)
        return -1;
    if (planning_refresh(request, PLANNING_DRY, error) < 0)
        return -1;
    AUTO_GRANTS struct grant_list grants = {0};
    if (request->vm && grants_read(&request->project, &grants, error) < 0)
        return -1;
    const struct plan *plan = request->plan;
    json_auto_t *whole = config_plan_to_json(plan);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(whole, keys[i]);
        json_object_set(request->result, keys[i], value ? value : json_null());
    }
    json_object_set_new(request->result, "share", plan_share_to_json(plan));
    json_object_set_new(request->result, "broker", plan_broker_to_json(plan));
    json_object_set_new(request->result, "guestOnly", text_list_to_json(&plan->guest_only));
    return json_object_set_new(request->result, "network",
                               network_to_json(&plan->network, &grants));
}

int operation_locate(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    AUTO_STATUS struct vm_status status = {0};
    AUTO_FREE char *folder = request->vm ? project_file(&request->project, "") : NULL;
    if (request->vm)
        vm_read_status(request->vm, &status);
    const bool forwards_ports = backend_can(request_backend(request), CAPABILITY_AGENT);
    json_t *result = request->result;
    json_object_set_new(result, "project", project_describe(&request->project));
    json_object_set_new(result, "ports", port_statuses_to_json(&status.ports));
    json_object_set_new(result, "own_forwarding", json_boolean(forwards_ports));
    return json_object_set_new(result, "folder", folder ? json_string(folder) : json_null());
}

int operation_daemon(struct request *request, struct error *error)
{
    (void)error;
    json_t *result = request->result;
    json_object_set_new(result, "pid", json_integer(getpid()));
    json_object_set_new(result, "version", json_string(PACKAGE_VERSION));
    json_object_set_new(result, "protocol", json_integer(CONTROL_VERSION));
    json_object_set_new(result, "templates_in_making",
                        json_integer((json_int_t)template_maker_count()));
    return json_object_set_new(result, "state_folder", json_string(home_places()->state));
}
