#include "guest/builder/dockerfile/translation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/digest.h"
#include "common/json.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/builder/dockerfile/mount.h"
#include "guest/builder/dockerfile/reference.h"
#include "guest/builder/dockerfile/words.h"

#define SCRIPTS_FOLDER "/dev/"

struct state {
    const struct translation_input *input;
    struct translation *result;
    json_t *global_variables, *stage_variables; /* those whose values are known */
    bool stage_reads_context, earlier_stage_reads_context;
};

/* One instruction's translation, as it is put together. */
struct step {
    const struct instruction *instruction;
    struct text_list flags;
    struct buffer arguments, heredocs;
    struct buffer prelude;   /* shell commands that must come before a RUN's own */
    struct buffer cache_key; /* what a RUN depends on, and podman would overlook */
};

static void free_step(struct step *step)
{
    text_list_free(&step->flags);
    buffer_free(&step->arguments);
    buffer_free(&step->heredocs);
    buffer_free(&step->prelude);
    buffer_free(&step->cache_key);
}

static const char *current_stage(const struct state *state)
{
    const struct text_list *stages = &state->result->stages;
    return stages->count > 0 ? stages->items[stages->count - 1] : NULL;
}

static void declare_variables(const struct state *state, const char *rest)
{
    json_t *scope = current_stage(state) ? state->stage_variables : state->global_variables;
    while (*rest) {
        AUTO_FREE char *word = words_next(&rest);
        char *fallback = word;
        const char *name = strsep(&fallback, "=");
        json_t *known = json_object_get(state->input->arguments, name);
        if (!known && !fallback)
            known = json_object_get(state->global_variables, name);
        const bool from_podman = text_starts(name, "TARGET") || text_starts(name, "BUILD");
        AUTO_FREE char *value = NULL;
        if (known)
            value = text_copy(json_string_value(known));
        else if (fallback || !from_podman)
            value = words_expand(fallback ? fallback : "", scope);
        if (value)
            json_object_set_new_nocheck(scope, name, json_string_nocheck(value));
        else
            json_object_del(scope, name);
    }
}

static const char *find_context(const struct state *state, const char *name)
{
    AUTO_FREE char *wanted = reference_complete(name);
    const char *key;
    json_t *value;
    json_object_foreach (state->input->contexts, key, value) {
        AUTO_FREE char *offered = reference_complete(key);
        if (strcasecmp(wanted, offered) == 0)
            return key;
    }
    return NULL;
}

static bool is_stage(const struct state *state, const char *name)
{
    return text_list_has(&state->result->stages, name) || !name[strspn(name, "0123456789")];
}

/*
 * What follows FROM or from=: a context, a stage or an image. An image gets its complete name, or
 * podman would take localhost/NAME for it.
 */
static char *resolve_source(const struct state *state, const char *word, const json_t *variables)
{
    AUTO_FREE char *name = words_expand(word, variables);
    if (!name || !*name)
        return text_copy(word);
    AUTO_FREE char *lowered = words_lower_case(name);
    const char *context = find_context(state, name);
    if (context)
        return text_copy(context);
    if (is_stage(state, lowered) || text_equal(name, "scratch"))
        return text_copy(lowered);
    char *image = reference_complete(name);
    text_list_add_once(&state->result->images, image);
    return image;
}

static void note_path(struct state *state, const char *context, const char *path)
{
    if (*context && !json_object_get(state->input->contexts, context)) {
        if (!strchr(context, '$'))
            return;
        const char *key;
        json_t *value;
        json_object_foreach (state->input->contexts, key, value)
            json_object_set_new_nocheck(state->result->paths, key, json_true());
        state->stage_reads_context = true;
        return;
    }
    json_t *paths = state->result->paths;
    AUTO_FREE char *tidy = path_absolute("/", path);
    state->stage_reads_context = true;
    if (text_equal(tidy, "/") || strpbrk(tidy, "$\\") || strstr(tidy, "**"))
        json_object_set_new_nocheck(paths, context, json_true());
    else if (!json_object_get(paths, context))
        json_object_set_new_nocheck(paths, context, json_array());
    json_array_append_new(json_object_get(paths, context), json_string_nocheck(tidy + 1));
}

static void end_stage(struct state *state, bool last)
{
    const struct translation_input *input = state->input;
    const char *stage = current_stage(state);
    const bool is_target = input->target ? stage && !strcasecmp(stage, input->target) : last;
    if (is_target && input->last_instruction)
        buffer_printf(&state->result->text, "%s\n", input->last_instruction);
    state->earlier_stage_reads_context |= state->stage_reads_context;
    json_object_clear(state->stage_variables);
}

