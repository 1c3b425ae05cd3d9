#include "guest/builder/dockerfile/scope.h"

#include <string.h>

#include "common/image_reference.h"
#include "common/os/path.h"
#include "common/text.h"
#include "guest/builder/dockerfile/words.h"

const char *scope_stage(const struct scope *scope)
{
    const struct text_list *stages = &scope->result->stages;
    return stages->count > 0 ? stages->items[stages->count - 1] : NULL;
}

void scope_declare(const struct scope *scope, const char *rest)
{
    json_t *variables = scope_stage(scope) ? scope->stage_variables : scope->global_variables;
    while (*rest) {
        AUTO_FREE char *word = words_next(&rest);
        char *fallback = word;
        const char *name = strsep(&fallback, "=");
        json_t *known = json_object_get(scope->input->arguments, name);
        if (!known && !fallback)
            known = json_object_get(scope->global_variables, name);
        const bool from_podman = text_starts(name, "TARGET") || text_starts(name, "BUILD");
        AUTO_FREE char *value = NULL;
        if (known)
            value = text_copy(json_string_value(known));
        else if (fallback || !from_podman)
            value = words_expand(fallback ? fallback : "", variables);
        if (value)
            json_object_set_new_nocheck(variables, name, json_string_nocheck(value));
        else
            json_object_del(variables, name);
    }
}

static const char *find_context(const struct scope *scope, const char *name)
{
    AUTO_FREE char *wanted = image_reference_complete(name);
    const char *key;
    json_t *value;
    json_object_foreach (scope->input->contexts, key, value) {
        AUTO_FREE char *offered = image_reference_complete(key);
        if (strcasecmp(wanted, offered) == 0)
            return key;
    }
    return NULL;
}

bool scope_is_stage(const struct scope *scope, const char *name)
{
    return text_list_has(&scope->result->stages, name) || !name[strspn(name, "0123456789")];
}

char *scope_resolve(const struct scope *scope, const char *word, const json_t *variables)
{
    AUTO_FREE char *name = words_expand(word, variables);
    if (!name || !*name)
        return text_copy(word);
    AUTO_FREE char *lowered = words_lower_case(name);
    const char *context = find_context(scope, name);
    if (context)
        return text_copy(context);
    if (scope_is_stage(scope, lowered) || text_equal(name, "scratch"))
        return text_copy(lowered);
    char *image = image_reference_complete(name);
    text_list_add_once(&scope->result->images, image);
    return image;
}

void scope_note_path(struct scope *scope, const char *context, const char *path)
{
    if (*context && !json_object_get(scope->input->contexts, context)) {
        if (!strchr(context, '$'))
            return;
        const char *key;
        json_t *value;
        json_object_foreach (scope->input->contexts, key, value)
            json_object_set_new_nocheck(scope->result->paths, key, json_true());
        scope->stage_reads_context = true;
        return;
    }
    json_t *paths = scope->result->paths;
    AUTO_FREE char *tidy = path_absolute("/", path);
    scope->stage_reads_context = true;
    if (text_equal(tidy, "/") || strpbrk(tidy, "$\\") || strstr(tidy, "**"))
        json_object_set_new_nocheck(paths, context, json_true());
    else if (!json_object_get(paths, context))
        json_object_set_new_nocheck(paths, context, json_array());
    json_array_append_new(json_object_get(paths, context), json_string_nocheck(tidy + 1));
}
