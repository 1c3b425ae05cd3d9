#include "guest/builder/solve/steps.h"

#include <stdlib.h>
#include <string.h>

#include "common/json.h"
#include "common/text.h"

#define DIGITS "0123456789"
#define ERROR_MARK "Error: "
#define STEP_FAILED "building at STEP \""
#define VARIABLE_UNSET " is not allowed to be unset"
#define FILE_MISSING "copier: stat: "
#define COMMAND_FAILED "while running runtime: exit status "

enum {
    FAILURE_LIMIT = 1 << 20
};

/* After a heredoc's instruction, podman shows how its text begins. */
static const char *find_written(const struct steps *steps, const char *shown)
{
    const char *translated;
    json_t *written = json_object_get(steps->translation->written, shown);
    if (written)
        return json_string_value(written);
    json_object_foreach (steps->translation->written, translated, written)
        if (text_starts(shown, translated) && text_starts(shown + strlen(translated), " ("))
            return json_string_value(written);
    return NULL;
}

static void begin_step(struct steps *steps, unsigned long stage, const char *place,
                       const char *shown)
{
    const char *written = find_written(steps, shown);
    if (written && !*written)
        return;
    if (!written) {
        const bool mounts = strncasecmp(shown, "RUN --", 6) == 0 && strstr(shown, "--mount=");
        steps->inherited_files |=
            mounts || !strncasecmp(shown, "COPY ", 5) || !strncasecmp(shown, "ADD ", 4);
        steps->inherited_secrets |=
            mounts && (strstr(shown, "type=secret") || strstr(shown, "type=ssh"));
    }
    free(steps->instruction);
    steps->instruction = text_copy(written ? written : shown);
    steps->committing = false;
    buffer_free(&steps->failure);
    const struct text_list *stages = &steps->translation->stages;
    const char *name = stage >= 1 && stage <= stages->count ? stages->items[stage - 1] : "";
    if (*name || stages->count == 1)
        progress_begin(steps->progress, "[%s%s%s] %s", name, *name ? " " : "", place,
                       steps->instruction);
    else
        progress_begin(steps->progress, "[stage-%lu %s] %s", stage - 1, place, steps->instruction);
}

/* With several stages, podman's own lines start with "[STAGE/STAGES] ". */
static const char *skip_stage(const char *line, unsigned long *stage)
{
    const char *end = line[0] == '[' ? line + 1 + strspn(line + 1, DIGITS "/") : line;
    *stage = 1;
    if (end == line || !text_starts(end, "] "))
        return line;
    *stage = strtoul(line + 1, NULL, 10);
    return end + 2;
}

static bool is_id(const char *text, size_t length)
{
    return strlen(text) == length && strspn(text, DIGITS "abcdef") == length;
}

static bool is_chatter(const struct steps *steps, const char *line)
{
    return (steps->committing && (is_id(line, 64) || text_starts(line, "Successfully tagged "))) ||
           (text_starts(line, "--> ") && is_id(line + strlen("--> "), 12)) ||
           text_starts(line, "[Warning] one or more build args were not consumed") ||
           (text_starts(line, "time=") && strstr(line, "Try adding \\\"--build-arg")) ||
           text_starts(line, ERROR_MARK STEP_FAILED);
}

void steps_read_line(struct steps *steps, const char *line)
{
    unsigned long stage;
    const char *own = skip_stage(line, &stage);
    if (text_starts(own, "STEP ")) {
        const char *numbers = own + strlen("STEP ");
        const size_t length = strspn(numbers, DIGITS "/");
        if (length > 0 && text_starts(numbers + length, ": ")) {
            AUTO_FREE char *place = text_slice(numbers, length);
            begin_step(steps, stage, place, numbers + length + 2);
            return;
        }
    }
    if (text_starts(line, ERROR_MARK))
        buffer_free(&steps->failure);
    if (text_starts(line, ERROR_MARK) || steps->failure.length > 0) {
        buffer_printf(&steps->failure, "%s\n", line);
        if (steps->failure.length > FAILURE_LIMIT)
            buffer_free(&steps->failure);
    }
    if (text_starts(line, "--> Using cache "))
        progress_mark_cached(steps->progress);
    else if (text_equal(own, "COMMIT") || text_starts(own, "COMMIT "))
        steps->committing = true;
    else if (!is_chatter(steps, line))
        progress_log(steps->progress, line);
}

static int explain_unset(const struct steps *steps, const char *said, struct error *error)
{
    const char *name = said + strlen(said) - strlen(VARIABLE_UNSET);
    while (name > said && name[-1] != ' ')
        name--;
    AUTO_FREE char *variable = text_slice(name, strcspn(name, " "));
    const char *message = json_text(steps->translation->unset_messages, variable);
    return error_fail(error, "%s: %s", variable, *message ? message : "it must be set");
}

static int explain_failure(const struct steps *steps, struct error *error)
{
    AUTO_FREE char *said = text_trim(text_copy(steps->failure.data + strlen(ERROR_MARK)));
    if (text_ends(said, VARIABLE_UNSET))
        return explain_unset(steps, said, error);
    const char *status = strstr(said, COMMAND_FAILED);
    const char *reason = text_starts(said, STEP_FAILED) ? strstr(said, "\": ") : NULL;
    if (status && steps->instruction)
        return error_fail(error, "process \"%.2000s\" did not complete successfully: exit code: %s",
                          steps->instruction, status + strlen(COMMAND_FAILED));
    const char *missing = strstr(said, FILE_MISSING);
    if (missing && steps->instruction)
        return error_fail(error, "%.2000s: %s", steps->instruction, missing + strlen(FILE_MISSING));
    if (reason && steps->instruction)
        return error_fail(error, "%.2000s: %s", steps->instruction, reason + strlen("\": "));
    return error_fail(error, "%s", said);
}

int steps_explain(const struct steps *steps, struct error *error)
{
    if (steps->failure.length == 0 || error->code == ERROR_CANCELLED)
        return -1;
    return explain_failure(steps, error);
}

void steps_free(struct steps *steps)
{
    free(steps->instruction);
    buffer_free(&steps->failure);
}
