#include "daemon/review/recovery.h"

#include "common/log.h"
#include "common/os/file.h"
#include "common/text.h"
#include "daemon/review/review.h"
#include "store/audit.h"

/* A journal at rest holds only its lock. */
static int note_record(void *context, const char *folder, const char *name)
{
    bool *has_record = context;
    (void)folder;
    if (!text_equal(name, "lock"))
        *has_record = true;
    return 0;
}

void review_recover(const struct project *project, const struct task *task)
{
    AUTO_FREE char *journal = review_journal(project);
    bool has_record = false;
    file_each(journal, note_record, &has_record);
    if (!has_record)
        return;
    struct error error;
    json_t *fields = json_pack("{ss ss}", "repo", project->path, "journal", journal);
    json_auto_t *result = review_run("recover", fields, task, &error);
    if (result) {
        audit_record(project, "apply-recover", NULL);
        return;
    }
    log_line("%s: %s", project->path, error.message);
    task_report(task, TASK_NOTICE, "%s", error.message);
}
