#include "cli/verbs.h"
#include "common/buffer.h"
#include "common/places.h"

static int run_schema(const struct invocation *invocation, struct error *error)
{
    (void)invocation;
    AUTO_BUFFER struct buffer schema = {0};
    if (places_read_template("yard.schema.json", &schema, error) < 0)
        return -1;
    fputs(buffer_text(&schema), stdout);
    return 0;
}

const struct verb verb_schema = {
    .name = "schema",
    .function = run_schema,
    .summary = "Print the JSON Schema of yard.yaml, for an editor",
    .description = "With it, an editor can complete and check yard.yaml. Save it in the repo:\n"
                   "  yard schema >yard.schema.json\n"
                   "Then begin yard.yaml with this line:\n"
                   "  # yaml-language-server: $schema=yard.schema.json",
};
