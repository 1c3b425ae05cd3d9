/*
 * From config files to a plan, and what can be said of plans by their keys. config/keys.c has the
 * table that all of it follows. A `struct plan *` result is the caller's, or NULL on failure.
 */
#pragma once

#include "common/os/task.h"
#include "model/capability.h"
#include "model/plan.h"
#include "store/trusted.h"

/* Holds a new plan against the backend that would run it, and may change or refuse it. Blocks. */
typedef int config_fitter(struct plan *plan, struct error *error);

/*
 * Call it once, before the rest. `names` has the backends of this yard, the default first, then
 * NULL; it is not copied. With no `fit`, a plan's `backend` equals `selected_backend`, its
 * `network.reach` equals `mode`, and its `limits` are empty.
 */
void config_know_backends(const char *const *names, config_fitter *fit);

/* The defaults, the user's config.yaml and the caller's YARD_*: the plan of no project. Blocks. */
struct plan *config_baseline(const struct task *task, struct error *error);
/* The same with a project's trusted config and shares, and fitted. Blocks, and changes nothing. */
struct plan *config_plan(const struct project *project, const struct trusted *trusted,
                         const struct task *task, struct error *error);
/* A copy for a throwaway VM, which has no ports and never sleeps. Blocks. */
struct plan *config_throwaway_plan(const struct plan *plan, bool overlay);

/* Checks a rule or a set's name as `network.allow` would, and adds the rules that it stands for. */
int config_expand_rule(const struct plan *plan, const char *text, struct text_list *rules,
                       struct error *error);

/* The rules that the files themselves give a set, as a list; NULL if it is only built in. */
json_t *config_own_set(const struct plan *plan, const char *name);

/* A setting that a file or a variable asked for, and the capability without which it is in vain. */
struct config_demand {
    const char *key;
    enum capability capability;
};

/* Gives false if `capabilities` meet all the plan's demands, and else the first that they miss. */
bool config_unmet_demand(const struct plan *plan, unsigned capabilities,
                         struct config_demand *demand);
/* The first key that differs and that, with these capabilities, only a start applies; or NULL. */
const char *config_restart_reason(const struct plan *running, const struct plan *wanted,
                                  unsigned capabilities);
/* Adds plain sentences on what the second plan lets the VM do and the first does not. */
void config_list_widenings(const struct plan *before, const struct plan *after,
                           struct text_list *sentences);

/*
 * The plans that a VM obeys, each in some of the keys. For one that has yet to start, all are one.
 */
struct config_standing {
    const struct plan *started; /* the one that it started with */
    const struct plan *live;    /* the one that was last published */
    const struct plan *trusted; /* the one that the next request would make */
    unsigned capabilities;      /* of its backend */
};

/* Something that a VM can do, and that a plan forbids. */
struct config_excess {
    const char *key;
    const char *sentence;
    bool needs_restart; /* a running VM keeps it, even once that plan is published */
};

typedef void config_excess_visitor(void *context, const struct config_excess *excess);

/* Calls `visit` for each thing that the VM can do, and that `asked` forbids. */
void config_each_excess(const struct config_standing *standing, const struct plan *asked,
                        config_excess_visitor *visit, void *context);
/* Whether a file names the plan's `selected_backend`, rather than a variable or the default. */
bool config_names_backend(const struct plan *plan);

/* A plan as runtime.json keeps it, with the config's own keys; and back. */
json_t *config_plan_to_json(const struct plan *plan);
struct plan *config_plan_from_json(const json_t *object, struct error *error);
/* The JSON Schema of yard.yaml, for editors. */
json_t *config_json_schema(void);
