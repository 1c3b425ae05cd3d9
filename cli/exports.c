#include "cli/exports.h"

#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "common/digest.h"
#include "common/escape.h"
#include "common/text.h"

#define DEAD_SOCKET "unix:///dev/null/yard-failed/podman.sock"

static const char *format_of(const struct invocation *invocation)
{
    const char *format = invocation_value(invocation, "format");
    if (invocation->json)
        return "json";
    return format ? format : "sh";
}

int exports_check_format(const struct invocation *invocation, struct error *error)
{
    AUTO_FREE char *word = text_format(" %s ", format_of(invocation));
    if (!text_is_plain(format_of(invocation), "") || !strstr(" sh fish github json ", word))
        return error_set(error, ERROR_USAGE,
                         "there is no format \"%s\"; --format takes sh, fish, github or json",
                         format_of(invocation));
    return 0;
}

static void print_one(const char *format, const char *name, const char *value)
{
    const bool fish = text_equal(format, "fish");
    if (text_equal(format, "github")) {
        const struct digest_text fence = digest_random(16);
        if (value && strpbrk(value, "\r\n"))
            printf("%s<<%s\n%s\n%s\n", name, fence.text, value, fence.text);
        else
            printf("%s=%s\n", name, value ? value : "");
    } else if (!value) {
        printf("%s %s;\n", fish ? "set -e" : "unset", name);
    } else {
        AUTO_FREE char *quoted = fish ? escape_fish(value) : escape_sh(value);
        printf("%s %s%s%s%s\n", fish ? "set -gx" : "export", name, fish ? " " : "=", quoted,
               fish ? ";" : "");
    }
}

void exports_print(const struct invocation *invocation, json_t *variables)
{
    if (text_equal(format_of(invocation), "json")) {
        output_json(variables);
        return;
    }
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        print_one(format_of(invocation), name, json_string_value(value));
}

void exports_print_dead(const struct invocation *invocation)
{
    if (isatty(STDOUT_FILENO))
        return;
    json_auto_t *variables =
        json_pack("{ss ss}", "CONTAINER_HOST", DEAD_SOCKET, "DOCKER_HOST", DEAD_SOCKET);
    const bool shell =
        !text_equal(format_of(invocation), "json") && !text_equal(format_of(invocation), "github");
    if (shell) {
        json_object_set_new(variables, "DOCKER_CONTEXT", json_null());
        json_object_set_new(variables, "CONTAINER_CONNECTION", json_null());
    }
    exports_print(invocation, variables);
    if (shell)
        puts("false");
}
