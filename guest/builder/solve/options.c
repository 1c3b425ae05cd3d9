#include "guest/builder/solve/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/digest.h"
#include "common/text.h"
#include "guest/builder/dockerfile/dockerfile.h"
#include "guest/builder/dockerfile/words.h"

enum action {
    FLAG,      /* the value goes to podman, after the rule's text */
    FLAGS,     /* likewise, for each item of a list */
    REFUSE,    /* with the rule's text as the reason */
    NO_EFFECT, /* on the image, under Docker too */
    ARGUMENT,
    CACHE_IMPORT,
    CONTEXT,
    DOCKERFILE_FOLDER,
    FILENAME,
    HOSTS,
    LABEL,
    NO_CACHE,
    PLATFORM,
    PULL,
    REMOTE_CONTEXT,
    SESSION,
    SYNTAX,
    TARGET,
};

#define ONE_PLATFORM "its image store holds one platform under each name; build them one at a time"

/* The first that fits counts. A name that ends in a colon stands for all that start with it. */
static const struct rule {
    const char *name;
    enum action action;
    const char *text;
} rules[] = {
    {"build-arg:BUILDKIT_SANDBOX_HOSTNAME", REFUSE, "podman cannot name a build step's host"},
    {"multi-platform", REFUSE, ONE_PLATFORM},
    {"requestid", REFUSE, "podman has no --check, --call or --print"},
    {"attest:", REFUSE, "podman makes no attestations"},
    {"build-arg:", ARGUMENT, NULL},
    {"label:", LABEL, NULL},
    {"context:", CONTEXT, NULL},
    {"local-sessionid:", SESSION, NULL},
    {"context", REMOTE_CONTEXT, NULL},
    {"dockerfilekey", DOCKERFILE_FOLDER, NULL},
    {"filename", FILENAME, NULL},
    {"target", TARGET, NULL},
    {"no-cache", NO_CACHE, NULL},
    {"image-resolve-mode", PULL, NULL},
    {"platform", PLATFORM, NULL},
    {"add-hosts", HOSTS, NULL},
    {"source", SYNTAX, NULL},
    {"cache-from", CACHE_IMPORT, NULL},
    {"cache-imports", CACHE_IMPORT, NULL},
    {"force-network-mode", FLAG, "--network"},
    {"shm-size", FLAG, "--shm-size"},
    {"cgroup-parent", FLAG, "--cgroup-parent"},
    {"ulimit", FLAGS, "--ulimit"},
    {"cmdline", NO_EFFECT, NULL},
    {"frontend.caps", NO_EFFECT, NULL},
    {"input-metadata:", NO_EFFECT, NULL},
    {"sharedkey:", NO_EFFECT, NULL},
    {"vcs:", NO_EFFECT, NULL},
};

static const struct rule *find_rule(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if ((text_ends(rules[i].name, ":") ? text_starts : text_equal)(name, rules[i].name))
            return &rules[i];
    return NULL;
}

/* podman pastes labels into an instruction, where only a variable keeps every character. */
static void add_label(struct options *options, const char *name, const char *value)
{
    bool plain = true;
    for (const char *at = value; *at; at++)
        plain = plain && isprint((unsigned char)*at) && !strchr("$\\\"`", *at);
    if (plain) {
        text_list_add_format(&options->flags, "--label=%s=%s", name, value);
        return;
    }
    /* The value is in the variable's name so that another value is another step to the cache. */
    AUTO_FREE char *variable = text_format("label_%s", digest_of_text(value, 16).text);
    buffer_printf(&options->last_instruction, "%s %s",
                  options->last_instruction.length ? "" : "ARG", variable);
    text_list_add_format(&options->flags, "--build-arg=%s=%s", variable, value);
    text_list_add_format(&options->flags, "--label=%s=${%s}", name, variable);
}

static void add_flags(struct options *options, const struct rule *rule, const char *list)
{
    AUTO_TEXT_LIST struct text_list items = {0};
    words_split(list, &items);
    for (size_t i = 0; i < items.count; i++) {
        char *equals = strchr(items.items[i], '=');
        if (rule->action == HOSTS && equals)
            *equals = ':';
        text_list_add_format(&options->flags, "%s=%s",
                             rule->action == HOSTS ? "--add-host" : rule->text, items.items[i]);
    }
}

static int apply(struct options *options, const struct rule *rule, const char *name, json_t *given,
                 struct error *error)
{
    const char *key = name + strlen(rule->name);
    const char *value = json_string_value(given);
    AUTO_FREE char *stages = words_lower_case(value);
    switch (rule->action) {
    case REFUSE:
        return error_fail(error, "yard cannot build with %s=%s: %s", name, value, rule->text);
    case SYNTAX:
        return dockerfile_check_syntax(value, error);
    case PLATFORM:
        if (strchr(value, ','))
            return error_fail(error, "yard cannot build for %s at once: " ONE_PLATFORM, value);
        text_list_add_format(&options->flags, "--platform=%s", value);
        break;
    case FLAG:
        text_list_add_format(&options->flags, "%s=%s", rule->text, value);
        break;
    case FLAGS:
    case HOSTS:
        add_flags(options, rule, value);
        break;
    case ARGUMENT:
        json_object_set_nocheck(options->arguments, key, given);
        text_list_add_format(&options->flags, "--build-arg=%s=%s", key, value);
        break;
    case LABEL:
        add_label(options, key, value);
        break;
    case CONTEXT:
        json_object_set_nocheck(options->contexts, key, given);
        break;
    case SESSION:
        json_object_set_nocheck(options->sessions, key, given);
        break;
    case TARGET:
        options->target = *value ? value : NULL;
        if (*value)
            text_list_add_format(&options->flags, "--target=%s", stages);
        break;
    case NO_CACHE:
        words_split(stages, &options->uncached_stages);
        if (!*value)
            text_list_add(&options->flags, "--no-cache");
        break;
    case PULL:
        options->pull = text_equal(value, "pull");
        break;
    case FILENAME:
        options->filename = value;
        break;
    case REMOTE_CONTEXT:
        options->remote_context = value;
        break;
    case DOCKERFILE_FOLDER:
        options->local_dockerfile = true;
        break;
    case CACHE_IMPORT:
        options->imports_cache = true;
        break;
    case NO_EFFECT:
        break;
    }
    return 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int options_read(json_t *attributes, struct options *options, struct error *error)
{
    *options = (struct options){.filename = "Dockerfile",
                                .arguments = json_object(),
                                .contexts = json_object(),
                                .sessions = json_object()};
    /* The client's order changes from one build to the next, and the labels' is in podman's key. */
    AUTO_TEXT_LIST struct text_list names = {0};
    const char *name;
    json_t *value;
    json_object_foreach (attributes, name, value)
        text_list_add(&names, name);
    if (names.count > 0)
        qsort(names.items, names.count, sizeof(*names.items), compare_names);
    for (size_t i = 0; i < names.count; i++) {
        name = names.items[i];
        const struct rule *rule = find_rule(name);
        if (!rule)
            return error_fail(error, "yard does not know the build option %s", name);
        if (apply(options, rule, name, json_object_get(attributes, name), error) < 0)
            return -1;
    }
    return 0;
}

void options_free(struct options *options)
{
    json_decref(options->arguments);
    json_decref(options->contexts);
    json_decref(options->sessions);
    text_list_free(&options->uncached_stages);
    text_list_free(&options->flags);
    buffer_free(&options->last_instruction);
}
