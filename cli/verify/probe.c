#include "cli/verify/probe.h"

#include "cli/progress/progress.h"
#include "cli/session/session.h"
#include "common/os/program.h"
#include "common/protocol/channel.h"
#include "common/text.h"

char *probe_observe(uint32_t flags, const char *const *arguments)
{
    static const char script[] = GUEST_SCRIPTS "/probe";
    struct session session;
    struct error error;
    AUTO_BUFFER struct buffer output = {0};
    json_t *fields = json_pack("{sb}", "keep_variables", true);
    json_auto_t *reply = session_open_quietly(&session, "box", fields, &error);
    if (!reply)
        return text_copy(error.message);
    session_add_arguments(&session, PROGRAM_ARGUMENTS(script));
    session_add_arguments(&session, arguments);
    session.flags = flags;
    session.input = -1;
    session.captured = &output;
    session.tame_errors = true;
    return session_run(&session, &error) < 0 ? text_copy(error.message)
                                             : text_trim(buffer_take(&output));
}

bool probe_sees(uint32_t flags, const char *probe, const char *argument, const char *expected)
{
    AUTO_FREE char *seen = probe_observe(flags, PROGRAM_ARGUMENTS(probe, argument));
    return text_equal(seen, expected);
}

void probe_conclude(json_t *results, const char *name, const char *problem)
{
    json_array_append_new(results,
                          json_pack("{so sb so}", "name", json_printable(name), "passed", !problem,
                                    "detail", json_printable(problem ? problem : "")));
    task_report(&progress_task, TASK_PROGRESS, "Testing the VM's isolation: check %zu",
                json_array_size(results) + 1);
}
