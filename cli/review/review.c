#include "cli/review/review.h"

#include "cli/output.h"
#include "cli/review/patch.h"
#include "cli/review/summary.h"
#include "cli/yardd.h"
#include "common/text.h"

static void print_diff(const json_t *result, bool has_patches)
{
    const json_t *changes = json_at(result, "changes");
    if (!json_array_size(changes)) {
        output_step("There are no changes to apply.");
        return;
    }
    if (has_patches)
        for (size_t i = 0; i < json_array_size(changes); i++)
            review_print_patch(json_array_get(changes, i));
    else
        review_print_list(changes);
    AUTO_FREE char *totals = review_totals(changes);
    const char *remark = has_patches ? "# " : "";
    output_line("%s%s", remark, totals);
    output_line("%sdigest %s", remark, json_text(result, "digest"));
}

static void print_applied(const json_t *changes, const json_t *subject)
{
    if (!json_array_size(changes)) {
        output_step("There are no changes to apply.");
        return;
    }
    AUTO_FREE char *totals = review_totals(changes);
    review_print_list(changes);
    output_line("%s", totals);
    if (json_at(subject, "run"))
        output_line("`yard runs undo %s` takes that back.", json_text(subject, "run"));
    else
        output_line("`yard workspace undo %s` takes that back.", json_text(subject, "workspace"));
}

static void print_undone(const json_t *paths)
{
    for (size_t i = 0; i < json_array_size(paths); i++)
        output_line("undone  %s", json_text_item(paths, i));
    output_line("The last apply has been taken back.");
}

static int add_texts(json_t *fields, const char *digest, char *const *paths, size_t count,
                     struct error *error)
{
    if (digest)
        json_object_set_new(fields, "digest", json_printable(digest));
    json_auto_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, json_string(paths[i])) < 0)
            return error_set(error, ERROR_USAGE, "the path %s is not valid UTF-8; name its folder",
                             paths[i]);
    return json_object_set(fields, "paths", list);
}

int review_verb(const struct invocation *invocation, const char *action, json_t *subject,
                char *const *paths, size_t count, struct error *error)
{
    json_auto_t *fields = subject;
    const bool is_diff = text_equal(action, "diff");
    const bool wants_patches = is_diff && !json_flag(invocation->options, "stat");
    json_object_set_new(fields, "action", json_string(action));
    json_object_set_new(fields, "patch", json_boolean(wants_patches));
    if (add_texts(fields, invocation_value(invocation, "digest"), paths, count, error) < 0)
        return -1;
    json_auto_t *result = yardd_list("changes", json_incref(fields), error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    if (is_diff)
        print_diff(result, wants_patches);
    else if (text_equal(action, "apply"))
        print_applied(json_at(result, "changes"), fields);
    else
        print_undone(json_at(result, "paths"));
    if (is_diff && json_flag(result, "unfetched_commits")) {
        fflush(stdout);
        output_notice(
            "the workspace has commits that the repo lacks; `git fetch yard::%s` takes them",
            json_text(fields, "workspace"));
    }
    return 0;
}
