#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/os/io.h"
#include "common/places.h"
#include "common/secrets/secret_value.h"
#include "common/text.h"
#include "model/secret.h"

static int read_input(struct secret *secret, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (isatty(STDIN_FILENO)) {
        AUTO_FREE char *prompt = text_format("The value of %s (it is not shown): ", secret->name);
        const char *typed = getpass(prompt);
        buffer_add_text(&bytes, typed ? typed : "");
    } else if (io_read_all(STDIN_FILENO, SECRET_SOURCE_LIMIT, &bytes, NULL, TASK_FOREVER, error) <
               0) {
        return error_wrap(error, "standard input");
    }
    secret->value = secret_value_clean(&bytes, error);
    if (secret->value)
        return 0;
    error_prefix(error, "standard input");
    return error_hint(error,
                      "`yard secret set` defines the whole secret anew, so it needs the value too");
}

static json_t *origin_of(enum secret_source source, const char *given)
{
    if (source != SECRET_FILE)
        return json_string(given);
    AUTO_FREE char *path = places_absolute(given);
    return json_string(path);
}

static int add_source(const struct invocation *invocation, json_t *definition, struct error *error)
{
    for (enum secret_source source = SECRET_FILE; secret_source_names[source]; source++) {
        const char *name = secret_source_names[source];
        const char *given = invocation_value(invocation, name);
        if (!given)
            continue;
        if (json_at(definition, "source") ||
            json_array_size(json_at(invocation->options, name)) > 1)
            return error_set(error, ERROR_USAGE, "give only one of --file, --env and --command");
        json_object_set_new(definition, "source", json_string(name));
        if (json_object_set_new(definition, "origin", origin_of(source, given)) < 0)
            return error_set(error, ERROR_USAGE, "the value of --%s is not UTF-8", name);
    }
    return 0;
}

static int define(const struct invocation *invocation, struct secret *secret, struct error *error)
{
    const char *header = invocation_value(invocation, "header");
    const json_t *given = json_at(invocation->options, "host");
    json_t *hosts = json_array();
    for (size_t i = 0; i < json_array_size(given); i++)
        json_array_append_new(hosts, json_printable(json_text_item(given, i)));
    for (size_t i = 2; i < invocation->operand_count && given; i++)
        json_array_append_new(hosts, json_printable(invocation->operands[i]));
    json_auto_t *definition =
        json_pack("{so so so}", "name", json_printable(invocation->operands[1]), "hosts", hosts,
                  "header", json_printable(header ? header : ""));
    if (add_source(invocation, definition, error) < 0)
        return -1;
    return secret_from_json(definition, secret, error);
}

/* More hosts may follow --host. Any other word could be the value, so it is never repeated. */
static int check_further_words(const struct invocation *invocation, struct error *error)
{
    for (size_t i = 2; i < invocation->operand_count; i++) {
        struct rule rule;
        struct error ignored;
        const char *word = invocation->operands[i];
        const bool is_host = strchr(word, '.') && rule_parse(word, &rule, &ignored) == 0;
        if (!is_host || !json_at(invocation->options, "host")) {
            error_set(error, ERROR_USAGE, "a word after the secret's name is not a host");
            return error_hint(error, "the value never goes on the command line; pipe it in, or "
                                     "use --file, --env or --command");
        }
    }
    return 0;
}

