#include "config/values.h"

#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "config/known_backends.h"
#include "model/path_pattern.h"
#include "model/plan.h"

static char *join_names(const char *const *names)
{
    struct buffer all = {0};
    for (size_t i = 0; names[i]; i++)
        buffer_printf(&all, "%s%s", i ? ", " : "", names[i]);
    return buffer_take(&all);
}

static bool is_among(const char *text, const char *const *names)
{
    for (; *names; names++)
        if (text_equal(text, *names))
            return true;
    return false;
}

static json_t *to_choice(const char *text, const char *const *choices, struct error *error)
{
    const char *nearest = choices[0];
    for (const char *const *choice = choices; *choice; choice++) {
        if (strcasecmp(text, *choice) == 0)
            return json_string(*choice);
        nearest = text_nearer(text, *choice, nearest);
    }
    AUTO_FREE char *all = join_names(choices);
    return REFUSE(error, "\"%s\" is not one of %s; did you mean \"%s\"?", text, all, nearest);
}

static json_t *to_number(const char *text, uint64_t maximum, struct error *error)
{
    uint64_t number;
    if (!text_to_number(text, maximum, &number) || number == 0)
        return REFUSE(error, "\"%s\" is not a whole number from 1 to %ju", text,
                      (uintmax_t)maximum);
    return json_integer((json_int_t)number);
}

json_t *value_convert(const struct value_type *type, const char *text, struct error *error)
{
    if (type->convert)
        return type->convert(text, error);
    if (type->maximum)
        return to_number(text, type->maximum, error);
    return to_choice(text, type->choices, error);
}

bool value_is(const struct value_type *type, const json_t *value, const char *text)
{
    struct error ignored;
    json_auto_t *converted = text ? value_convert(type, text, &ignored) : NULL;
    return json_equal(value, converted);
}

const struct value_type value_section = {.kind = VALUE_SECTION};
const struct value_type value_exclusive_section = {.kind = VALUE_SECTION, .exclusive = true};
const struct value_type value_cpus = {.maximum = 255};
const struct value_type value_port = {.maximum = UINT16_MAX};

static json_t *to_text(const char *text, struct error *error)
{
    return *text ? json_string(text) : REFUSE(error, "it is empty");
}

const struct value_type value_text = {.convert = to_text};

static json_t *to_flag(const char *text, struct error *error)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return json_boolean(i % 2);
    return REFUSE(error, "\"%s\" is neither true nor false", text);
}

const struct value_type value_flag = {.convert = to_flag,
                                      .pattern = "^(true|false|yes|no|on|off)$"};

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

static json_t *to_memory(const char *text, struct error *error)
{
    return to_size(text, 512 * MIB, error);
}

static json_t *to_disk(const char *text, struct error *error)
{
    return to_size(text, GIB, error);
}

#define SIZE_PATTERN "^[0-9.]+ *(k|m|g|t)i?b? *$"

const struct value_type value_memory = {.convert = to_memory, .pattern = SIZE_PATTERN};
const struct value_type value_disk = {.convert = to_disk, .pattern = SIZE_PATTERN};

static json_t *to_cache_size(const char *text, struct error *error)
{
    if (strcasecmp(text, "off") == 0)
        return json_integer(0);
    json_t *size = to_size(text, MIB, error);
    return size ? size : REFUSE(error, "%s; \"off\" turns the cache off", error->message);
}

const struct value_type value_cache_size = {.convert = to_cache_size,
                                            .pattern = "^(off|[0-9.]+ *(k|m|g|t)i?b? *)$"};

static json_t *to_idle(const char *text, struct error *error)
{
    uint64_t seconds = 0;
    if (strcasecmp(text, "never") != 0 && units_parse_duration(text, &seconds, error) < 0)
        return REFUSE(error, "%s, nor \"never\"", error->message);
    return json_integer((json_int_t)seconds);
}

const struct value_type value_idle = {
    .convert = to_idle,
    .pattern = "^(never|" VALUE_DURATION_PATTERN ")$",
};

static json_t *to_backend(const char *text, struct error *error)
{
    if (is_among(text, known_backends_names()))
        return json_string(text);
    AUTO_FREE char *all = join_names(known_backends_names());
    return REFUSE(error, "this yard has no backend \"%s\"; it has %s", text, all);
}

const struct value_type value_backend = {.convert = to_backend};

static json_t *to_accelerator(const char *text, struct error *error)
{
    if (is_among(text, accelerator_names))
        return json_string(text);
    AUTO_FREE char *all = join_names(accelerator_names);
    return REFUSE(error, "\"%s\" is not one of %s", text, all);
}

