#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_down(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result =
        yardd_call("down", json_pack("{sb}", "all", json_flag(invocation->options, "all")), error);
    return result ? 0 : -1;
}

static const struct verb_option down_options[] = {
    {"all", 0, NULL, "Stop the VMs of all projects"},
    {0},
};

const struct verb verb_down = {
    .name = "down",
    .function = run_down,
    .summary = "Stop the VM, and keep its data",
    .description =
        "Containers, images, volumes and the home folder are there again after the next `yard up`.",
    .options = down_options,
};
