/* yard: reads the command line, and hands over to a verb. */
#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/client/caller.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/shell/exports.h"
#include "cli/trace.h"
#include "cli/verbs.h"
#include "common/buffer.h"
#include "common/text.h"
#include "config.h"

enum {
    FIRST_LONG_OPTION = 256
};

static const struct verb *find_verb(const char *name, struct error *error)
{
    const char *nearest = verbs[0]->name;
    for (size_t i = 0; verbs[i]; i++) {
        const struct verb *verb = verbs[i];
        if (text_equal(name, verb->name))
            return verb;
        nearest = text_nearer(name, verb->name, nearest);
    }
    error_set(error, ERROR_USAGE, "there is no %s \"%s\"", name[0] == '-' ? "option" : "verb",
              name);
    if (text_distance(name, nearest) <= 2)
        error_hint(error, "did you mean `yard %s`?", nearest);
    else
        error_hint(error, "`yard --help` lists all that yard can do");
    return NULL;
}

static void store_option(json_t *options, const struct verb_option *option)
{
    if (!json_object_get(options, option->name))
        json_object_set_new(options, option->name, option->value ? json_array() : json_true());
    if (option->value)
        json_array_append_new(json_object_get(options, option->name), json_string_nocheck(optarg));
}

static int read_options(const struct verb *verb, int argc, char **argv,
                        struct invocation *invocation, struct error *error)
{
    struct verb_option known[HELP_OPTION_LIMIT];
    struct option names[HELP_OPTION_LIMIT + 1] = {0};
    AUTO_BUFFER struct buffer letters = {0};
    const size_t count = help_options(verb, known);
    buffer_add_text(&letters, verb->flags & VERB_RUNS_COMMAND ? "+:" : ":");
    for (size_t i = 0; i < count; i++) {
        names[i] = (struct option){known[i].name, known[i].value != NULL, NULL,
                                   known[i].letter ? known[i].letter : FIRST_LONG_OPTION + (int)i};
        if (known[i].letter)
            buffer_printf(&letters, "%c%s", known[i].letter, known[i].value ? ":" : "");
    }
    for (int found; (found = getopt_long(argc, argv, letters.data, names, NULL)) != -1;) {
        size_t i = 0;
        while (i < count && names[i].val != found)
            i++;
        if (i == count)
            return error_set(error, ERROR_USAGE,
                             found == ':' ? "%s needs a value" : "there is no option %s",
                             argv[optind - 1]);
        store_option(invocation->options, &known[i]);
    }
    invocation->operands = argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
    invocation->json = json_flag(invocation->options, "json");
    if (json_flag(invocation->options, "help"))
        return 0;
    if (invocation->operand_count > verb->most)
        return error_set(error, ERROR_USAGE, "\"%s\" is one argument too many for `yard %s`",
                         invocation->operands[verb->most], verb->name);
    if (invocation->operand_count < verb->least)
        return error_set(error, ERROR_USAGE, "an argument is missing: `yard %s` needs %s",
                         verb->name, verb->operands);
    return 0;
}

static int report(const struct verb *verb, const struct invocation *invocation,
                  const struct error *error)
{
    output_error(error);
    if (verb && (verb->flags & VERB_EXPORTS) && !json_flag(invocation->options, "dry-run"))
        exports_print_failure(invocation);
    if (verb && (verb->flags & VERB_RUNS_COMMAND))
        return EXIT_OWN_FAILURE;
    return error->code == ERROR_USAGE || error->code == ERROR_CONFIG ||
                   error->code == ERROR_UNTRUSTED
               ? EXIT_USAGE
               : 1;
}

static int run(const struct verb *verb, int argc, char **argv, struct invocation *invocation,
               struct error *error)
{
    if (read_options(verb, argc, argv, invocation, error) < 0)
        return error_hint(error, "see `yard %s --help`", verb->name);
    if (!json_flag(invocation->options, "help"))
        return verb->function(invocation, error);
    help_verb(verb);
    return 0;
}

static bool is_global_option(const char *word)
{
    return text_starts(word, "-C") || text_starts(word, "-w");
}

static int take_global_option(char letter, const char *value, struct error *error)
{
    if (letter == 'C' && chdir(value) < 0)
        return error_errno(error, "cannot enter \"%s\", the folder given with -C", value);
    if (letter == 'C')
        return 0;
    caller_choose_workspace(value);
    return *value ? 0 : error_set(error, ERROR_USAGE, "-w needs the name of a workspace");
}

int main(int argc, char **argv)
{
    trace_begin();
    struct error error;
    json_auto_t *options = json_object();
    struct invocation invocation = {.options = options};
    bool has_bad_option = false;
    int first = 1;
    for (; first < argc && is_global_option(argv[first]); first++) {
        const char letter = argv[first][1];
        const char *value = argv[first] + 2;
        if (!*value && first + 1 < argc)
            value = argv[++first];
        has_bad_option = has_bad_option || take_global_option(letter, value, &error) < 0;
    }
    const char *word = first < argc ? argv[first] : "--help";
    if (text_equal(word, "--version")) {
        puts("yard " PACKAGE_VERSION);
        return 0;
    }
    if (!has_bad_option &&
        (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help"))) {
        help_overview();
        return 0;
    }
    struct error ignored;
    const struct verb *verb = find_verb(word, has_bad_option ? &ignored : &error);
    error.code = ERROR_USAGE;
    const int status =
        verb && !has_bad_option ? run(verb, argc - first, argv + first, &invocation, &error) : -1;
    if (status >= 0 && fflush(stdout) != 0) {
        perror("yard: cannot write the output");
        return 1;
    }
    return status >= 0 ? status : report(verb, &invocation, &error);
}
