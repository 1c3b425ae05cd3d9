/* What a verb says of itself. That drives dispatch, --help and completion. */
#pragma once

#include <stdio.h>

#include "common/json.h"

enum {
    EXIT_USAGE = 2,
    EXIT_OWN_FAILURE = 125, /* of a verb that otherwise gives a command's status */
};

struct verb_option {
    const char *name;
    char letter;       /* 0 for none */
    const char *value; /* its placeholder; NULL for a switch */
    const char *help;
};

/* What the user typed. */
struct invocation {
    json_t *options; /* name to true, or to the list of its values */
    char **operands;
    size_t operand_count;
    bool json;
};

/* Gives an exit status, or -1 with the error filled. */
typedef int verb_function(const struct invocation *invocation, struct error *error);

enum verb_flag {
    VERB_REPORTS = 1 << 0,      /* takes --json */
    VERB_RUNS_COMMAND = 1 << 1, /* its operands are a command, whose status it gives */
    VERB_EXPORTS = 1 << 2,      /* its output may be evaluated, also after a failure */
};

struct verb {
    const char *name;
    verb_function *function;
    const char *summary;     /* one line, for the list of verbs */
    const char *description; /* for its own --help, with line breaks */
    const char *operands;    /* for the usage line; NULL if it takes none */
    size_t least, most;      /* operands */
    unsigned flags;
    const struct verb_option *options; /* ends with a NULL name; may be NULL */
};

/* Ends with NULL. */
extern const struct verb *const verbs[];

/* An option's last value, or NULL. */
const char *invocation_value(const struct invocation *invocation, const char *name);
/* The same as a duration. `seconds` gets 0 if the option was not given. */
int invocation_duration(const struct invocation *invocation, const char *name, uint64_t *seconds,
                        struct error *error);

/* An option that only one of a verb's actions takes. */
struct action_option {
    const char *option, *action;
};

/* Refuses an option that belongs to another action. `options` ends with a NULL option. */
int invocation_check_action(const struct invocation *invocation, const char *verb,
                            const char *action, const struct action_option *options,
                            struct error *error);

#define VERB(name) extern const struct verb verb_##name;
#include "cli/verb_list.h"
#undef VERB
