/* Each shell gets a table of the verbs, and then its script from templates/completion. */
#include <string.h>

#include "cli/help.h"
#include "cli/verbs.h"
#include "common/buffer.h"
#include "common/escape.h"
#include "common/places.h"
#include "common/text.h"

/* The options, and the fixed words of a usage such as "save|ls [NAME]". Caller frees. */
static char *words_of(const struct verb *verb)
{
    struct verb_option options[HELP_OPTION_LIMIT];
    struct buffer words = {0};
    const size_t count = help_options(verb, options);
    if (verb->operands && strchr(verb->operands, '|'))
        for (const char *at = verb->operands; *at && *at != ' '; at++)
            if (!strchr("[]", *at))
                buffer_add(&words, *at == '|' ? " " : at, 1);
    for (size_t i = 0; i < count; i++)
        buffer_printf(&words, "%s--%s", words.length ? " " : "", options[i].name);
    return buffer_take(&words);
}

static void print_table(bool fish)
{
    puts(fish ? "set -l yard_verbs \\" : "_yard_verbs=(");
    for (size_t i = 0; verbs[i]; i++) {
        const struct verb *verb = verbs[i];
        AUTO_FREE char *words = words_of(verb);
        AUTO_FREE char *row = text_format("%s:%s:%s", verb->name, words, verb->summary);
        AUTO_FREE char *quoted = fish ? escape_fish(row) : escape_sh(row);
        printf("    %s%s\n", quoted, fish && verbs[i + 1] ? " \\" : "");
    }
    puts(fish ? "" : ")");
}

static int run_completion(const struct invocation *invocation, struct error *error)
{
    const char *shell = invocation->operands[0];
    if (!text_equal(shell, "bash") && !text_equal(shell, "zsh") && !text_equal(shell, "fish"))
        return error_set(error, ERROR_USAGE,
                         "`yard completion` takes bash, zsh or fish, not \"%s\"", shell);
    AUTO_FREE char *name = text_format("completion/yard.%s", shell);
    AUTO_BUFFER struct buffer script = {0};
    if (places_read_template(name, &script, error) < 0)
        return -1;
    if (text_equal(shell, "zsh"))
        puts("#compdef yard");
    print_table(text_equal(shell, "fish"));
    fputs(buffer_text(&script), stdout);
    return 0;
}

const struct verb verb_completion = {
    .name = "completion",
    .function = run_completion,
    .summary = "Print the script that lets a shell complete yard's commands",
    .description = "For bash, add this to ~/.bashrc:\n"
                   "  eval \"$(yard completion bash)\"",
    .operands = "bash|zsh|fish",
    .least = 1,
    .most = 1,
};
