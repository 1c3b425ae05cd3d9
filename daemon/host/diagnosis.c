#include "daemon/host/diagnosis.h"

#include "daemon/host/findings.h"

int diagnosis_check(const struct plan *plan, const struct task *task, struct error *error)
{
    json_auto_t *findings = findings_gather(plan, task);
    const json_t *problem = findings_first_problem(findings);
    if (!problem)
        return 0;
    error_set(error, ERROR_SETUP, "%s", json_text(problem, "detail"));
    return error_hint(error, "`yard doctor` finds a problem with %s: %s",
                      json_text(problem, "name"), json_text(problem, "fix"));
}

void diagnosis_advise(const struct plan *plan, const struct task *task, struct error *error)
{
    if (*error->hint || (error->code != ERROR_FAILED && error->code != ERROR_SETUP))
        return;
    json_auto_t *findings = findings_gather(plan, task);
    const json_t *problem = findings_first_problem(findings);
    if (problem)
        error_hint(error, "`yard doctor` finds a problem with %s (%s): %s",
                   json_text(problem, "name"), json_text(problem, "detail"),
                   json_text(problem, "fix"));
}
