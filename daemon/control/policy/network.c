/* Grants, ports of the host, and the egress log. */
#include "common/os/clock.h"
#include "common/os/io.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "daemon/egress/egress_report.h"
#include "daemon/policy/guarded_ports.h"
#include "egress/supervisor/protocol.h"
#include "store/grants.h"

static int expand_rules(const struct request *request, struct text_list *rules, struct error *error)
{
    const json_t *asked = json_at(request->message, "rules");
    for (size_t i = 0; i < json_array_size(asked); i++)
        if (config_expand_rule(request->plan, json_text_item(asked, i), rules, error) < 0)
            return -1;
    return 0;
}

int operation_grant(struct request *request, struct error *error)
{
    const bool allow = json_flag(request->message, "allow");
    const char *verb = allow ? "`yard allow`" : "`yard deny`";
    if (request_locate(request, error) < 0)
        return -1;
    if (planning_refresh(request, PLANNING_LENIENT, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_HOST_EGRESS, verb, error) < 0)
        return -1;
    if (allow && request->plan->network.mode == POLICY_NONE) {
        error_set(error, ERROR_CONFIG, "network.mode is none, so nothing can be allowed");
        return error_hint(error, "set it to allowlist in yard.yaml, then run `yard trust`");
    }
    AUTO_TEXT_LIST struct text_list rules = {0};
    if (expand_rules(request, &rules, error) < 0)
        return -1;
    const uint64_t seconds = json_count(request->message, "seconds");
    const bool ends = seconds && seconds < UINT32_MAX;
    const int64_t until = ends ? clock_wall() + (int64_t)seconds * 1000 : 0;
    if (planning_grant(request, &rules, allow, until, error) < 0)
        return -1;
    return json_object_set_new(request->result, "rules", text_list_to_json(&rules));
}

int operation_revoke(struct request *request, struct error *error)
{
    AUTO_TEXT_LIST struct text_list rules = {0};
    const json_t *asked = json_at(request->message, "rules");
    for (size_t i = 0; i < json_array_size(asked); i++)
        text_list_add(&rules, json_text_item(asked, i));
    if (!rules.count)
        return error_set(error, ERROR_USAGE, "`revoke` needs the `rules` to take back");
    if (request_locate_known(request, error) < 0)
        return -1;
    if (planning_refresh(request, PLANNING_LENIENT, error) < 0)
        return -1;
    return planning_revoke(request, &rules, error);
}

int operation_guard_port(struct request *request, struct error *error)
{
    const uint16_t port = (uint16_t)json_count(request->message, "port");
    if (!port)
        return error_set(error, ERROR_USAGE, "`guard-port` needs a `port` from 1 to 65535");
    return guarded_ports_add(port, io_peer_pid(request->fd), error);
}

int operation_control_port(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0)
        return -1;
    vm_open_control_port(request->vm, (uint16_t)json_count(request->message, "port"),
                         (uint16_t)json_count(request->message, "guarded_port"));
    return 0;
}

/* Until a request has put rules in force, it goes by the stored ones that a start would. */
static struct hint_basis *find_hint_basis(const struct request *request,
                                          const struct grant_list *grants, struct error *error)
{
    struct hint_basis *basis = vm_hint_basis(request->vm);
    if (basis)
        return basis;
    AUTO_TRUSTED struct trusted trusted = {0};
    if (trusted_read(&request->project, &trusted, error) < 0)
        return NULL;
    AUTO_PLAN struct plan *plan = config_plan(&request->project, &trusted, &request->task, error);
    return plan ? hint_basis_new(plan, grants, POLICY_OPEN) : NULL;
}

/* The log is worth seeing even if the config gives no plan. Its hints then go by the grants. */
static void add_hints(const struct request *request, const struct grant_list *grants,
                      json_t *destinations)
{
    if (!json_array_size(destinations))
        return;
    struct error ignored;
    AUTO_HINT_BASIS struct hint_basis *basis = find_hint_basis(request, grants, &ignored);
    if (!basis) {
        AUTO_PLAN struct plan *bare = plan_new();
        bare->network.mode = POLICY_ALLOWLIST;
        basis = hint_basis_new(bare, grants, POLICY_OPEN);
    }
    egress_report_add_hints(destinations, basis);
}

