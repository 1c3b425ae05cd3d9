#include "config/trust.h"

#include <stdlib.h>

#include "common/text.h"
#include "config/config.h"
#include "config/document.h"
#include "config/git.h"
#include "config/parse.h"
#include "store/audit.h"

/* It runs as root in the guest and says what to boot, so it is as much config as yard.yaml. */
static int read_template(const struct project *project, const json_t *document,
                         struct trusted *proposed, struct error *error)
{
    const char *location = document_template_file(document);
    if (!location)
        return 0;
    struct config_source source;
    const int result = source_read_named(project->path, location, &source, error);
    proposed->template = source.text;
    free(source.path);
    return result < 0 ? error_wrap(error, "lima.template") : 0;
}

/* If the held copy makes no plan, as on a smaller host, the measure is the plan of no project. */
static struct plan *plan_in_force(const struct project *project, const struct trusted *held,
                                  const struct task *task, struct error *error)
{
    struct plan *plan = config_plan(project, held, task, error);
    return plan ? plan : config_baseline(task, error);
}

static int judge_proposal(const struct project *project, const json_t *document,
                          const struct task *task, struct trust *trust, struct error *error)
{
    AUTO_PLAN struct plan *after = config_plan(project, &trust->proposed, task, error);
    if (!after)
        return -1;
    AUTO_PLAN struct plan *before = plan_in_force(project, &trust->held, task, error);
    if (!before)
        return -1;
    trust->proposed_plan = plan_hold(after);
    config_list_widenings(before, after, &trust->widenings);
    const bool first = !trust->held.text && trust->proposed.text;
    trust->harmless = first && document_is_harmless(document, before);
    return 0;
}

static int read_proposal(const struct project *project, const struct task *task,
                         struct trust *trust, struct error *error)
{
    struct config_source source;
    const int result = source_read_project(project->path, &source, error);
    trust->proposal_path = source.path;
    trust->proposed = (struct trusted){
        .text = source.text, .git_folder = git_shared_folder(project->path), .approved = true};
    if (result < 0)
        return -1;
    json_auto_t *document = config_parse(source.text, source.path, CONFIG_OF_PROJECT, error);
    if (!document)
        return -1;
    if (read_template(project, document, &trust->proposed, error) < 0)
        return -1;
    if (!trust_is_pending(trust) && (trust->held.approved || !source.text))
        return 0;
    return judge_proposal(project, document, task, trust, error);
}

int trust_read(const struct project *project, const struct task *task, struct trust *trust,
               struct error *error)
{
    *trust = (struct trust){0};
    if (trusted_read(project, &trust->held, error) < 0)
        return -1;
    trust->proposal_broken = read_proposal(project, task, trust, &trust->proposal_error) < 0;
    return 0;
}

bool trust_config_differs(const struct trust *trust)
{
    return trust->proposal_broken || !text_equal_optional(trust->held.text, trust->proposed.text) ||
           !text_equal_optional(trust->held.template, trust->proposed.template);
}

bool trust_is_pending(const struct trust *trust)
{
    return trust_config_differs(trust) ||
           !text_equal_optional(trust->held.git_folder, trust->proposed.git_folder);
}

struct digest_text trust_digest(const struct trust *trust)
{
    struct digest digest;
    digest_start(&digest);
    digest_add_text(&digest, trust->proposed.git_folder ? trust->proposed.git_folder : "");
    if (trust->proposed.text)
        digest_add_text(&digest, trust->proposed.text);
    if (trust->proposed.template)
        digest_add_text(&digest, trust->proposed.template);
    return digest_finish(&digest, 64);
}

static void record_acceptance(const struct project *project, const struct trust *trust,
                              bool approved)
{
    json_t *details = json_object();
    json_object_set_new(details, "approved", json_boolean(approved));
    json_object_set_new(details, "digest", json_string(trust_digest(trust).text));
    json_object_set_new(details, "widens", text_list_to_json(&trust->widenings));
    audit_record(project, "trust", details);
}

int trust_accept(const struct project *project, struct trust *trust, bool approved,
                 const struct task *task, struct error *error)
{
    const struct trusted accepted = {
        .text = trust->proposed.text,
        .git_folder = approved ? trust->proposed.git_folder : trust->held.git_folder,
        .template = trust->proposed.template,
        .approved = approved,
    };
    AUTO_PLAN struct plan *plan = config_plan(project, &accepted, task, error);
    if (!plan)
        return -1;
    if (trusted_write(project, &accepted, error) < 0)
        return -1;
    record_acceptance(project, trust, approved);
    if (project_set_worktrees(project, plan->worktrees ? plan->worktrees : "", error) < 0)
        return -1;
    trusted_replace(&trust->held, &accepted);
    return 0;
}

void trust_free(struct trust *trust)
{
    trusted_free(&trust->held);
    trusted_free(&trust->proposed);
    plan_release(trust->proposed_plan);
    free(trust->proposal_path);
    text_list_free(&trust->widenings);
}
