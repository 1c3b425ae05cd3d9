/* The git config that a VM gets. */
#include <string.h>

#include "common/os/program.h"
#include "common/text.h"
#include "config/git.h"

static void add_quoted(struct buffer *config, const char *key, const char *value)
{
    buffer_printf(config, "\t%s = \"", key);
    for (; *value; value++) {
        buffer_add_text(config, *value == '"' || *value == '\\' ? "\\" : "");
        buffer_add(config, value, 1);
    }
    buffer_add_text(config, "\"\n");
}

char *git_identity(const struct task *task)
{
    AUTO_BUFFER struct buffer output = {0};
    struct buffer config = {0};
    struct error ignored;
    const struct program program = {
        .arguments = PROGRAM_ARGUMENTS("git", "config", "--global", "--includes", "--get-regexp",
                                       "^user\\.(name|email)$"),
        .output = &output,
        .timeout_ms = 5000,
    };
    program_run(&program, task, &ignored);
    /* To git in the VM, a worktree that is not shared looks deleted. */
    buffer_add_text(&config, "[gc]\n\tworktreePruneExpire = never\n");
    buffer_add_text(&config, "[safe]\n\tdirectory = *\n[user]\n");
    for (char *rest = output.data, *line; (line = strsep(&rest, "\n"));) {
        const char *key = strsep(&line, " ");
        if (line && (text_equal(key, "user.name") || text_equal(key, "user.email")))
            add_quoted(&config, key + strlen("user."), line);
    }
    return buffer_take(&config);
}
