#include "daemon/init/user/ask_tool.h"

#include <string.h>

#include "common/os/environment.h"
#include "common/os/program.h"
#include "common/text.h"
#include "daemon/init/user/user_files.h"

enum {
    ANSWER_MS = 30000
};

/* direnv and an active virtualenv put folders of the repo on the PATH. */
static char *path_outside_repo(const struct survey *survey)
{
    const char *path = task_getenv(survey->task, "PATH");
    AUTO_FREE char *folders = text_copy(path ? path : "/usr/bin:/bin");
    struct buffer kept = {0};
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        if (!survey_distrusts_path(survey, folder))
            buffer_printf(&kept, "%s%s", kept.length ? ":" : "", folder);
    /* An empty PATH would stand for the current folder. */
    if (!kept.length)
        buffer_add_text(&kept, "/usr/bin:/bin");
    return buffer_take(&kept);
}

static void fill_environment(const struct survey *survey, struct text_list *environment)
{
    /* The programs that choose between versions of a tool need these. */
    static const char *const folders[] = {"HOME",           "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                          "XDG_CACHE_HOME", "RUSTUP_HOME",     "JAVA_HOME",
                                          "PYENV_ROOT",     "RBENV_ROOT",      "VOLTA_HOME",
                                          "COREPACK_HOME",  "ASDF_DATA_DIR",   "MISE_DATA_DIR"};
    static const char *const no_downloads[] = {"COREPACK_ENABLE_NETWORK=0", "RUSTUP_AUTO_INSTALL=0",
                                               "GOTOOLCHAIN=local", "MISE_AUTO_INSTALL=false",
                                               NULL};
    AUTO_FREE char *path = path_outside_repo(survey);
    environment_set(environment, "PATH", path);
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *value = user_files_variable(survey, folders[i]);
        if (value && !survey_distrusts_path(survey, value))
            environment_set(environment, folders[i], value);
    }
    environment_add_vector(environment, (char *const *)no_downloads);
}

char *ask_tool_find(const struct survey *survey, const char *name)
{
    AUTO_TEXT_LIST struct text_list environment = {0};
    fill_environment(survey, &environment);
    const struct task task = {.cancel_fd = -1, .environment = environment.items};
    AUTO_FREE char *program = program_find(&task, name);
    return program && !survey_distrusts_path(survey, program) ? text_copy(program) : NULL;
}

char *ask_tool(const struct survey *survey, const struct question *question)
{
    AUTO_FREE char *found = ask_tool_find(survey, question->arguments[0]);
    if (!found)
        return NULL;
    AUTO_TEXT_LIST struct text_list environment = {0};
    fill_environment(survey, &environment);
    environment_add_vector(&environment, (char *const *)question->variables);
    struct task task = *survey->task;
    task.environment = environment.items;
    struct buffer output = {0};
    const struct program program = {
        .arguments = question->arguments, .timeout_ms = ANSWER_MS, .output = &output};
    struct error ignored;
    program_run(&program, &task, &ignored);
    return buffer_take(&output);
}