/* Gives the log's entries since the time in the request, if it has one, and fills `grants`. */
static json_t *read_log(const struct request *request, struct grant_list *grants,
                        struct error *error)
{
    if (request_require(request, CAPABILITY_HOST_EGRESS, "`yard net`", error) < 0)
        return NULL;
    if (grants_read(&request->project, grants, error) < 0)
        return NULL;
    return vm_net_log(request->vm, (int64_t)json_count(request->message, "since"), error);
}

static void append_with_project(json_t *list, json_t *items, const struct project *project)
{
    json_auto_t *description = project_describe(project);
    for (size_t i = 0; i < json_array_size(items); i++)
        json_object_set(json_array_get(items, i), "project", description);
    json_array_extend(list, items);
}

/* One project's damaged file must not hide the others. */
static void add_to_all(const struct request *asking, const struct project *project)
{
    AUTO_REQUEST struct request request = request_about(asking, project);
    if (!backend_can(request_backend(&request), CAPABILITY_HOST_EGRESS))
        return;
    AUTO_GRANTS struct grant_list grants = {0};
    struct error error;
    json_auto_t *destinations = read_log(&request, &grants, &error);
    if (destinations) {
        add_hints(&request, &grants, destinations);
        append_with_project(json_at(request.result, "destinations"), destinations, project);
    } else {
        task_report(&request.task, TASK_NOTICE, "%s: %s", project->path, error.message);
    }
    json_auto_t *granted = grant_list_to_json(&grants);
    if (!project_is_workspace(project))
        append_with_project(json_at(request.result, "grants"), granted, project);
}

static void list_all(const struct request *request)
{
    json_object_set_new(request->result, "destinations", json_array());
    json_object_set_new(request->result, "grants", json_array());
    AUTO_PROJECTS struct project_list projects = project_list();
    for (size_t i = 0; i < projects.count; i++)
        add_to_all(request, &projects.items[i]);
}

int operation_net(struct request *request, struct error *error)
{
    json_object_set_new(request->result, "now", json_integer(clock_wall()));
    if (json_flag(request->message, "all")) {
        list_all(request);
        return 0;
    }
    if (request_locate_known(request, error) < 0)
        return -1;
    AUTO_GRANTS struct grant_list grants = {0};
    json_t *destinations = read_log(request, &grants, error);
    if (!destinations)
        return -1;
    add_hints(request, &grants, destinations);
    json_object_set_new(request->result, "destinations", destinations);
    return json_object_set_new(request->result, "grants", grant_list_to_json(&grants));
}

/* A list that names a set of the user's own is of no use without that set. */
static json_t *own_sets_among(const json_t *rules, const struct plan *plan)
{
    json_t *sets = json_object();
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *word = json_text(json_array_get(rules, i), "rule");
        json_t *set = word[0] == '@' ? config_own_set(plan, word + 1) : NULL;
        if (set)
            json_object_set_new(sets, word + 1, set);
    }
    return sets;
}

int operation_suggest(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0)
        return -1;
    AUTO_GRANTS struct grant_list grants = {0};
    json_auto_t *destinations = read_log(request, &grants, error);
    if (!destinations)
        return -1;
    AUTO_HINT_BASIS struct hint_basis *basis = find_hint_basis(request, &grants, error);
    if (!basis)
        return -1;
    const bool is_complete = json_array_size(destinations) < EGRESS_LOG_LIMIT;
    json_object_set_new(request->result, "complete", json_boolean(is_complete));
    json_t *rules = egress_report_suggest(destinations, basis);
    json_object_set_new(request->result, "sets", own_sets_among(rules, basis->plan));
    return json_object_set_new(request->result, "rules", rules);
}
