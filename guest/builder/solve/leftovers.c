#include "guest/builder/solve/leftovers.h"

#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/json.h"
#include "common/log.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/text_list.h"

#define MERGED "/merged"
#define STATE_FILE "/userdata/buildah.json"

enum {
    STATE_LIMIT = 16 << 20
};

static int kill_if_rooted_in(void *upper_option, const char *folder, const char *name)
{
    const pid_t pid = (pid_t)strtol(name, NULL, 10);
    AUTO_FREE char *path = text_format("%s/%s/mountinfo", folder, name);
    AUTO_BUFFER struct buffer mounts = {0};
    struct error ignored;
    if (pid <= 0 || file_read(path, STATE_LIMIT, &mounts, &ignored) < 0)
        return 0;
    for (char *rest = mounts.data, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, " / / ") && strstr(line, upper_option))
            kill(pid, SIGKILL);
    return 0;
}

/* A step has a session of its own, and lives on if podman dies before passing a signal on. */
static void kill_running_step(const struct buffer *state)
{
    json_auto_t *facts = json_loadb(state->data, state->length, 0, NULL);
    const char *root = json_text(facts, "mountpoint");
    if (!text_ends(root, MERGED))
        return;
    const int layer_length = (int)(strlen(root) - strlen(MERGED));
    AUTO_FREE char *upper_option = text_format("upperdir=%.*s/", layer_length, root);
    file_each("/proc", kill_if_rooted_in, upper_option);
}

static void stop_if_marked(const char *state_file, const char *mark, struct text_list *containers)
{
    AUTO_BUFFER struct buffer state = {0};
    struct error ignored;
    if (file_read(state_file, STATE_LIMIT, &state, &ignored) < 0 ||
        !strstr(buffer_text(&state), mark))
        return;
    kill_running_step(&state);
    AUTO_FREE char *folder = text_slice(state_file, strlen(state_file) - strlen(STATE_FILE));
    text_list_add(containers, path_name(folder));
}

static int remove_marked(const char *mark, struct error *error)
{
    AUTO_BUFFER struct buffer answer = {0};
    const struct program question = {
        .arguments = PROGRAM_ARGUMENTS("podman", "unshare", "printenv", "CONTAINERS_GRAPHROOT"),
        .answer = &answer};
    if (program_run(&question, NULL, error) < 0)
        return -1;
    AUTO_FREE char *storage = text_trim(buffer_take(&answer));
    AUTO_FREE char *pattern = text_format("%s/*-containers/*" STATE_FILE, storage);
    glob_t found = {0};
    AUTO_TEXT_LIST struct text_list containers = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        stop_if_marked(found.gl_pathv[i], mark, &containers);
    globfree(&found);
    if (containers.count == 0)
        return 0;
    AUTO_TEXT_LIST struct text_list command = {0};
    text_list_add(&command, "podman");
    text_list_add(&command, "rm");
    text_list_add(&command, "--force");
    text_list_add_all(&command, &containers);
    return program_run(&(struct program){.arguments = (const char *const *)command.items}, NULL,
                       error);
}

void leftovers_remove(const char *mark)
{
    struct error error;
    if (remove_marked(mark, &error) < 0)
        log_line("yard-builder: cannot tidy up after a stopped build: %s", error.message);
}