const struct value_type value_accelerator = {.convert = to_accelerator,
                                             .choices = accelerator_names};

static json_t *to_location(const char *text, struct error *error)
{
    if (strstr(text, "://") && !text_starts(text, "http://") && !text_starts(text, "https://") &&
        !text_starts(text, "template://"))
        return REFUSE(error, "\"%s\" is neither a path nor an http or https URL", text);
    return to_text(text, error);
}

const struct value_type value_location = {
    .convert = to_location,
    .pattern = "^((https?|template)://|(?!.*://).)",
    .is_location = true,
};

#define WORD_PATTERN "^[A-Za-z0-9_-]+$"

static json_t *to_vm_type(const char *text, struct error *error)
{
    if (!text_is_plain(text, "-_"))
        return REFUSE(error, "\"%s\" is not the name of a type of VM, such as qemu or vz", text);
    return json_string(text);
}

const struct value_type value_vm_type = {.convert = to_vm_type, .pattern = WORD_PATTERN};

static json_t *to_plain_rule(const char *text, struct error *error)
{
    struct rule rule;
    if (rule_parse(text, &rule, error) < 0)
        return NULL;
    AUTO_FREE char *spelling = rule_text(&rule);
    return json_string(spelling);
}

static json_t *to_rule(const char *text, struct error *error)
{
    if (text[0] == '@' && text_is_plain(text + 1, "-_"))
        return json_string(text);
    return to_plain_rule(text, error);
}

static json_t *to_set_name(const char *text, struct error *error)
{
    if (!text_is_plain(text, "-_"))
        return REFUSE(error, "\"%s\" cannot name a set; use only letters, digits, - and _", text);
    return json_string(text);
}

#define RULE_PATTERN "(?!.*://)[^@ ]+"

const struct value_type value_rule = {
    .convert = to_rule,
    .pattern = "^(@[A-Za-z0-9_-]+|" RULE_PATTERN ")$",
};

static const struct value_type plain_rule = {.convert = to_plain_rule,
                                             .pattern = "^" RULE_PATTERN "$"};
static const struct value_type set_name = {.convert = to_set_name, .pattern = WORD_PATTERN};

const struct value_type value_rule_sets = {
    .kind = VALUE_DICTIONARY,
    .name = &set_name,
    .item = VALUE_LIST_OF(&plain_rule),
};

const struct value_type value_port_remaps = {
    .kind = VALUE_DICTIONARY,
    .name = &value_port,
    .item = &value_port,
};

static json_t *to_address(const char *text, struct error *error)
{
    struct address address;
    if (!address_parse(text, &address))
        return REFUSE(error, "\"%s\" is not an IP address", text);
    return json_string(address_text(&address).text);
}

const struct value_type value_address = {
    .convert = to_address,
    .pattern = "^([0-9]+(\\.[0-9]+){3}|[0-9A-Fa-f.]*:[0-9A-Fa-f:.]+)$",
};

static json_t *to_fake_range(const char *text, struct error *error)
{
    AUTO_POLICY struct policy policy = {0};
    if (policy_add_fake_range(&policy, text, error) < 0)
        return NULL;
    return json_string(address_range_text(&policy.fake_ranges[0]).text);
}

const struct value_type value_fake_range = {
    .convert = to_fake_range,
    .pattern = "^[0-9A-Fa-f:.]+(/[0-9]+)?$",
};

static json_t *to_package(const char *text, struct error *error)
{
    if (!isalnum((unsigned char)*text) || !text_is_plain(text, "+-.:=~"))
        return REFUSE(error, "\"%s\" is not the name of a Debian package", text);
    return json_string(text);
}

const struct value_type value_package = {
    .convert = to_package,
    .pattern = "^[A-Za-z0-9][A-Za-z0-9+.:=~-]*$",
};

static json_t *to_variable(const char *text, struct error *error)
{
    if (isdigit((unsigned char)*text) || !text_is_plain(text, "_"))
        return REFUSE(error, "\"%s\" is not the name of a variable", text);
    return json_string(text);
}

const struct value_type value_variable = {
    .convert = to_variable,
    .pattern = "^[A-Za-z_][A-Za-z0-9_]*$",
};

static json_t *to_container_image(const char *text, struct error *error)
{
    if (!isalnum((unsigned char)*text) || !text_is_plain(text, "-_./:@"))
        return REFUSE(error, "\"%s\" is not the name of a container image", text);
    return json_string(text);
}

