/* `runs`: the records of a project's runs. */
#include "daemon/control/vm/records.h"

#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/scope.h"
#include "store/run_evidence.h"
#include "store/runs.h"

/* Nothing says whose run such a record is, so a client that is held to one project is not told. */
static bool may_hear_of_unreadable(const struct request *request)
{
    return !*request->scope->project;
}

static json_t *list_records(const struct request *request)
{
    AUTO_TEXT_LIST struct text_list problems = {0};
    const bool wants_all = json_flag(request->message, "all");
    json_t *records = runs_list(wants_all ? NULL : request->project.path, &problems);
    for (size_t i = json_array_size(records); i-- > 0;)
        if (!wants_all && !runs_is_of(json_array_get(records, i), &request->project))
            json_array_remove(records, i);
    for (size_t i = 0; i < problems.count && may_hear_of_unreadable(request); i++)
        task_report(&request->task, TASK_NOTICE, "%s; that run is left out, and its files are kept",
                    problems.items[i]);
    return records;
}

json_t *records_find(const struct request *request, const char *wanted, struct error *error)
{
    json_auto_t *record = NULL;
    if (text_equal(wanted, "last")) {
        json_auto_t *records = list_records(request);
        record = json_incref(json_array_get(records, json_array_size(records) - 1));
    } else if (runs_read(wanted, &record, error) < 0 && may_hear_of_unreadable(request)) {
        AUTO_FREE char *folder = runs_file(wanted, "");
        error_record_hint(error, "yard leaves it alone; the run's output and results are in %s",
                          folder);
        return NULL;
    }
    const bool is_here = text_equal(json_text(record, "project.path"), request->project.path);
    if (record && (is_here || json_flag(request->message, "all")))
        return json_incref(record);
    const char *lack = json_flag(request->message, "all") ? "there is" : "this project has";
    error_record(error, ERROR_USAGE, "%s no run \"%s\"", lack, wanted);
    error_record_hint(error, "`yard runs ls` lists its runs");
    return NULL;
}

static int add_output(json_t *result, const char *id, struct error *error)
{
    AUTO_RUN_OUTPUT struct run_output output = {0};
    if (run_evidence_read_output(id, &output, error) < 0)
        return -1;
    json_object_set_new(result, "output", json_string(buffer_text(&output.tail)));
    return json_object_set_new(result, "output_omitted", json_integer((json_int_t)output.omitted));
}

static json_t *describe_verification(const json_t *record)
{
    struct error fault;
    if (run_evidence_verify(record, &fault) == 0)
        return json_pack("{sb ss}", "ok", true, "text",
                         "The record, the output and the results are as this host signed them.");
    AUTO_FREE char *text = text_format("This run fails its check: %s.", fault.message);
    return json_pack("{sb so}", "ok", false, "text", json_printable(text));
}

static int add_evidence(const struct request *request, const json_t *record, struct error *error)
{
    const bool wants_output = json_flag(request->message, "output");
    const bool wants_check = json_flag(request->message, "verify");
    if ((wants_output || wants_check) && !request->scope->may[PERMISSION_READ])
        return error_set(error, ERROR_FORBIDDEN,
                         "`output` and `verify` need the permission read, which this socket was "
                         "not given");
    if (wants_check)
        json_object_set_new(request->result, "verification", describe_verification(record));
    return wants_output ? add_output(request->result, json_text(record, "id"), error) : 0;
}

int operation_runs(struct request *request, struct error *error)
{
    if (!json_flag(request->message, "all") && request_locate(request, error) < 0)
        return -1;
    if (!json_at(request->message, "run")) {
        /* `remove` is checked as a permission of its own, which does not cover the list. */
        if (!request->scope->may[PERMISSION_READ])
            return error_set(error, ERROR_USAGE, "`remove` needs the id of a run in `run`");
        return json_object_set_new(request->result, "runs", list_records(request));
    }
    json_auto_t *record = records_find(request, json_text(request->message, "run"), error);
    if (!record)
        return -1;
    AUTO_FREE char *folder = runs_file(json_text(record, "id"), "");
    json_object_update(request->result, record);
    json_object_set_new(request->result, "folder", json_string(folder));
    if (add_evidence(request, record, error) < 0)
        return -1;
    if (!json_flag(request->message, "remove"))
        return 0;
    if (text_equal(json_text(record, "outcome"), "running"))
        return error_fail(error, "that run is still under way, so its record cannot be deleted");
    return runs_remove(json_text(record, "id"), error);
}
