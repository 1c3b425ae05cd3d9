#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_adopt(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_call(
        "adopt", json_pack("{so}", "id", json_printable(invocation->operands[0])), error);
    if (!result)
        return -1;
    output_line("%s now has the data of project %s.", json_text(result, "project.path"),
                json_text(result, "project.id"));
    return 0;
}

const struct verb verb_adopt = {
    .name = "adopt",
    .function = run_adopt,
    .summary = "Give this folder the VM of a project that has moved here",
    .description =
        "After you move or rename a project's folder, `yard ls` shows the project as missing. Run\n"
        "this in the new folder, with that project's ID, to keep its containers and volumes.",
    .operands = "ID",
    .least = 1,
    .most = 1,
};