static int translate_from(struct state *state, struct step *step, struct error *error)
{
    const char *rest = step->instruction->arguments;
    AUTO_FREE char *base = words_next(&rest);
    AUTO_FREE char *as = words_next(&rest);
    AUTO_FREE char *name = words_next(&rest);
    if (!base || *rest || (as && (!name || strcasecmp(as, "AS") != 0)))
        return error_fail(error, "FROM requires either one or three arguments");
    end_stage(state, false);
    AUTO_FREE char *source = resolve_source(state, base, state->global_variables);
    AUTO_FREE char *stage = words_lower_case(name ? name : "");
    text_list_add(&state->result->stages, stage);
    text_list_add_all(&step->flags, &step->instruction->flags);
    buffer_printf(&step->arguments, "%s%s%s", source, name ? " AS " : "", stage);
    return 0;
}

static void list_arguments(const char *rest, struct text_list *words)
{
    json_auto_t *array = json_loads(rest, 0, NULL);
    text_list_add_json(words, array);
    while (!json_is_array(array) && *rest) {
        AUTO_FREE char *word = words_next(&rest);
        AUTO_FREE char *unquoted = words_unquote(word);
        text_list_add(words, unquoted);
    }
}

static void translate_copy(struct state *state, struct step *step)
{
    const struct instruction *instruction = step->instruction;
    AUTO_FREE char *source = NULL;
    for (size_t i = 0; i < instruction->flags.count; i++) {
        const char *flag = instruction->flags.items[i];
        if (text_starts(flag, "--from=") && !source) {
            source = resolve_source(state, flag + strlen("--from="), state->stage_variables);
            text_list_add_format(&step->flags, "--from=%s", source);
        } else if (!text_equal(flag, "--link") && !text_starts(flag, "--link=")) {
            /* --link only lets a layer be reused more often, and podman 5.4 refuses it. */
            text_list_add(&step->flags, flag);
        }
    }
    AUTO_TEXT_LIST struct text_list words = {0};
    list_arguments(instruction->arguments, &words);
    for (size_t i = 0; i + 1 < words.count; i++)
        if (!text_starts(words.items[i], "<<") && !strstr(words.items[i], "://"))
            note_path(state, source ? source : TRANSLATION_MAIN_CONTEXT, words.items[i]);
    buffer_add_text(&step->arguments, instruction->arguments);
}

/* podman cannot put a secret in a variable, so the command first reads a script that does. */
static int add_secret_variable(const struct state *state, struct step *step, json_t *mount,
                               const char *id, struct error *error)
{
    AUTO_FREE char *variable = words_expand(json_text(mount, "env"), state->stage_variables);
    if (!variable || !text_is_plain(variable, "_") || isdigit((unsigned char)*variable))
        return error_fail(error,
                          "yard cannot put a secret in the variable %s: a shell must be "
                          "able to set it",
                          json_text(mount, "env"));
    AUTO_FREE char *pair = text_format("%s=%s", variable, id);
    AUTO_FREE char *script = text_format("secret-%s-%s", variable, digest_of_text(pair, 8).text);
    const char *required = json_text(mount, "required");
    json_object_set_new(state->result->secrets, script,
                        json_pack("{so ss sb}", "id", json_string_nocheck(id), "variable", variable,
                                  "required", *required && strchr("tT1", *required)));
    text_list_add_format(&step->flags,
                         "--mount=type=secret,id=%s,target=" SCRIPTS_FOLDER
                         "%s,mode=0444,required=true",
                         script, script);
    buffer_printf(&step->prelude, ". " SCRIPTS_FOLDER "%s; ", script);
    json_object_del(mount, "env");
    return 0;
}

/* podman reuses a step that mounts a stage whenever that stage, too, came from the cache. */
static void depend_on_earlier_stages(const struct state *state, struct step *step)
{
    const struct translation_input *input = state->input;
    json_auto_t *settings = json_pack("[O?O?]", input->arguments, input->contexts);
    AUTO_FREE char *text = json_dumps(settings, JSON_SORT_KEYS);
    buffer_printf(&step->cache_key, "%s%s", buffer_text(&state->result->text), text ? text : "");
    if (state->earlier_stage_reads_context && input->context_digest)
        buffer_add_text(&step->cache_key, input->context_digest);
}

static int translate_mount(struct state *state, struct step *step, const char *text,
                           struct error *error)
{
    json_auto_t *mount = mount_parse(text, error);
    if (!mount)
        return -1;
    const char *type = json_text(mount, "type");
    AUTO_FREE char *source =
        resolve_source(state, json_text(mount, "from"), state->stage_variables);
    if (*source)
        json_object_set_new(mount, "from", json_string_nocheck(source));
    if (*source && is_stage(state, source))
        depend_on_earlier_stages(state, step);
    if (*source || text_equal(type, "bind"))
        note_path(state, source, json_text(mount, "source"));

