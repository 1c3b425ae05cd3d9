#include "cli/session/variables.h"

#include <ctype.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "common/os/file.h"
#include "common/os/time_zone.h"
#include "common/places.h"
#include "common/text.h"

static void set(json_t *variables, const char *name, const char *value)
{
    if (value)
        json_object_set_new(variables, name, json_string_nocheck(value));
}

/* ncurses takes a compiled description straight from TERMINFO, so nothing has to be installed. */
static char *describe_terminal(const char *terminal)
{
    AUTO_FREE char *home = places_home(NULL);
    const char *own = getenv("TERMINFO"), *listed = getenv("TERMINFO_DIRS");
    AUTO_FREE char *folders =
        text_format("%s:%s/.terminfo:%s:/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
                    own ? own : "", home, listed ? listed : "");
    char *rest = NULL;
    for (char *folder = strtok_r(folders, ":", &rest); folder;
         folder = strtok_r(NULL, ":", &rest)) {
        AUTO_FREE char *path = text_format("%s/%c/%s", folder, terminal[0], terminal);
        AUTO_BUFFER struct buffer entry = {0};
        struct error ignored;
        if (file_read(path, 32768, &entry, &ignored) < 0)
            continue;
        AUTO_FREE char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(entry.length) + 1);
        base64_encode_raw(encoded, entry.length, (const uint8_t *)buffer_text(&entry));
        return text_format("b64:%s", encoded);
    }
    return NULL;
}

static void add_terminal(json_t *variables)
{
    const char *terminal = getenv("TERM");
    if (!terminal || !text_is_plain(terminal, "-_.+"))
        return;
    AUTO_FREE char *word = text_format(" %s ", terminal);
    const bool everywhere = strstr(
        " dumb linux vt100 xterm xterm-256color screen screen-256color tmux tmux-256color ", word);
    AUTO_FREE char *description = everywhere ? NULL : describe_terminal(terminal);
    set(variables, "TERM", everywhere || description ? terminal : "xterm-256color");
    set(variables, "TERMINFO", description);
}

static void add_time_zone(json_t *variables)
{
    AUTO_FREE char *zone = time_zone_of_system();
    set(variables, "TZ", getenv("TZ") ? getenv("TZ") : zone);
}

int variables_check(const struct invocation *invocation, struct error *error)
{
    const json_t *given = json_at(invocation->options, "env");
    for (size_t i = 0; i < json_array_size(given); i++) {
        AUTO_FREE char *name =
            text_slice(json_text_item(given, i), strcspn(json_text_item(given, i), "="));
        if (!text_is_plain(name, "_") || isdigit((unsigned char)*name)) {
            error_set(error, ERROR_USAGE, "\"%s\" is not the name of a variable", name);
            return error_hint(error, "write -e NAME=VALUE; a name has letters, digits and "
                                     "underscores, and does not start with a digit");
        }
    }
    return 0;
}

json_t *variables_for_box(const json_t *reply, const struct invocation *invocation)
{
    static const char *const unasked[] = {"COLORTERM", "LANG", "LC_ALL", "LC_CTYPE"};
    json_t *variables = json_deep_copy(json_at(reply, "variables"));
    add_terminal(variables);
    add_time_zone(variables);
    for (size_t i = 0; i < COUNT_OF(unasked); i++)
        set(variables, unasked[i], getenv(unasked[i]));
    const json_t *lists[] = {json_at(reply, "passEnv"), json_at(invocation->options, "env")};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < json_array_size(lists[i]); j++) {
            const char *entry = json_text_item(lists[i], j), *equals = strchr(entry, '=');
            AUTO_FREE char *name = text_slice(entry, strcspn(entry, "="));
            const char *placeholder =
                json_string_value(json_at(json_at(reply, "placeholders"), name));
            if (placeholder && equals)
                output_notice("%s is a secret, so the VM gets its placeholder instead", name);
            const char *own = equals ? equals + 1 : getenv(name);
            set(variables, name, placeholder ? placeholder : own);
        }
    }
    return variables;
}