static int set(const struct invocation *invocation, struct error *error)
{
    AUTO_SECRET struct secret secret = {0};
    if (check_further_words(invocation, error) < 0 || define(invocation, &secret, error) < 0)
        return -1;
    if (secret.source == SECRET_STORED && read_input(&secret, error) < 0)
        return -1;
    if (secret_source_needs_asking(secret.source)) {
        secret.value = secret_source_ask(secret.source, secret.origin, SHELL_WITH_USER, error);
        if (!secret.value)
            return error_wrap(error, "cannot read the secret %s", secret.name);
    }
    json_t *fields = secret_to_json(&secret);
    json_object_set_new(fields, "action", json_string("set"));
    json_auto_t *result = yardd_call("secret", fields, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    AUTO_FREE char *hosts = output_join(json_at(result, "secret.hosts"), "");
    output_line("%s goes only to %s, in the header %s.", secret.name, hosts, secret.header);
    output_step("A project gets it with `secrets: [%s]` in its yard.yaml.", secret.name);
    return 0;
}

static json_t *make_row(const json_t *secret)
{
    if (json_at(secret, "problem"))
        return json_pack("[sssss]", json_text(secret, "name"), "-", "-", "-",
                         json_text(secret, "problem"));
    const char *origin = json_text(secret, "origin");
    AUTO_FREE char *hosts = output_join(json_at(secret, "hosts"), "");
    AUTO_FREE char *source =
        text_format("%s%s%s", json_text(secret, "source"), *origin ? ": " : "", origin);
    return json_pack("[sssss]", json_text(secret, "name"), hosts, json_text(secret, "header"),
                     json_flag(secret, "named") ? "yes" : "no", source);
}

static int list(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_list("secret", json_pack("{ss}", "action", "ls"), error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    const json_t *secrets = json_at(result, "secrets");
    json_auto_t *rows = json_pack("[[sssss]]", "NAME", "HOSTS", "HEADER", "USED HERE", "SOURCE");
    for (size_t i = 0; i < json_array_size(secrets); i++)
        json_array_append_new(rows, make_row(json_array_get(secrets, i)));
    if (json_array_size(secrets))
        output_table(rows);
    else
        output_line("There is no secret yet. Define one with: yard secret set NAME --host HOST");
    return 0;
}

static int remove_secret(const struct invocation *invocation, struct error *error)
{
    const char *name = invocation->operands[1];
    json_t *fields = json_pack("{ss so}", "action", "rm", "name", json_printable(name));
    json_auto_t *result = yardd_call("secret", fields, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    output_line("Removed %s.", name);
    return 0;
}

static int run_secret(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operands[0];
    const size_t count = invocation->operand_count;
    if (text_equal(action, "set") && count >= 2)
        return set(invocation, error);
    if (json_object_size(invocation->options) > invocation->json && !text_equal(action, "set"))
        return error_set(error, ERROR_USAGE, "those options are only for `yard secret set`");
    if (text_equal(action, "ls") && count == 1)
        return list(invocation, error);
    if (text_equal(action, "rm") && count == 2)
        return remove_secret(invocation, error);
    error_set(error, ERROR_USAGE, "`yard secret` takes `set NAME`, `ls` or `rm NAME`");
    return error_hint(error, "see `yard secret --help`");
}

static const struct verb_option secret_options[] = {
    {"host", 0, "HOST[:PORT]", "A host that it may go to; you can give several"},
    {"header", 0, "HEADER", "The header that carries it; usually Authorization"},
    {"file", 0, "FILE", "Read the value from this file"},
    {"env", 0, "VARIABLE", "Read it from this variable, at each `yard up`"},
    {"command", 0, "COMMAND", "Read it from this command, at each `yard up`"},
    {0},
};

const struct verb verb_secret = {
    .name = "secret",
    .function = run_secret,
    .summary = "Manage keys that a VM can use, but never sees",
    .description =
        "  set NAME   Define a secret. With no source, its value is read from standard input\n"
        "  ls         List the secrets, without their values\n"
        "  rm NAME    Remove one, from running VMs too\n"
        "A project that names it under `secrets:` gets a placeholder, which yard swaps for the\n"
        "value on the way to the secret's hosts. For example:\n"
        "  yard secret set API_KEY --host api.example.com --command 'pass show api'",
    .operands = "set|ls|rm [NAME]",
    .least = 1,
    .most = SIZE_MAX,
    .flags = VERB_REPORTS,
    .options = secret_options,
};
