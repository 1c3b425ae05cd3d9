#include "daemon/policy/gaps.h"

#include <stdlib.h>

#include "backends/registry.h"
#include "common/text.h"
#include "config/config.h"

/* What a backend needs to hold a VM to the protections that yard gives by default. */
static const unsigned protective_capabilities =
    CAPABILITY_FIREWALL | CAPABILITY_HOST_EGRESS | CAPABILITY_READONLY_SHARES |
    CAPABILITY_GUARDED_FOLDERS | CAPABILITY_SHARE_FILTER;

struct comparison {
    struct config_standing standing;
    bool is_running;
    bool needs_trust; /* the plan that is asked for is not trusted yet */
    struct gap_list *gaps;
};

/* Takes over the gap's `effect`. What the trusted copy forbids already is not listed twice. */
static void add_gap(struct gap_list *gaps, struct gap gap)
{
    for (size_t i = 0; i < gaps->count; i++) {
        if (text_equal(gaps->items[i].effect, gap.effect)) {
            free(gap.effect);
            return;
        }
    }
    gaps->items = memory_resize(gaps->items, gaps->count + 1, sizeof(*gaps->items));
    gaps->items[gaps->count++] = gap;
}

static const char *usual_fix(const struct gap *gap)
{
    if (gap->needs_trust && gap->needs_restart)
        return "`yard trust` and then `yard restart` apply it";
    if (gap->needs_trust)
        return "`yard trust` applies it";
    return gap->needs_restart ? "`yard restart` applies it" : "`yard up` applies it";
}

static void add_excess(void *context, const struct config_excess *excess)
{
    const struct comparison *comparison = context;
    struct gap gap = {.key = excess->key,
                      .effect = text_copy(excess->sentence),
                      .needs_trust = comparison->needs_trust,
                      .needs_restart = comparison->is_running && excess->needs_restart};
    gap.fix = usual_fix(&gap);
    add_gap(comparison->gaps, gap);
}

/* A VM stays with the backend that made it, whatever the config says later. */
static void compare_backends(const struct comparison *comparison, const struct plan *asked)
{
    const char *holder = comparison->standing.started->backend;
    if (text_equal(holder, asked->selected_backend) || !config_names_backend(asked))
        return;
    const unsigned wanted = backend_capabilities(registry_find(asked->selected_backend));
    if (!(wanted & protective_capabilities & ~comparison->standing.capabilities))
        return;
    struct gap gap = {.key = "backend",
                      .effect =
                          text_format("the VM's backend is %s, which confines it less than %s",
                                      holder, asked->selected_backend),
                      .fix = "`yard rm`, which deletes the VM's data, and then `yard up` apply it",
                      .needs_trust = comparison->needs_trust};
    if (gap.needs_trust)
        gap.fix = "`yard trust` applies it, once `yard rm` has deleted any VM that the project has";
    add_gap(comparison->gaps, gap);
}

static void compare(struct comparison *comparison, const struct plan *asked)
{
    compare_backends(comparison, asked);
    config_each_excess(&comparison->standing, asked, add_excess, comparison);
}

/* The file may be the trusted text, and still make no plan with this caller's variables. */
static bool has_unusable_edit(const struct trust *trust)
{
    return trust->proposal_broken && !text_equal(trust->held.text, trust->proposed.text);
}

static void compare_with_edit(struct comparison *comparison, const struct trust *trust)
{
    if (has_unusable_edit(trust)) {
        const struct gap gap = {
            .effect = text_copy("yard cannot use it, and so cannot tell what it asks for"),
            .fix = "correct it, and then run `yard trust`",
            .needs_trust = true};
        add_gap(comparison->gaps, gap);
    } else if (trust->proposed_plan && trust_config_differs(trust)) {
        comparison->needs_trust = !trust->harmless;
        compare(comparison, trust->proposed_plan);
    }
}

static struct config_standing standing_of(const struct plan *plan)
{
    return (struct config_standing){.started = plan,
                                    .live = plan,
                                    .trusted = plan,
                                    .capabilities = backend_capabilities(registry_for_plan(plan))};
}

void gaps_of_new_vm(const struct plan *plan, const struct trust *trust, struct gap_list *gaps)
{
    /* A first config is either taken before the start, or keeps the VM from starting. */
    if (!trust->held.text)
        return;
    struct comparison comparison = {.standing = standing_of(plan), .gaps = gaps};
    compare(&comparison, plan);
    compare_with_edit(&comparison, trust);
}

/* A VM that runs under KVM has that protection, whether or not its plan demanded it. */
static const struct plan *plan_as_started(const struct vm_facts *facts)
{
    if (facts->isolation.tier <= facts->plan->minimum_isolation)
        return plan_hold(facts->plan);
    struct plan *plan = plan_copy(facts->plan);
    plan->minimum_isolation = facts->isolation.tier;
    return plan;
}

void gaps_of_vm(const struct vm_status *status, const struct plan *trusted,
                const struct trust *trust, struct gap_list *gaps)
{
    if (!trusted)
        trusted = status->plan;
    if (!trusted)
        return;
    /* A connection wakes a sleeping VM with the plan that was last published. */
    if (!status->plan || (!status->facts && status->state != STATE_SLEEPING)) {
        gaps_of_new_vm(trusted, trust, gaps);
        return;
    }
    AUTO_PLAN const struct plan *started =
        status->facts ? plan_as_started(status->facts) : plan_hold(status->plan);
    struct comparison comparison = {
        .standing = standing_of(started), .is_running = status->facts != NULL, .gaps = gaps};
    comparison.standing.live = status->plan;
    comparison.standing.trusted = trusted;
    compare(&comparison, trusted);
    compare_with_edit(&comparison, trust);
}

char *gap_text(const struct gap *gap)
{
    return text_format("%s is not in force: %s; %s", gap->key ? gap->key : "yard.yaml", gap->effect,
                       gap->fix);
}

json_t *gap_list_to_json(const struct gap_list *gaps)
{
    json_t *array = json_array();
    for (size_t i = 0; i < gaps->count; i++) {
        const struct gap *gap = &gaps->items[i];
        AUTO_FREE char *text = gap_text(gap);
        json_t *object = json_object();
        json_object_set_new(object, "key", gap->key ? json_string(gap->key) : json_null());
        json_object_set_new(object, "text", json_printable(text));
        json_object_set_new(object, "needs_trust", json_boolean(gap->needs_trust));
        json_object_set_new(object, "needs_restart", json_boolean(gap->needs_restart));
        json_array_append_new(array, object);
    }
    return array;
}

void gap_list_free(struct gap_list *gaps)
{
    for (size_t i = 0; i < gaps->count; i++)
        free(gaps->items[i].effect);
    free(gaps->items);
    *gaps = (struct gap_list){0};
}
