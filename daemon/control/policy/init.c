/* `yard init`, which makes a project and proposes its first config. */
#include "backends/registry.h"
#include "common/os/file.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "daemon/init/search.h"
#include "daemon/init/starter.h"

/* If the trusted copy makes no plan, as on a smaller host, the user's own settings stand in. */
static struct plan *plan_in_force(const struct request *request, const struct trust *trust,
                                  struct error *error)
{
    struct plan *plan = config_plan(&request->project, &trust->held, &request->task, error);
    if (!plan)
        plan = config_baseline(&request->task, error);
    if (plan)
        plan->project = request->project;
    return plan;
}

/* Leaves the survey without one if the request names none. Tells the client how to use it. */
static int choose_agent(struct request *request, struct survey *survey, struct error *error)
{
    if (!json_at(request->message, "agent"))
        return 0;
    const struct coding_agent *agent =
        coding_agent_find(json_text(request->message, "agent"), error);
    if (!agent)
        return -1;
    /* Without the host's own way out there is no broker for its key. */
    if (registry_require(registry_for_plan(survey->plan), CAPABILITY_HOST_EGRESS, "--agent",
                         error) < 0)
        return -1;
    survey->agent = agent;
    json_t *usage = json_pack("{ss ss ss ss}", "title", agent->title, "secret", agent->secret,
                              "host", agent->api_host, "command", agent->command);
    return json_object_set_new(request->result, "agent", usage);
}

static int refuse_agent(const char *name, const char *path, struct error *error)
{
    if (!coding_agent_find(name, error))
        return -1;
    error_fail(error, "%s is there already, and is unchanged", path);
    return error_hint(error, "`yard init --agent %s --dry-run` prints the settings to copy into it",
                      name);
}

/* The text of a first config, or NULL. Puts `private` into the result. Caller frees. */
static char *propose(struct request *request, const struct trust *trust, struct error *error)
{
    AUTO_PLAN struct plan *plan = plan_in_force(request, trust, error);
    if (!plan)
        return NULL;
    AUTO_TEXT_LIST struct text_list variables = {0};
    text_list_add_json(&variables, json_at(request->message, "variables"));
    AUTO_SURVEY struct survey survey = {
        .plan = plan,
        .task = &request->task,
        .variables = &variables,
        .capabilities = backend_capabilities(registry_for_plan(plan)),
    };
    if (choose_agent(request, &survey, error) < 0)
        return NULL;
    if (survey.capabilities & CAPABILITY_FIREWALL)
        search_registries(&survey,
                          json_flag(request->message, "offline") ? SEARCH_OFFLINE : SEARCH_ONLINE);
    for (size_t i = 0; i < survey.notes.count; i++)
        task_report(&request->task, TASK_NOTICE, "%s", survey.notes.items[i]);
    AUTO_TEXT_LIST struct text_list private = {0};
    starter_list_private(&survey, &private);
    json_object_set_new(request->result, "private", text_list_to_json(&private));
    return starter_text(&survey, error);
}

int operation_propose(struct request *request, struct error *error)
{
    AUTO_TRUST struct trust trust = {0};
    if (request_choose_folder(request, error) < 0)
        return -1;
    if (trust_read(&request->project, &request->task, &trust, error) < 0)
        return -1;
    AUTO_FREE char *text = propose(request, &trust, error);
    return text ? json_object_set_new(request->result, "text", json_string(text)) : -1;
}

int operation_init(struct request *request, struct error *error)
{
    AUTO_TRUST struct trust before = {0};
    if (request_choose_folder(request, error) < 0)
        return -1;
    if (trust_read(&request->project, &request->task, &before, error) < 0)
        return -1;
    const bool writes = !file_exists(before.proposal_path);
    if (!writes && json_at(request->message, "agent"))
        return refuse_agent(json_text(request->message, "agent"), before.proposal_path, error);
    json_object_set_new(request->result, "path", json_string(before.proposal_path));
    json_object_set_new(request->result, "written", json_boolean(writes));
    if (!writes)
        return request_register(request, error);
    AUTO_FREE char *text = propose(request, &before, error);
    if (!text || starter_write(request->project.path, text, error) < 0)
        return -1;
    if (request_register(request, error) < 0)
        return -1;
    /* The file is judged like any other: a running guest could have changed it already. */
    bool taken;
    if (planning_take_if_harmless(request, &taken, error) < 0)
        return -1;
    if (taken)
        planning_mention_restart(request);
    return json_object_set_new(request->result, "trusted", json_boolean(taken));
}
