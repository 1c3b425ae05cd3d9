/*
 * A plan is everything that decides a VM: the defaults, the user's config, the trusted config and
 * the caller's YARD_* merged into one JSON object that is never changed afterwards.
 *
 * It has the config's own keys, and also:
 *   project              {id, path, name}
 *   backend, selected    the one that holds the project's VM, if there is one; the one asked for
 *   accel                auto, kvm or tcg
 *   shares               [{path, writable, pinned, readonly}], parents first
 *   network.rules        `allow` with its sets spelled out
 *   network.publicRules  the same for a config that nobody has approved
 *   network.reach        `mode`, or open where there is no firewall
 *   overlay              for `yard run`: shares are writable only in the guest, through an overlay
 *   asked                what the two files say, without the defaults
 *   lima.text            the trusted text of `lima.template`, if that is a file
 *   notices              where the plan differs from what a file asked for
 *   limits               what yard usually sees to, and this backend cannot
 */
#pragma once

#include "common/json.h"
#include "common/os/task.h"
#include "config/trust.h"
#include "model/policy.h"

/* The defaults with the user's config.yaml: what holds for a project with no config. Blocks. */
json_t *plan_baseline(struct error *error);
/* Lays the caller's YARD_* over a baseline. */
int plan_apply_variables(json_t *plan, const struct task *task, struct error *error);
/* Blocks, and changes nothing. */
json_t *plan_make(const struct project *project, const struct trusted *trusted,
                  const struct task *task, struct error *error);
/* A copy for a throwaway VM, which has no ports and never sleeps. Blocks. */
json_t *plan_throwaway(const json_t *plan, bool overlay);
/* Adds a rule, or the members of a set, to `rules`. */
int plan_expand_rule(const json_t *plan, const char *rule, json_t *rules, struct error *error);
/* Fills an empty policy from the plan's network. */
void plan_policy(const json_t *plan, struct policy *policy);
/* The first setting that differs and that only a start applies, or NULL. */
const char *plan_restart_reason(const json_t *running, const json_t *wanted);
