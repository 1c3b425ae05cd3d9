#include "daemon/engine/bind_refusal.h"

#include <sys/stat.h>

#include "common/os/path.h"
#include "common/text.h"
#include "config/source.h"
#include "model/path_pattern.h"
#include "store/forbidden_folders.h"
#include "store/project.h"
#include "store/shared_files.h"

#define HOW_TO_SHARE "add it under `mounts:` in yard.yaml, then run `yard trust` and `yard restart`"

/* A repository with neither a record nor a config may well be a library that is meant to go in. */
static bool uses_yard(const struct project *project)
{
    if (*project->id)
        return true;
    struct config_source config;
    struct error ignored;
    source_read_project(project->path, &config, &ignored);
    const bool has_config = config.text != NULL;
    source_free(&config);
    return has_config;
}

/* Sharing it would put one project's files into the other's VM, so that is never the advice. */
static int blame_shell(const struct plan *plan, const char *path, const struct project *owner,
                       struct error *error)
{
    return error_fail(error,
                      "%s belongs to the project %s, but this shell points at the engine of "
                      "another project, %s; run `eval \"$(yard %s)\"` in %s, or let `yard hook` "
                      "switch engines at each cd",
                      path, owner->path, plan->project.path, *owner->id ? "env" : "up",
                      owner->path);
}

int bind_refusal_explain(const struct plan *plan, const char *path, struct error *error)
{
    AUTO_FREE char *real = forbidden_folders_real_path(path);
    struct project owner;
    struct error ignored;
    const bool is_located = project_locate(real, NULL, &owner, &ignored) == 0 || *owner.id;
    const bool is_foreign = is_located && !text_equal(owner.path, plan->project.path);
    if (is_foreign && uses_yard(&owner))
        return blame_shell(plan, path, &owner, error);
    if (is_foreign)
        return error_fail(
            error,
            "%s is not shared with this project's VM, which is that of %s; if you "
            "are working in %s, run `eval \"$(yard up)\"` there; otherwise " HOW_TO_SHARE,
            path, plan->project.path, owner.path);
    /* A share is always at its real path, so to list the link would not help. */
    if (!text_equal(real, path))
        return error_fail(error,
                          "%s is not shared with this project's VM, and leads through a link to "
                          "%s; bind that path instead, and if it is not shared yet, " HOW_TO_SHARE,
                          path, real);
    return error_fail(error, "%s is not shared with this project's VM; " HOW_TO_SHARE, path);
}

int bind_refusal_check_shared(const struct plan *plan, const char *path, struct error *error)
{
    for (size_t i = 0; i < plan->shares.count; i++) {
        const struct share_list one = {&plan->shares.items[i], 1};
        if (path_below(one.items->path, path) &&
            shared_files_check_folders(&plan->project, &one, error) < 0) {
            AUTO_FREE char *cause = text_copy(error->message);
            return error_fail(error, "%s; run `yard up`", cause);
        }
    }
    struct stat facts;
    const char *inside = path_below(plan->project.path, path);
    const bool is_folder = stat(path, &facts) < 0 || S_ISDIR(facts.st_mode);
    if (!inside || !path_patterns_match(&plan->hide, inside, is_folder))
        return 0;
    return error_fail(error,
                      "%s is hidden from this project's VM by share.hide in yard.yaml, so no "
                      "container can have it; to change that, edit the list, then run `yard "
                      "trust` and `yard restart`",
                      path);
}
