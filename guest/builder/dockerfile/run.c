#include "guest/builder/dockerfile/run.h"

#include <ctype.h>
#include <string.h>

#include "common/digest.h"
#include "common/json.h"
#include "common/text.h"
#include "guest/builder/dockerfile/mount.h"
#include "guest/builder/dockerfile/words.h"

/* Each step has its own /dev, so a mount there leaves no trace in the image. */
#define SCRIPTS_FOLDER "/dev/"

/* podman cannot put a secret in a variable, so the command first reads a script that does. */
static int add_secret_variable(const struct scope *scope, struct step *step, json_t *mount,
                               const char *id, struct error *error)
{
    AUTO_FREE char *variable = words_expand(json_text(mount, "env"), scope->stage_variables);
    if (!variable || !text_is_plain(variable, "_") || isdigit((unsigned char)*variable))
        return error_fail(error,
                          "yard cannot put a secret in the variable %s: a shell must be "
                          "able to set it",
                          json_text(mount, "env"));
    AUTO_FREE char *pair = text_format("%s=%s", variable, id);
    AUTO_FREE char *script = text_format("secret-%s-%s", variable, digest_of_text(pair, 8).text);
    const bool is_required = words_is_true(json_text(mount, "required"));
    json_object_set_new(scope->result->secrets, script,
                        json_pack("{so ss sb}", "id", json_string_nocheck(id), "variable", variable,
                                  "required", is_required));
    text_list_add_format(&step->flags,
                         "--mount=type=secret,id=%s,target=" SCRIPTS_FOLDER
                         "%s,mode=0444,required=true",
                         script, script);
    buffer_printf(&step->prelude, ". " SCRIPTS_FOLDER "%s; ", script);
    json_object_del(mount, "env");
    return 0;
}

/* podman reuses a step that mounts a stage whenever that stage, too, came from the cache. */
static void depend_on_earlier_stages(const struct scope *scope, struct step *step)
{
    const struct translation_input *input = scope->input;
    json_auto_t *settings = json_pack("[O?O?]", input->arguments, input->contexts);
    AUTO_FREE char *text = json_dumps(settings, JSON_SORT_KEYS);
    buffer_printf(&step->cache_key, "%s%s", buffer_text(&scope->result->text), text ? text : "");
    if (scope->earlier_stage_reads_context && input->context_digest)
        buffer_add_text(&step->cache_key, input->context_digest);
}

static int translate_mount(struct scope *scope, struct step *step, const char *text,
                           struct error *error)
{
    json_auto_t *mount = mount_parse(text, error);
    if (!mount)
        return -1;
    const char *type = json_text(mount, "type");
    AUTO_FREE char *source = scope_resolve(scope, json_text(mount, "from"), scope->stage_variables);
    if (*source)
        json_object_set_new(mount, "from", json_string_nocheck(source));
    if (*source && scope_is_stage(scope, source))
        depend_on_earlier_stages(scope, step);
    if (*source || text_equal(type, "bind"))
        scope_note_path(scope, source, json_text(mount, "source"));

    AUTO_FREE char *id = words_expand(json_text(mount, "id"), scope->stage_variables);
    if (!id && (text_equal(type, "secret") || text_equal(type, "ssh")))
        return error_fail(error,
                          "yard cannot tell which %s is meant by %s: only an ARG of the "
                          "same stage may be used in its id",
                          type, json_text(mount, "id"));
    if (text_equal(type, "ssh"))
        text_list_add_once(&scope->result->ssh_agents, id);
    if (text_equal(type, "secret")) {
        const bool in_variable = json_object_get(mount, "env");
        if (in_variable && add_secret_variable(scope, step, mount, id, error) < 0)
            return -1;
        if (in_variable && !json_object_get(mount, "target"))
            return 0;
        json_object_set_new_nocheck(scope->result->secrets, id,
                                    json_pack("{so}", "id", json_string_nocheck(id)));
    }
    AUTO_FREE char *flag = mount_format(mount);
    text_list_add(&step->flags, flag);
    return 0;
}

static int add_command(struct step *step, struct error *error)
{
    const char *command = step->instruction->arguments;
    const char *prelude = buffer_text(&step->prelude);
    json_auto_t *vector = json_loads(command, 0, NULL);
    if (!vector && step->instruction->heredocs.length == 0 && strstr(command, " << ")) {
        /* podman would take a shift for a heredoc, but not within one. */
        buffer_add_text(&step->arguments, "<<END_OF_COMMAND");
        buffer_printf(&step->following, "%s%s\nEND_OF_COMMAND\n", prelude, command);
        buffer_add_text(&step->cache_key, step->following.data);
    } else if (!*prelude) {
        buffer_add_text(&step->arguments, command);
    } else if (json_is_array(vector)) {
        json_auto_t *wrapped = json_pack("[sss+s]", "/bin/sh", "-c", prelude, "exec \"$@\"", "sh");
        json_array_extend(wrapped, vector);
        AUTO_FREE char *text = json_dumps(wrapped, 0);
        buffer_add_text(&step->arguments, text);
    } else if (!text_starts(command, "<<")) {
        buffer_printf(&step->arguments, "%s%s", prelude, command);
    } else if (text_starts(buffer_text(&step->instruction->heredocs), "#!")) {
        return error_fail(error, "yard cannot give a secret as a variable to a heredoc that "
                                 "starts with #!; mount the secret as a file");
    } else {
        buffer_add_text(&step->arguments, command);
        buffer_printf(&step->following, "%s\n", prelude);
    }
    return 0;
}

int run_translate(struct scope *scope, struct step *step, struct error *error)
{
    const struct instruction *instruction = step->instruction;
    for (size_t i = 0; i < instruction->flags.count; i++) {
        const char *flag = instruction->flags.items[i];
        if (text_starts(flag, "--mount=")) {
            if (translate_mount(scope, step, flag + strlen("--mount="), error) < 0)
                return -1;
        } else if (text_starts(flag, "--network=")) {
            text_list_add(&step->flags, flag);
        } else if (!text_equal(flag, "--security=sandbox")) {
            return error_fail(error, "yard cannot build RUN %s: podman has no such flag", flag);
        }
    }
    /* podman 5.4 leaves heredocs out of its key, and 5.8 the space around them. */
    buffer_add_text(&step->cache_key, buffer_text(&instruction->heredocs));
    if (scope->input->uncached && text_list_has(scope->input->uncached, scope_stage(scope)))
        buffer_add_text(&step->cache_key, digest_random(32).text);
    if (add_command(step, error) < 0)
        return -1;
    /* A secret that nobody gives mounts nothing, but its name is a part of podman's key. */
    if (step->cache_key.length > 0)
        text_list_add_format(&step->flags, "--mount=type=secret,id=cache-key-%s",
                             digest_of_text(step->cache_key.data, 24).text);
    return 0;
}
