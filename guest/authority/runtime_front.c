#include "guest/authority/runtime_front.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/authority/container_trust.h"
#include "guest/authority/runtime_call.h"
#include "guest/authority/runtime_spec.h"
#include "guest/authority/trust_files.h"
#include "guest/authority/trust_paths.h"

#define CRUN "/usr/bin/crun"
#define FRONT GUEST_SCRIPTS "/crun-front"
/* As in that script. */
#define REAL_CRUN GUEST_SCRIPTS "/crun"

enum {
    CANNOT_EXECUTE = 127
};

/* podman may start it at any moment, so there is never a time without one. */
static int replace_crun(const char *program, struct error *error)
{
    static const char draft[] = CRUN ".draft";
    unlink(draft);
    if (link(program, draft) < 0 || rename(draft, CRUN) < 0)
        return error_errno(error, "cannot replace " CRUN);
    /* A rename leaves it if both were the same file. */
    unlink(draft);
    return 0;
}

int runtime_front_install(struct error *error)
{
    if (!file_exists(REAL_CRUN) && link(CRUN, REAL_CRUN) < 0)
        return error_errno(error, "cannot set " CRUN " aside");
    return replace_crun(FRONT, error);
}

int runtime_front_remove(struct error *error)
{
    if (!file_exists(REAL_CRUN))
        return 0;
    if (replace_crun(REAL_CRUN, error) < 0)
        return -1;
    unlink(REAL_CRUN);
    return 0;
}

/* Gives a path at which crun can read it, or NULL. Caller frees. */
static char *hand_over(const json_t *document)
{
    AUTO_FREE char *text = runtime_spec_format(document);
    AUTO_CLOSE int fd = memfd_create("yard", 0);
    if (!text || fd < 0 || dprintf(fd, "%s", text) < 0)
        return NULL;
    return text_format("/proc/self/fd/%d", memory_take_fd(&fd));
}

static char *states_folder(const struct runtime_call *call)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    if (call->states)
        return text_copy(call->states);
    return path_join(runtime ? runtime : "/run", "crun");
}

static char *change_config(const struct runtime_call *call)
{
    AUTO_FREE char *path = path_join(call->bundle, "config.json");
    json_auto_t *config = runtime_spec_read(path);
    json_t *process = json_at(config, "process");
    /* A mount of its own is writable even where /dev is not. */
    json_t *mount =
        json_pack("{ss ss ss s[sssss]}", "destination", TRUST_FOLDER, "type", "tmpfs", "source",
                  "tmpfs", "options", "nosuid", "nodev", "noexec", "mode=755", "size=64m");
    if (json_array_append_new(json_at(config, "mounts"), mount) < 0 || !process)
        return NULL;
    AUTO_FREE char *root = path_absolute(call->bundle, json_text(config, "root.path"));
    AUTO_TEXT_LIST struct text_list environment = {0};
    text_list_add_json(&environment, json_at(process, "env"));
    container_trust_plan(call->id, root, json_text(process, "cwd"), &environment);
    json_object_set_new(process, "env", text_list_to_json(&environment));
    return hand_over(config);
}

static char *change_process(const struct runtime_call *call, const char *path,
                            const char *authority)
{
    json_auto_t *process = runtime_spec_read(path);
    if (!process)
        return NULL;
    AUTO_FREE char *states = states_folder(call);
    AUTO_TEXT_LIST struct text_list environment = {0};
    text_list_add_json(&environment, json_at(process, "env"));
    if (!container_trust_join(states, call->id, authority, json_text(process, "cwd"), &environment))
        return NULL;
    json_object_set_new(process, "env", text_list_to_json(&environment));
    return hand_over(process);
}

int runtime_front_main(char **arguments)
{
    const struct runtime_call call = runtime_call_parse((const char *const *)arguments);
    AUTO_BUFFER struct buffer authority = {0};
    const bool acts = call.id && trust_files_read(TRUST_AUTHORITY, &authority);
    AUTO_FREE char *config = NULL;
    AUTO_FREE char *process = NULL;
    if (acts && text_equal(call.verb, "create") && call.bundle)
        config = change_config(&call);
    if (acts && text_equal(call.verb, "exec") && call.process_index)
        process = change_process(&call, arguments[call.process_index], buffer_text(&authority));
    /* Its variables name the files, even if the authority has just been withdrawn. */
    if (call.id && text_equal(call.verb, "start")) {
        AUTO_FREE char *states = states_folder(&call);
        container_trust_install(states, call.id, buffer_text(&authority));
    }

    AUTO_TEXT_LIST struct text_list command = {0};
    text_list_add(&command, CRUN);
    for (size_t i = 1; arguments[i]; i++) {
        text_list_add(&command, process && i == call.process_index ? process : arguments[i]);
        if (config && i == call.verb_index)
            text_list_add_format(&command, "--config=%s", config);
    }
    execv(REAL_CRUN, command.items);
    if (!file_exists(REAL_CRUN))
        execv(CRUN, command.items);
    perror("yard: cannot start crun");
    return CANNOT_EXECUTE;
}
