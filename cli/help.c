#include "cli/help.h"

#include "common/text.h"

size_t help_options(const struct verb *verb, struct verb_option *options)
{
    size_t count = 0;
    for (const struct verb_option *option = verb->options; option && option->name; option++)
        options[count++] = *option;
    if (verb->flags & VERB_REPORTS)
        options[count++] = (struct verb_option){"json", 0, NULL, "Print the result as JSON"};
    options[count++] = (struct verb_option){"help", 'h', NULL, "Show this help"};
    return count;
}

void help_overview(void)
{
    puts("yard gives each project its own Linux VM, to run containers and commands in. The VM\n"
         "shares the project's folder with this host, and a firewall limits what it can reach.\n\n"
         "To begin, run these in the project's folder:\n"
         "  eval \"$(yard up)\"    Start the VM, and point docker and podman at it\n"
         "  yard box             Open a shell in the VM\n"
         "  yard down            Stop the VM\n\n"
         "Usage: yard [-C DIR] [-w NAME] VERB [OPTIONS]\n"
         "       yard --help | --version\n"
         "With -C, yard acts as if it had been started in the folder DIR.\n"
         "With -w, the verb acts on the project's workspace NAME.\n\n"
         "Verbs:");
    for (size_t i = 0; verbs[i]; i++)
        printf("  %-12s%s\n", verbs[i]->name, verbs[i]->summary);
    puts("\n`yard VERB --help` explains a verb, and `man yard` is the whole manual.");
}

void help_verb(const struct verb *verb)
{
    struct verb_option options[HELP_OPTION_LIMIT];
    const size_t count = help_options(verb, options);
    printf("Usage: yard %s [OPTIONS]%s%s\n%s.\n\n%s\n\nOptions:\n", verb->name,
           verb->operands ? " " : "", verb->operands ? verb->operands : "", verb->summary,
           verb->description);
    for (const struct verb_option *option = options; option < options + count; option++) {
        const char letter[] = {'-', option->letter, ',', '\0'};
        AUTO_FREE char *spelling = text_format("%3s --%s %s", option->letter ? letter : "",
                                               option->name, option->value ? option->value : "");
        printf("  %-26s%s\n", spelling, option->help);
    }
}
