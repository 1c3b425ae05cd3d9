#include "config/schema.h"

#include <ctype.h>
#include <string.h>

#include "backends/backend.h"
#include "common/buffer.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "model/policy.h"

#define REFUSE(error, ...) (error_record(error, ERROR_CONFIG, __VA_ARGS__), NULL)

static json_t *to_text(const char *text, struct error *error)
{
    return *text ? json_string(text) : REFUSE(error, "it is empty");
}

static json_t *to_flag(const char *text, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return json_boolean(i % 2);
    return REFUSE(error, "\"%s\" is neither true nor false", text);
}

static json_t *to_number(const char *text, uint64_t maximum, struct error *error)
{
    uint64_t number;
    if (!text_to_number(text, maximum, &number) || number == 0)
        return REFUSE(error, "\"%s\" is not a whole number from 1 to %ju", text,
                      (uintmax_t)maximum);
    return json_integer((json_int_t)number);
}

json_t *schema_cpus(const char *text, struct error *error)
{
    return to_number(text, 255, error);
}

static json_t *to_port(const char *text, struct error *error)
{
    return to_number(text, UINT16_MAX, error);
}

static json_t *to_size(const char *text, uint64_t least, struct error *error)
{
    uint64_t bytes;
    if (units_parse_size(text, &bytes, error) < 0)
        return NULL;
    if (bytes < least || bytes > 8192 * GIB)
        return REFUSE(error, "%s is not between %s and 8TiB", text, units_size(least).text);
    bytes -= bytes % MIB;
    return json_integer((json_int_t)bytes);
}

json_t *schema_memory(const char *text, struct error *error)
{
    return to_size(text, 512 * MIB, error);
}

static json_t *to_disk(const char *text, struct error *error)
{
    return to_size(text, GIB, error);
}

static json_t *to_idle(const char *text, struct error *error)
{
    uint64_t seconds = 0;
    if (strcasecmp(text, "never") != 0 && units_parse_duration(text, &seconds, error) < 0)
        return REFUSE(error, "%s, nor \"never\"", error->message);
    return json_integer((json_int_t)seconds);
}

json_t *schema_backend(const char *text, struct error *error)
{
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; backends[i]; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", backends[i]->name);
    if (!backend_find(text))
        return REFUSE(error, "this yard has no backend \"%s\"; it has %s", text, names.data);
    return json_string(text);
}

static json_t *to_location(const char *text, struct error *error)
{
    if (strstr(text, "://") && !text_starts(text, "http://") && !text_starts(text, "https://") &&
        !text_starts(text, "template://"))
        return REFUSE(error, "\"%s\" is neither a path nor an http or https URL", text);
    return to_text(text, error);
}

static json_t *to_vm_type(const char *text, struct error *error)
{
    return text_is_plain(text, "-_") ? json_string(text)
                                     : REFUSE(error, "\"%s\" is no type of VM", text);
}

static json_t *to_architecture(const char *text, struct error *error)
{
    const struct host_architecture *known = host_architecture_named(text);
    return known ? json_string(known->name)
                 : REFUSE(error, "\"%s\" is neither x86_64 nor aarch64", text);
}

static json_t *to_digest(const char *text, struct error *error)
{
    const char *digits = text_starts(text, "sha256:") ? text + strlen("sha256:") : "";
    if (strlen(digits) != 64 || digits[strspn(digits, "0123456789abcdef")])
        return REFUSE(error, "\"%s\" is not \"sha256:\" and 64 lower-case hex digits", text);
    return json_string(text);
}

static json_t *to_set_name(const char *text, struct error *error)
{
    return text_is_plain(text, "-_") ? json_string(text)
                                     : REFUSE(error, "\"%s\" is no name for a set", text);
}

static json_t *to_plain_rule(const char *text, struct error *error)
{
    struct rule rule;
    if (rule_parse(text, &rule, error) < 0)
        return NULL;
    AUTO_FREE char *spelling = rule_text(&rule);
    return json_string(spelling);
}

json_t *schema_rule(const char *text, struct error *error)
{
    return text[0] == '@' && text_is_plain(text + 1, "-_") ? json_string(text)
                                                           : to_plain_rule(text, error);
}

static json_t *to_address(const char *text, struct error *error)
{
    struct address address;
    return address_parse(text, &address) ? json_string(address_text(&address).text)
                                         : REFUSE(error, "\"%s\" is not an IP address", text);
}

