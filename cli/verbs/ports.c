#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"

static int run_ports(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_call("locate", NULL, error);
    if (!result)
        return -1;
    if (json_is_false(json_at(result, "own_forwarding")))
        output_notice("this project's backend forwards ports itself, so yard does not know them; "
                      "`docker ps` shows them");
    if (invocation->json)
        return output_json(json_at(result, "ports"));
    json_auto_t *rows = json_pack("[[ssss]]", "VM PORT", "HOST PORT", "ON", "NOTE");
    size_t index;
    json_t *port;
    json_array_foreach (json_at(result, "ports"), index, port) {
        AUTO_FREE char *addresses = output_join(json_at(port, "host_addresses"), "-");
        const uintmax_t host_port = json_count(port, "host_port");
        json_array_append_new(
            rows, json_pack("[ooss]",
                            json_sprintf("%ju/%s", (uintmax_t)json_count(port, "guest_port"),
                                         json_text(port, "transport")),
                            host_port ? json_sprintf("%ju", host_port) : json_string("-"),
                            addresses, json_text(port, "note")));
    }
    output_table(rows);
    return 0;
}

const struct verb verb_ports = {
    .name = "ports",
    .function = run_ports,
    .summary = "List the VM's ports that you can reach from this host",
    .description =
        "When a program in the VM listens on a port, yard opens the same port on this host.\n"
        "Where it had to choose another port, the list says why.",
    .flags = VERB_REPORTS,
};
