#include "guest/builder/solve/leftovers.h"

#include <glob.h>
#include <string.h>

#include "common/log.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/text_list.h"

#define STATE_FILE "/userdata/buildah.json"

enum {
    STATE_LIMIT = 16 << 20
};

static void add_if_marked(const char *state_file, const char *mark, struct text_list *containers)
{
    AUTO_BUFFER struct buffer state = {0};
    struct error ignored;
    if (file_read(state_file, STATE_LIMIT, &state, &ignored) < 0 ||
        !strstr(buffer_text(&state), mark))
        return;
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
        add_if_marked(found.gl_pathv[i], mark, &containers);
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
