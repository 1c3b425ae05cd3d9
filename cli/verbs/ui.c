#include <unistd.h>

#include "cli/client/caller.h"
#include "cli/verbs.h"
#include "common/places.h"

/* The server is a program of its own, so that no other verb waits for its library to load. */
static int run_ui(const struct invocation *invocation, struct error *error)
{
    if (caller_workspace()) {
        error_set(error, ERROR_USAGE, "`yard ui` shows all projects and workspaces");
        return error_hint(error, "leave out -w");
    }
    AUTO_FREE char *helper = places_program("yard-ui");
    execl(helper, helper, json_flag(invocation->options, "no-open") ? "print" : "open", NULL);
    return error_errno(error, "cannot start %s", helper);
}

static const struct verb_option ui_options[] = {
    {"no-open", 0, NULL, "Only print the address, and open no browser"},
    {0},
};

const struct verb verb_ui = {
    .name = "ui",
    .function = run_ui,
    .summary = "See and steer all projects from a page in your browser",
    .description =
        "It serves the page on this computer's loopback until you press Ctrl-C, and prints its\n"
        "address. Keep that to yourself: it holds a token with which the page acts as you.",
    .options = ui_options,
};
