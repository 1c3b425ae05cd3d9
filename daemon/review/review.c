#include "daemon/review/review.h"

#include "common/log.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"
#include "store/project.h"

#define AUTO_FILE __attribute__((cleanup(close_file)))

static void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
}

static void pass_on_notices(json_t *answer, const struct task *task)
{
    const json_t *notices = json_at(answer, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++) {
        log_line("%s", json_text_item(notices, i));
        task_report(task, TASK_NOTICE, "%s", json_text_item(notices, i));
    }
    json_object_del(answer, "notices");
}

static int take_error(const json_t *answer, struct error *error)
{
    const enum error_code code = error_code_parse(json_text(answer, "error.code"));
    error_set(error, code, "%s", json_text(answer, "error.message"));
    return error_hint(error, "%s", json_text(answer, "error.hint"));
}

static int exchange(const char *action, const json_t *request, json_t **answer,
                    const struct task *task, struct error *error)
{
    AUTO_FILE FILE *input = tmpfile();
    AUTO_FILE FILE *output = tmpfile();
    if (!input || !output)
        return error_errno(error, "cannot make a temporary file");
    if (!request)
        return error_fail(error, "the name of a folder is not valid UTF-8");
    if (json_dumpf(request, input, JSON_COMPACT) < 0 || fseek(input, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot write a temporary file");

    AUTO_FREE char *helper = places_program("yard-review");
    const struct program program = {.arguments = PROGRAM_ARGUMENTS(helper, action)};
    const int ran = program_run_on_files(&program, input, output, task, error);
    if (fseek(output, 0, SEEK_SET) < 0)
        return error_errno(error, "cannot read a temporary file");
    *answer = json_loadf(output, JSON_ALLOW_NUL, NULL);
    pass_on_notices(*answer, task);
    if (json_at(*answer, "error"))
        return take_error(*answer, error);
    if (ran < 0)
        return -1;
    return json_is_object(*answer) ? 0 : error_fail(error, "yard-review gave no answer");
}

json_t *review_run(const char *action, json_t *request, const struct task *task,
                   struct error *error)
{
    json_auto_t *answer = NULL;
    const int result = exchange(action, request, &answer, task, error);
    json_decref(request);
    return result < 0 ? NULL : json_incref(answer);
}

char *review_journal(const struct project *project)
{
    return project_owners_file(project, "journal");
}