const struct value_type value_container_image = {
    .convert = to_container_image,
    .pattern = "^[A-Za-z0-9][A-Za-z0-9_./:@-]*$",
};

static json_t *to_inner_path(const char *text, struct error *error)
{
    AUTO_FREE char *framed = text_format("/%s/", text);
    if (text[0] == '/' || strstr(framed, "/../"))
        return REFUSE(error, "\"%s\" is not a path inside the project", text);
    if (!*text)
        return REFUSE(error, "it is empty");
    AUTO_FREE char *whole = path_absolute("/", text);
    return json_string(whole[1] ? whole + 1 : ".");
}

const struct value_type value_inner_path = {
    .convert = to_inner_path,
    .pattern = "^(?!(.*/)?\\.\\.(/|$))[^/]",
};

static json_t *to_path_pattern(const char *text, struct error *error)
{
    /* People write the top of the project so, and git would match nothing with it. */
    const size_t sign = *text == '!';
    const size_t dot = text_starts(text + sign, "./");
    AUTO_FREE char *pattern = text_format("%.*s%s", (int)sign, text, text + sign + dot);
    const char *problem = path_pattern_problem(pattern);
    if (problem)
        return REFUSE(error, "\"%.200s\" is no pattern: %s", text, problem);
    return json_string(pattern);
}

const struct value_type value_path_pattern = {.convert = to_path_pattern, .pattern = "^."};

static json_t *to_inner_path_or_pattern(const char *text, struct error *error)
{
    const bool is_pattern = path_pattern_is_special(text) && strchr("!/", *text);
    if (is_pattern)
        return to_path_pattern(text, error);
    if (*text == '/')
        return REFUSE(
            error,
            "\"%s\" is not a path inside the project; count from its top, with no \"/\" in front",
            text);
    return to_inner_path(text, error);
}

const struct value_type value_inner_path_or_pattern = {
    .convert = to_inner_path_or_pattern,
    .pattern = "^(?!(.*/)?\\.\\.(/|$))([^/]|/.*[*?[])",
};

static json_t *to_architecture(const char *text, struct error *error)
{
    const struct host_architecture *known = host_architecture_named(text);
    if (!known)
        return REFUSE(error, "\"%s\" is neither x86_64 nor aarch64", text);
    return json_string(known->name);
}

static json_t *to_digest(const char *text, struct error *error)
{
    const char *digits = text_starts(text, "sha256:") ? text + strlen("sha256:") : "";
    if (strlen(digits) != 64 || digits[strspn(digits, "0123456789abcdef")])
        return REFUSE(error, "\"%s\" is not \"sha256:\" and 64 lower-case hex digits", text);
    return json_string(text);
}

static const struct value_type architecture = {
    .convert = to_architecture,
    .pattern = "^(x86_64|amd64|aarch64|arm64)$",
};
static const struct value_type digest = {.convert = to_digest, .pattern = "^sha256:[0-9a-f]{64}$"};

static const struct value_field image_source_fields[] = {
    {.name = "location",
     .description = "The path, or the http or https URL, of a file from `yard image export`.",
     .type = &value_location,
     .required = true},
    {.name = "arch",
     .description = "The CPU that the image is for: x86_64 or aarch64.",
     .type = &architecture,
     .required = true},
    {.name = "digest",
     .description = "The file's checksum, as sha256: and 64 hex digits.",
     .type = &digest,
     .required = true},
    {0},
};

static const struct value_field script_fields[] = {
    {.name = "mode",
     .description = "Whether it runs as root at each start (system), as the user after those "
                    "(user), or once as root into the cached layer (image).",
     .type = VALUE_ONE_OF(provision_mode_names),
     .fallback = "system"},
    {.name = "script",
     .description = "The script's text, which runs under its #! line or else under `sh -e`.",
     .type = &value_text,
     .required = true},
    {0},
};

static const struct value_field mount_fields[] = {
    {.name = "location",
     .description =
         "The folder or file, which is absolute, starts with ~, or is relative to the project.",
     .type = &value_text,
     .required = true},
    {.name = "writable",
     .description = "Whether the VM can change what is in it.",
     .type = &value_flag,
     .fallback = "false"},
    {0},
};

const struct value_type value_image_source = {.kind = VALUE_RECORD, .fields = image_source_fields};
const struct value_type value_script = {.kind = VALUE_RECORD, .fields = script_fields};
const struct value_type value_mount = {.kind = VALUE_RECORD, .fields = mount_fields};
