/* The records of runs. */
#include "common/text.h"
#include "daemon/control/operations.h"
#include "store/runs.h"

int operation_runs(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    const char *wanted = json_text(request->message, "run");
    json_auto_t *records = runs_list(request->project.path);
    if (!json_at(request->message, "run"))
        return json_object_set(request->result, "runs", records);
    json_t *record = NULL;
    for (size_t i = 0; i < json_array_size(records); i++)
        if (text_equal(wanted, "last") ||
            text_equal(wanted, json_text(json_array_get(records, i), "id")))
            record = json_array_get(records, i);
    if (!record) {
        error_set(error, ERROR_USAGE, "this project has no run \"%s\"", wanted);
        return error_hint(error, "`yard runs ls` lists them");
    }
    AUTO_FREE char *folder = runs_file(json_text(record, "id"), "");
    json_object_update(request->result, record);
    json_object_set_new(request->result, "folder", json_string(folder));
    if (!json_flag(request->message, "remove"))
        return 0;
    if (text_equal(json_text(record, "outcome"), "running"))
        return error_fail(error, "that run is still under way");
    return runs_remove(json_text(record, "id"), error);
}
