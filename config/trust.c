#include "config/trust.h"

#include <stdlib.h>

#include "common/text.h"
#include "config/git.h"
#include "config/parse.h"
#include "config/plan.h"
#include "config/widening.h"
#include "store/audit.h"

#define TRUST_FILE "trusted.json"

enum {
    TRUST_VERSION = 1
};

static char *copy_or_null(const char *text)
{
    return text ? text_copy(text) : NULL;
}

static bool same(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

static int read_held(const struct project *project, struct trusted *held, struct error *error)
{
    AUTO_FREE char *path = project_file(project, TRUST_FILE);
    json_auto_t *stored = NULL;
    if (*project->id && json_read_stored(path, TRUST_VERSION, &stored, error) < 0)
        return error_hint(
            error, "remove that file and run `yard trust`; the project's data is not affected");
    held->text = copy_or_null(json_string_value(json_at(stored, "text")));
    held->git_folder = copy_or_null(json_string_value(json_at(stored, "git_folder")));
    held->approved = json_flag(stored, "approved");
    held->template = copy_or_null(json_string_value(json_at(stored, "template")));
    return 0;
}

/* It runs as root in the guest and says what to boot, so it is as much config as yard.yaml. */
static int read_template(const struct project *project, const json_t *config,
                         struct trusted *proposed, struct error *error)
{
    struct config_source source;
    if (!source_is_file(json_text(config, "lima.template")))
        return 0;
    const int result =
        source_read_named(project->path, json_text(config, "lima.template"), &source, error);
    proposed->template = source.text;
    free(source.path);
    return result < 0 ? error_wrap(error, "lima.template") : 0;
}

static int read_proposal(const struct project *project, const struct task *task,
                         struct trust *trust, struct error *error)
{
    struct config_source source;
    const int result = source_read_project(project->path, &source, error);
    trust->proposal_path = source.path;
    trust->proposed = (struct trusted){
        .text = source.text, .git_folder = git_shared_folder(project->path), .approved = true};
    json_auto_t *config =
        result < 0 ? NULL : config_parse(source.text, source.path, CONFIG_OF_PROJECT, error);
    if (!config || read_template(project, config, &trust->proposed, error) < 0)
        return -1;
    if (!trust_is_pending(trust) && (trust->held.approved || !source.text))
        return 0;
    json_auto_t *after = plan_make(project, &trust->proposed, task, error);
    if (!after)
        return -1;
    struct error ignored;
    json_auto_t *before = plan_make(project, &trust->held, task, &ignored);
    if (!before)
        before = plan_baseline(&ignored);
    trust->widenings = widening_list(before, after);
    trust->harmless = !trust->held.text && source.text && widening_is_harmless(config, before);
    return 0;
}

int trust_read(const struct project *project, const struct task *task, struct trust *trust,
               struct error *error)
{
    *trust = (struct trust){0};
    if (read_held(project, &trust->held, error) < 0)
        return -1;
    trust->proposal_broken = read_proposal(project, task, trust, &trust->proposal_error) < 0;
    return 0;
}

bool trust_config_differs(const struct trust *trust)
{
    return trust->proposal_broken || !same(trust->held.text, trust->proposed.text) ||
           !same(trust->held.template, trust->proposed.template);
}

bool trust_is_pending(const struct trust *trust)
{
    return trust_config_differs(trust) || !same(trust->held.git_folder, trust->proposed.git_folder);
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

int trust_accept(const struct project *project, struct trust *trust, bool approved,
                 const struct task *task, struct error *error)
{
    const struct trusted accepted = {trust->proposed.text,
                                     approved ? trust->proposed.git_folder : trust->held.git_folder,
                                     approved, trust->proposed.template};
    AUTO_FREE char *path = project_file(project, TRUST_FILE);
    json_auto_t *plan = plan_make(project, &accepted, task, error);
    json_auto_t *stored =
        json_pack("{ss? ss* ss? sb}", "text", accepted.text, "template", accepted.template,
                  "git_folder", accepted.git_folder, "approved", approved);
    if (!plan || json_write_stored(path, TRUST_VERSION, stored, error) < 0 ||
        project_set_worktrees(project, json_text(plan, "worktrees"), error) < 0)
        return -1;
    audit_record(project, "trust",
                 json_pack("{sb ss sO?}", "approved", approved, "digest", trust_digest(trust).text,
                           "widens", trust->widenings));
    const struct trusted old = trust->held;
    trust->held = (struct trusted){copy_or_null(accepted.text), copy_or_null(accepted.git_folder),
                                   approved, copy_or_null(accepted.template)};
    free(old.template);
    free(old.text);
    free(old.git_folder);
    return 0;
}

void trust_free(struct trust *trust)
{
    free(trust->held.text);
    free(trust->held.git_folder);
    free(trust->proposed.text);
    free(trust->proposed.git_folder);
    free(trust->held.template);
    free(trust->proposed.template);
    free(trust->proposal_path);
    json_decref(trust->widenings);
}
