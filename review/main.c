/*
 * yard-review ACTION copies a project for a workspace, and brings the changes back. It reads one
 * JSON object, and writes one line: the result, or {"error": …}. Only yardd runs it.
 */
#include <git2.h>
#include <signal.h>
#include <stdio.h>

#include "common/json.h"
#include "common/text.h"
#include "review/changes/actions.h"
#include "review/copy/copy.h"

static const struct action {
    const char *name;
    json_t *(*run)(const struct review_request *request, struct error *error);
} actions[] = {
    {"copy", copy_repo},      {"baseline", copy_touched}, {"diff", actions_diff},
    {"apply", actions_apply}, {"undo", actions_undo},     {"recover", actions_recover},
};

static const struct action *find_action(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(name, actions[i].name))
            return &actions[i];
    return NULL;
}

static json_t *run(const char *name, struct text_list *notices, struct error *error)
{
    const struct action *action = find_action(name);
    if (!action) {
        error_record(error, ERROR_USAGE,
                     "usage: yard-review copy|baseline|diff|apply|undo|recover <REQUEST");
        return NULL;
    }
    json_error_t problem;
    json_auto_t *object = json_loadf(stdin, 0, &problem);
    if (!json_is_object(object)) {
        error_record(error, ERROR_USAGE, "the request is no JSON object: %s", problem.text);
        return NULL;
    }
    AUTO_REVIEW_REQUEST struct review_request request = {0};
    if (review_request_parse(object, &request, error) < 0)
        return NULL;
    request.notices = notices;
    return action->run(&request, error);
}

static json_t *describe_error(const struct error *error)
{
    return json_pack("{s{ss so so}}", "error", "code", error_code_name(error->code), "message",
                     json_printable(error->message), "hint", json_printable(error->hint));
}

int main(int count, char **arguments)
{
    /* A limit on the size of files is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    git_libgit2_init();
    struct error error = {0};
    AUTO_TEXT_LIST struct text_list notices = {0};
    json_auto_t *result = run(count == 2 ? arguments[1] : NULL, &notices, &error);
    json_auto_t *answer = result ? json_incref(result) : describe_error(&error);
    if (notices.count)
        json_object_set_new(answer, "notices", text_list_to_json(&notices));
    git_libgit2_shutdown();
    if (json_dumpf(answer, stdout, JSON_COMPACT) < 0 || puts("") < 0 || fflush(stdout) != 0)
        return 1;
    return result ? 0 : 1;
}
