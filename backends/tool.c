#include "backends/tool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/system.h"
#include "common/text.h"
#include "common/text_list.h"

/* CONTAINER_CONNECTION would make podman the client of some other engine. */
static int run_locally(struct program program, const struct task *task, struct error *error)
{
    static char *const no_variables[] = {NULL};
    AUTO_TEXT_LIST struct text_list environment = {0};
    for (char *const *entry = task->environment ? task->environment : environ; *entry; entry++)
        if (!text_starts(*entry, "CONTAINER_CONNECTION="))
            text_list_add(&environment, *entry);
    program.environment = environment.count ? environment.items : no_variables;
    return program_run(&program, task, error);
}

char *tool_ask(const char *const *arguments, const struct task *task, struct error *error)
{
    AUTO_BUFFER struct buffer answer = {0};
    const struct program program = {
        .arguments = arguments, .timeout_ms = TOOL_QUESTION_MS, .answer = &answer};
    return run_locally(program, task, error) < 0 ? NULL : buffer_take(&answer);
}

json_t *tool_ask_json(const char *const *arguments, const struct task *task, struct error *error)
{
    AUTO_FREE char *text = tool_ask(arguments, task, error);
    json_t *answer = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !answer)
        tool_misheard(arguments, text, error);
    return answer;
}

/* Both tools log through logrus, whose lines are mostly time and level. */
static void report_line(const struct task *task, const char *line)
{
    static const char field[] = " msg=\"";
    const char *found = text_starts(line, "time=") ? strstr(line, field) : NULL;
    const char *message = found ? found + strlen(field) : line;
    size_t length = 0;
    while (message[length] && !(found && message[length] == '"'))
        length += message[length] == '\\' && message[length + 1] ? 2 : 1;
    if (length)
        task_report(task, TASK_DETAIL, "%.*s", (int)length, message);
}

int tool_do(const char *const *arguments, const struct task *task, struct error *error)
{
    const struct program program = {.arguments = arguments, .line = report_line};
    return run_locally(program, task, error);
}

int tool_misheard(const char *const *arguments, const char *answer, struct error *error)
{
    AUTO_BUFFER struct buffer command = {0};
    for (; *arguments; arguments++)
        buffer_printf(&command, "%s%s", command.length ? " " : "", *arguments);
    error_fail(error, "`%s` did not print what yard expects", command.data);
    return program_quote(error, answer);
}

unsigned tool_major_version(const char *text)
{
    return (unsigned)strtoul(text + strcspn(text, "0123456789"), NULL, 10);
}
