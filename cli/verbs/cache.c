#include <time.h>

#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/text.h"
#include "common/units.h"

static json_t *make_row(const json_t *repository)
{
    const time_t used = (time_t)json_count(repository, "used");
    char when[32] = "-";
    struct tm parts;
    if (localtime_r(&used, &parts))
        strftime(when, sizeof(when), "%F %R", &parts);
    AUTO_FREE char *blobs = text_format("%ju", (uintmax_t)json_count(repository, "blobs"));
    return json_pack("[ssss]", json_text(repository, "name"), blobs,
                     units_size(json_count(repository, "bytes")).text, when);
}

static void print_list(const json_t *result)
{
    const json_t *repositories = json_at(result, "repositories");
    json_auto_t *rows = json_pack("[[ssss]]", "REPOSITORY", "BLOBS", "SIZE", "LAST USED");
    for (size_t i = 0; i < json_array_size(repositories); i++)
        json_array_append_new(rows, make_row(json_array_get(repositories, i)));
    if (json_array_size(repositories))
        output_table(rows);
    const struct units_text held = units_size(json_count(result, "bytes"));
    const uint64_t limit = json_count(result, "limit");
    if (limit)
        output_line("%s of %s used, in %s", held.text, units_size(limit).text,
                    json_text(result, "folder"));
    else
        output_line("The cache is off. %s used, in %s", held.text, json_text(result, "folder"));
}

static void print_removed(const json_t *removed)
{
    const uint64_t count = json_count(removed, "blobs");
    if (count)
        output_line("Removed %ju blob%s (%s).", (uintmax_t)count, count == 1 ? "" : "s",
                    units_size(json_count(removed, "bytes")).text);
    else
        output_line("There was nothing to remove.");
}

static int run_cache(const struct invocation *invocation, struct error *error)
{
    static const struct action_option owners[] = {{"unused-for", "prune"}, {0}};
    const char *action = invocation->operands[0];
    if (invocation_check_action(invocation, "cache", action, owners, error) < 0)
        return -1;
    uint64_t seconds;
    if (invocation_duration(invocation, "unused-for", &seconds, error) < 0)
        return -1;
    json_t *fields =
        json_pack("{so sI}", "action", json_printable(action), "seconds", (json_int_t)seconds);
    json_auto_t *result = yardd_list("cache", fields, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    if (json_at(result, "removed"))
        print_removed(json_at(result, "removed"));
    else
        print_list(result);
    return 0;
}

static const struct verb_option cache_options[] = {
    {"unused-for", 0, "DURATION", "Prune only what has not been used for so long, such as 30d"},
    {0},
};

const struct verb verb_cache = {
    .name = "cache",
    .function = run_cache,
    .summary = "Manage the cache of container images that all projects share",
    .description = "  ls       List what the cache holds, by repository\n"
                   "  prune    Empty it; the images in the projects' VMs stay\n"
                   "imageCache in your config.yaml sets its size, or turns it off.",
    .operands = "ls|prune",
    .least = 1,
    .most = 1,
    .flags = VERB_REPORTS,
    .options = cache_options,
};
