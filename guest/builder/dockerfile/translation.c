#include "guest/builder/dockerfile/translation.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#include "common/os/path.h"
#include "common/text.h"
#include "guest/builder/dockerfile/run.h"
#include "guest/builder/dockerfile/scope.h"
#include "guest/builder/dockerfile/words.h"

static void free_step(struct step *step)
{
    text_list_free(&step->flags);
    buffer_free(&step->arguments);
    buffer_free(&step->following);
    buffer_free(&step->prelude);
    buffer_free(&step->cache_key);
}

static void end_stage(struct scope *scope, bool last)
{
    const struct translation_input *input = scope->input;
    const char *stage = scope_stage(scope);
    const bool is_target = input->target ? stage && !strcasecmp(stage, input->target) : last;
    if (is_target && input->last_instruction)
        buffer_printf(&scope->result->text, "%s\n", input->last_instruction);
    scope->earlier_stage_reads_context |= scope->stage_reads_context;
    json_object_clear(scope->stage_variables);
}

static void add_copy(const struct scope *scope, struct step *step, const char *context)
{
    AUTO_FREE char *copy = text_format("COPY --from=%s / /", context);
    buffer_printf(&step->following, "%s\n", copy);
    json_object_set_new_nocheck(scope->result->written, copy, json_string(""));
}

