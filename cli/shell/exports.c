#include "cli/shell/exports.h"

#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/shell/changes.h"
#include "common/digest.h"
#include "common/escape.h"
#include "common/text.h"
#include "model/client_variables.h"

int exports_choose_format(const struct invocation *invocation, enum exports_format *format,
                          struct error *error)
{
    static const char *const names[] = {[EXPORTS_SH] = "sh",
                                        [EXPORTS_FISH] = "fish",
                                        [EXPORTS_GITHUB] = "github",
                                        [EXPORTS_JSON] = "json"};
    const char *name = invocation->json ? "json" : invocation_value(invocation, "format");
    *format = EXPORTS_SH;
    if (!name)
        return 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal(name, names[i])) {
            *format = (enum exports_format)i;
            return 0;
        }
    }
    return error_set(error, ERROR_USAGE,
                     "there is no format \"%s\"; --format takes sh, fish, github or json", name);
}

static bool is_shell(enum exports_format format)
{
    return format == EXPORTS_SH || format == EXPORTS_FISH;
}

static void print_for_sh(const char *name, const char *value)
{
    if (!value) {
        printf("unset %s;\n", name);
        return;
    }
    AUTO_FREE char *quoted = escape_sh(value);
    printf("export %s=%s\n", name, quoted);
}

static void print_for_fish(const char *name, const char *value)
{
    if (value) {
        AUTO_FREE char *quoted = escape_fish(value);
        printf("set -gx %s %s;\n", name, quoted);
    } else if (changes_is_rival(name)) {
        /*
         * To erase a universal variable would take it from every shell for good, so an empty one
         * hides it.
         */
        printf("if set -qU %s; set -gx %s ''; else; set -e %s; end;\n", name, name, name);
    } else {
        printf("set -e %s; or true;\n", name);
    }
}

/* A job's variable cannot be unset, only emptied. */
static void print_for_github(const char *name, const char *value)
{
    /* compose refuses an empty value here, so it gets its default. */
    if (!value)
        value = text_equal(name, "COMPOSE_BAKE") ? "true" : "";
    if (!strpbrk(value, "\r\n")) {
        printf("%s=%s\n", name, value);
        return;
    }
    const struct digest_text fence = digest_random(16);
    printf("%s<<%s\n%s\n%s\n", name, fence.text, value, fence.text);
}

void exports_print(enum exports_format format, json_t *changes)
{
    if (format == EXPORTS_JSON) {
        output_json(changes);
        return;
    }
    const char *name;
    json_t *value;
    json_object_foreach (changes, name, value) {
        if (format == EXPORTS_SH)
            print_for_sh(name, json_string_value(value));
        else if (format == EXPORTS_FISH)
            print_for_fish(name, json_string_value(value));
        else
            print_for_github(name, json_string_value(value));
    }
}

void exports_print_engine(enum exports_format format, const json_t *variables)
{
    json_auto_t *changes =
        changes_to_enter(variables, is_shell(format) ? CHANGES_REMEMBER : CHANGES_FORGET);
    exports_print(format, changes);
}

void exports_print_dead(enum exports_format format)
{
    json_auto_t *variables =
        json_pack("{ss ss}", "CONTAINER_HOST", DEAD_SOCKET, "DOCKER_HOST", DEAD_SOCKET);
    if (is_shell(format))
        exports_print_engine(format, variables);
    else
        exports_print(format, variables);
}

void exports_print_failure(const struct invocation *invocation)
{
    if (isatty(STDOUT_FILENO))
        return;
    enum exports_format format;
    struct error ignored;
    exports_choose_format(invocation, &format, &ignored);
    exports_print_dead(format);
    if (is_shell(format))
        puts("false");
}
