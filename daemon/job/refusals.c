#include "daemon/job/refusals.h"

#include "common/net/refusal_notes.h"
#include "daemon/egress/egress_report.h"

json_t *refusals_log(const struct vm_connections *connections, int64_t since)
{
    json_t *entries = egress_process_log(connections->egress, since);
    AUTO_HINT_BASIS struct hint_basis *basis = enforcer_hint_basis(connections->enforcer);
    if (basis)
        egress_report_add_hints(entries, basis);
    return entries;
}

struct question {
    const struct vm_connections *connections;
    int64_t since;
    json_t *entries;
};

static void read_log(void *context)
{
    struct question *question = context;
    question->entries = refusals_log(question->connections, question->since);
}

void refusals_mention(struct vm_connections *connections, int64_t since, const struct task *task)
{
    struct question question = {.connections = connections, .since = since};
    vm_connections_flush_log(connections);
    loop_call(read_log, &question);
    AUTO_TEXT_LIST struct text_list notes = {0};
    refusal_notes_add(&notes, question.entries);
    json_decref(question.entries);
    for (size_t i = 0; i < notes.count; i++)
        task_report(task, TASK_NOTICE, "%s", notes.items[i]);
}