static int translate_from(struct scope *scope, struct step *step, struct error *error)
{
    const char *rest = step->instruction->arguments;
    AUTO_FREE char *base = words_next(&rest);
    AUTO_FREE char *as = words_next(&rest);
    AUTO_FREE char *name = words_next(&rest);
    if (!base || *rest || (as && (!name || strcasecmp(as, "AS") != 0)))
        return error_fail(error, "FROM requires either one or three arguments");
    end_stage(scope, false);
    AUTO_FREE char *source = scope_resolve(scope, base, scope->global_variables);
    AUTO_FREE char *stage = words_lower_case(name ? name : "");
    json_t *shell = json_object_get(scope->shells, source);
    json_object_set_nocheck(scope->shells, stage, shell ? shell : json_null());
    text_list_add(&scope->result->stages, stage);
    text_list_add_all(&step->flags, &step->instruction->flags);
    /* podman starts a stage only from an image, so other contexts are copied onto an empty one. */
    const char *context = json_string_value(json_object_get(scope->input->contexts, source));
    const bool is_folder =
        context && !text_starts(context, "docker-image://") && !text_starts(context, "input:");
    const bool from_scratch = is_folder || text_equal(context, "docker-image://scratch");
    buffer_printf(&step->arguments, "%s%s%s", from_scratch ? "scratch" : source, name ? " AS " : "",
                  stage);
    if (is_folder) {
        add_copy(scope, step, source);
        scope_note_path(scope, source, "/");
    }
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

/* `words` are a COPY's sources, and then its destination. */
static bool are_patterns_without_match(const struct text_list *words, const char *folder)
{
    for (size_t i = 0; i + 1 < words->count; i++) {
        const char *word = words->items[i];
        if (!strpbrk(word, "*?[") || strpbrk(word, "$<:") || strstr(word, "**"))
            return false;
        AUTO_FREE char *tidy = path_absolute("/", word);
        AUTO_FREE char *pattern = path_join(folder, tidy + 1);
        glob_t found = {0};
        const int result = glob(pattern, GLOB_PERIOD | GLOB_NOSORT, NULL, &found);
        globfree(&found);
        if (result != GLOB_NOMATCH)
            return false;
    }
    return words->count > 1;
}

static void translate_copy(struct scope *scope, struct step *step)
{
    const struct instruction *instruction = step->instruction;
    AUTO_FREE char *source = NULL;
    for (size_t i = 0; i < instruction->flags.count; i++) {
        const char *flag = instruction->flags.items[i];
        if (text_starts(flag, "--from=") && !source) {
            source = scope_resolve(scope, flag + strlen("--from="), scope->stage_variables);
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
            scope_note_path(scope, source ? source : TRANSLATION_MAIN_CONTEXT, words.items[i]);
    /* `COPY .npmrc* ./` is the way to copy a file if it is there, but podman wants a match. */
    const char *folder = scope->input->main_folder;
    if (!source && folder && are_patterns_without_match(&words, folder)) {
        text_list_free(&step->flags);
        text_list_add(&step->flags, "--from=" TRANSLATION_EMPTY_CONTEXT);
        buffer_add_text(&step->arguments, "/. /");
    } else {
        buffer_add_text(&step->arguments, instruction->arguments);
    }
}

/* podman would use /bin/sh for a CMD or ENTRYPOINT that is no array, whatever SHELL has said. */
static void translate_command(const struct scope *scope, struct step *step)
{
    const char *command = step->instruction->arguments;
    json_auto_t *vector = json_loads(command, 0, NULL);
    json_auto_t *shell = json_copy(json_object_get(scope->shells, scope_stage(scope)));
    AUTO_FREE char *text = NULL;
    if (!json_is_array(vector) && *command &&
        json_array_append_new(shell, json_string(command)) == 0)
        text = json_dumps(shell, 0);
    buffer_add_text(&step->arguments, text ? text : command);
}

/* podman takes the text of ${NAME:?text} for a default, and fails only if there is none. */
static void take_out_unset_messages(struct buffer *arguments, json_t *unset_messages)
{
    AUTO_FREE char *text = buffer_take(arguments);
    char quote = '\0';
    for (const char *at = text; *at;) {
        char name[128], message[1024];
        int length = 0;
        if (quote != '\'' && *at == '$')
            sscanf(at, "${%127[A-Za-z0-9_]:?%1023[^{}]}%n", name, message, &length);
        if (length > 0) {
            json_object_set_new(unset_messages, name, json_string_nocheck(message));
            buffer_printf(arguments, "${%s:?}", name);
        } else {
            words_follow_quote(*at, &quote);
            length = *at == '\\' && quote != '\'' && at[1] ? 2 : 1;
            buffer_add(arguments, at, (size_t)length);
        }
        at += length;
    }
}

/* The others leave their variables to a shell. */
static bool expands_variables(const char *keyword)
{
    static const char *const others[] = {"RUN",         "CMD",   "ENTRYPOINT",
                                         "HEALTHCHECK", "SHELL", "ONBUILD"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_equal(keyword, others[i]))
            return false;
    return true;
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
    buffer_printf(&result->text, "%s\n%s%s", line.data, buffer_text(&step->following),
                  buffer_text(&step->instruction->heredocs));
}

static int translate(struct scope *scope, const struct instruction *instruction,
                     const char *next_keyword, struct error *error)
{
    __attribute__((cleanup(free_step))) struct step step = {.instruction = instruction};
    const char *keyword = instruction->keyword;
    int result = 0;
    if (text_equal(keyword, "ARG"))
        scope_declare(scope, instruction->arguments);
    if (text_equal(keyword, "FROM")) {
        result = translate_from(scope, &step, error);
    } else if (!scope_stage(scope) && !text_equal(keyword, "ARG")) {
        result = error_fail(error, "%s comes before any FROM", keyword);
    } else if (text_equal(keyword, "COPY") || text_equal(keyword, "ADD")) {
        translate_copy(scope, &step);
    } else if (text_equal(keyword, "RUN")) {
        result = run_translate(scope, &step, error);
    } else if (text_equal(keyword, "CMD") || text_equal(keyword, "ENTRYPOINT")) {
        text_list_add_all(&step.flags, &instruction->flags);
        translate_command(scope, &step);
    } else {
        text_list_add_all(&step.flags, &instruction->flags);
        buffer_add_text(&step.arguments, instruction->arguments);
    }
    if (result < 0)
        return error_wrap(error, "line %zu of the Dockerfile", instruction->line);
    if (text_equal(keyword, "SHELL"))
        json_object_set_new_nocheck(scope->shells, scope_stage(scope),
                                    json_loads(instruction->arguments, 0, NULL));
    /* podman makes the folder only with the next layer, which may give it another owner. */
    if (text_equal(keyword, "WORKDIR") && !text_equal(next_keyword, "RUN"))
        add_copy(scope, &step, TRANSLATION_EMPTY_CONTEXT);
    if (expands_variables(keyword))
        take_out_unset_messages(&step.arguments, scope->result->unset_messages);
    write_step(scope->result, &step);
    return 0;
}

int translation_make(const struct dockerfile *dockerfile, const struct translation_input *input,
                     struct translation *translation, struct error *error)
{
    json_auto_t *global_variables = json_object();
    json_auto_t *stage_variables = json_object();
    json_auto_t *shells = json_object();
    struct scope scope = {.input = input,
                          .result = translation,
                          .global_variables = global_variables,
                          .stage_variables = stage_variables,
                          .shells = shells};
    *translation = (struct translation){.written = json_object(),
                                        .unset_messages = json_object(),
                                        .paths = json_object(),
                                        .secrets = json_object()};
    if (dockerfile->escape != '\\')
        buffer_printf(&translation->text, "# escape=%c\n", dockerfile->escape);
    for (size_t i = 0; i < dockerfile->count; i++) {
        const struct instruction *instruction = &dockerfile->instructions[i];
        const char *next_keyword = i + 1 < dockerfile->count ? instruction[1].keyword : NULL;
        if (translate(&scope, instruction, next_keyword, error) < 0)
            return -1;
    }
    end_stage(&scope, true);
    return 0;
}

void translation_free(struct translation *translation)
{
    buffer_free(&translation->text);
    json_decref(translation->written);
    json_decref(translation->unset_messages);
    json_decref(translation->paths);
    json_decref(translation->secrets);
    text_list_free(&translation->stages);
    text_list_free(&translation->images);
    text_list_free(&translation->ssh_agents);
    *translation = (struct translation){0};
}