static json_t *to_package(const char *text, struct error *error)
{
    if (!isalnum((unsigned char)*text) || !text_is_plain(text, "+-.:=~"))
        return REFUSE(error, "\"%s\" is not the name of a Debian package", text);
    return json_string(text);
}

static json_t *to_variable(const char *text, struct error *error)
{
    if (isdigit((unsigned char)*text) || !text_is_plain(text, "_"))
        return REFUSE(error, "\"%s\" is not the name of a variable", text);
    return json_string(text);
}

static json_t *to_image(const char *text, struct error *error)
{
    if (!isalnum((unsigned char)*text) || !text_is_plain(text, "-_./:@"))
        return REFUSE(error, "\"%s\" is not the name of a container image", text);
    return json_string(text);
}

static json_t *to_inner_path(const char *text, struct error *error)
{
    AUTO_FREE char *framed = text_format("/%s/", text);
    AUTO_FREE char *whole = path_absolute("/", text);
    if (text[0] == '/' || strstr(framed, "/../"))
        return REFUSE(error, "\"%s\" is not a path inside the project", text);
    return *text ? json_string(whole[1] ? whole + 1 : ".") : REFUSE(error, "it is empty");
}

/* clang-format off */
#define VALUE(name, converter) {.key = (name), .convert = (converter)}
#define REQUIRED(name, converter) {.key = (name), .convert = (converter), .flags = SCHEMA_REQUIRED}
#define CHOICE(name, ...) {.key = (name), .choices = (const char *const[]){__VA_ARGS__, NULL}}
#define ITEM(...) (const struct schema[]){__VA_ARGS__}
#define KEYS(...) (const struct schema[]){__VA_ARGS__, {0}}
#define MAP(name, ...) {.key = (name), .kind = SCHEMA_MAP, .inner = KEYS(__VA_ARGS__)}
#define LIST(name, ...) {.key = (name), .kind = SCHEMA_LIST, .inner = ITEM(__VA_ARGS__)}
#define DICTIONARY(name, converter, ...) \
    {.key = (name), .kind = SCHEMA_DICTIONARY, .convert = (converter), .inner = ITEM(__VA_ARGS__)}
#define NETWORK_MODE {.key = "mode", .choices = policy_mode_names}
#define ISOLATION MAP("isolation", CHOICE("minimum", "emulated", "vm"))
/* clang-format on */

static const struct schema keys[] = {
    VALUE("backend", schema_backend),
    MAP("lima", VALUE("template", to_location), VALUE("vmType", to_vm_type)),
    VALUE("cpus", schema_cpus),
    VALUE("memory", schema_memory),
    VALUE("disk", to_disk),
    LIST("images", MAP(NULL, REQUIRED("location", to_location), REQUIRED("arch", to_architecture),
                       REQUIRED("digest", to_digest))),
    LIST("packages", VALUE(NULL, to_package)),
    LIST("provision",
         MAP(NULL, CHOICE("mode", "system", "user", "image"), REQUIRED("script", to_text))),
    LIST("mounts", MAP(NULL, REQUIRED("location", to_text), VALUE("writable", to_flag))),
    VALUE("worktrees", to_text),
    MAP("share", LIST("readonly", VALUE(NULL, to_inner_path)),
        LIST("guestOnly", VALUE(NULL, to_inner_path)), CHOICE("hooks", "readonly", "writable")),
    MAP("ports", VALUE("bind", to_address), DICTIONARY("remap", to_port, VALUE(NULL, to_port)),
        LIST("ignore", VALUE(NULL, to_port))),
    MAP("network", NETWORK_MODE, LIST("allow", VALUE(NULL, schema_rule)),
        LIST("hostPorts", VALUE(NULL, to_port)),
        DICTIONARY("sets", to_set_name, LIST(NULL, VALUE(NULL, to_plain_rule)))),
    ISOLATION,
    {.key = "box",
     .kind = SCHEMA_MAP,
     .flags = SCHEMA_EXCLUSIVE,
     .inner = KEYS(VALUE("image", to_image), VALUE("containerfile", to_inner_path))},
    LIST("passEnv", VALUE(NULL, to_variable)),
    CHOICE("registryLogins", "project", "host"),
    MAP("ssh", VALUE("forwardAgent", to_flag)),
    VALUE("idle", to_idle),
    {.key = "enforce",
     .kind = SCHEMA_MAP,
     .flags = SCHEMA_USER_ONLY,
     .inner = KEYS(MAP("network", NETWORK_MODE), ISOLATION)},
    {0},
};

const struct schema schema_root = {.kind = SCHEMA_MAP, .inner = keys};