    AUTO_FREE char *id = words_expand(json_text(mount, "id"), state->stage_variables);
    if (!id && (text_equal(type, "secret") || text_equal(type, "ssh")))
        return error_fail(error,
                          "yard cannot tell which %s is meant by %s: only an ARG of the "
                          "same stage may be used in its id",
                          type, json_text(mount, "id"));
    if (text_equal(type, "ssh"))
        text_list_add_once(&state->result->ssh_agents, id);
    if (text_equal(type, "secret")) {
        const bool in_variable = json_object_get(mount, "env");
        if (in_variable && add_secret_variable(state, step, mount, id, error) < 0)
            return -1;
        if (in_variable && !json_object_get(mount, "target"))
            return 0;
        json_object_set_new_nocheck(state->result->secrets, id,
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
    if (!*prelude) {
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
        buffer_printf(&step->heredocs, "%s\n", prelude);
    }
    return 0;
}

static int translate_run(struct state *state, struct step *step, struct error *error)
{
    const struct instruction *instruction = step->instruction;
    for (size_t i = 0; i < instruction->flags.count; i++) {
        const char *flag = instruction->flags.items[i];
        if (text_starts(flag, "--mount=")) {
            if (translate_mount(state, step, flag + strlen("--mount="), error) < 0)
                return -1;
        } else if (text_starts(flag, "--network=")) {
            text_list_add(&step->flags, flag);
        } else if (!text_equal(flag, "--security=sandbox")) {
            return error_fail(error, "yard cannot build RUN %s: podman has no such flag", flag);
        }
    }
    /* podman 5.4 leaves heredocs out of its key, and 5.8 the space around them. */
    buffer_add_text(&step->cache_key, buffer_text(&instruction->heredocs));
    if (state->input->uncached && text_list_has(state->input->uncached, current_stage(state)))
        buffer_add_text(&step->cache_key, digest_random(32).text);
    /* A secret that nobody gives mounts nothing, but its name is a part of podman's key. */
    if (step->cache_key.length > 0)
        text_list_add_format(&step->flags, "--mount=type=secret,id=cache-key-%s",
                             digest_of_text(step->cache_key.data, 24).text);
    return add_command(step, error);
}

static void write_step(struct translation *result, const struct step *step)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_text(&line, step->instruction->keyword);
    for (size_t i = 0; i < step->flags.count; i++)
        buffer_printf(&line, " %s", step->flags.items[i]);
    buffer_printf(&line, " %s", buffer_text(&step->arguments));
    json_object_set_new_nocheck(result->written, line.data,
                                json_string_nocheck(step->instruction->written));
    buffer_printf(&result->text, "%s\n%s%s", line.data, buffer_text(&step->heredocs),
                  buffer_text(&step->instruction->heredocs));
}

static int translate(struct state *state, const struct instruction *instruction,
                     struct error *error)
{
    __attribute__((cleanup(free_step))) struct step step = {.instruction = instruction};
    const char *keyword = instruction->keyword;
    int result = 0;
    if (text_equal(keyword, "ARG"))
        declare_variables(state, instruction->arguments);
    if (text_equal(keyword, "FROM")) {
        result = translate_from(state, &step, error);
    } else if (!current_stage(state) && !text_equal(keyword, "ARG")) {
        result = error_fail(error, "%s comes before any FROM", keyword);
    } else if (text_equal(keyword, "COPY") || text_equal(keyword, "ADD")) {
        translate_copy(state, &step);
    } else if (text_equal(keyword, "RUN")) {
        result = translate_run(state, &step, error);
    } else {
        text_list_add_all(&step.flags, &instruction->flags);
        buffer_add_text(&step.arguments, instruction->arguments);
    }
    if (result < 0)
        return error_wrap(error, "line %zu of the Dockerfile", instruction->line);
    write_step(state->result, &step);
    return 0;
}

int translation_make(const struct dockerfile *dockerfile, const struct translation_input *input,
                     struct translation *translation, struct error *error)
{
    json_auto_t *global_variables = json_object();
    json_auto_t *stage_variables = json_object();
    struct state state = {.input = input,
                          .result = translation,
                          .global_variables = global_variables,
                          .stage_variables = stage_variables};
    *translation = (struct translation){
        .written = json_object(), .paths = json_object(), .secrets = json_object()};
    if (dockerfile->escape != '\\')
        buffer_printf(&translation->text, "# escape=%c\n", dockerfile->escape);
    for (size_t i = 0; i < dockerfile->count; i++)
        if (translate(&state, &dockerfile->instructions[i], error) < 0)
            return -1;
    end_stage(&state, true);
    return 0;
}

void translation_free(struct translation *translation)
{
    buffer_free(&translation->text);
    json_decref(translation->written);
    json_decref(translation->paths);
    json_decref(translation->secrets);
    text_list_free(&translation->stages);
    text_list_free(&translation->images);
    text_list_free(&translation->ssh_agents);
    *translation = (struct translation){0};
}
