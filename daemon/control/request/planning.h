/*
 * From a request to a plan: the trust rule, and the only changes of a project's live policy.
 * The request must have located its project. All block.
 */
#pragma once

#include "config/trust.h"
#include "daemon/control/request/request.h"

enum planning_flag {
    /* Without this, a broken yard.yaml is an error, and so is a change of backend. */
    PLANNING_LENIENT = 1 << 0,
    PLANNING_DRY = 1 << 1, /* nothing is stored or published */
    /* The caller's variables, such as its proxy, become those of the project's VM. */
    PLANNING_CHOOSE_VARIABLES = 1 << 2,
};

/*
 * Applies the trust rule, and sets the request's `plan`. Unless dry, it sets `trust` too, the
 * project gets a record, and what is stored for it becomes its live policy.
 */
int planning_refresh(struct request *request, unsigned flags, struct error *error);
/* Makes the proposal with that digest the trusted copy, as one that the user has approved. */
int planning_approve(struct request *request, const char *digest, struct error *error);
/* Takes a first config if it needs nobody's approval, and sets `taken` to whether it did. */
int planning_take_if_harmless(struct request *request, bool *taken, struct error *error);
/* Stores a grant of each rule, after planning_refresh. It holds in every VM when this returns. */
int planning_grant(struct request *request, const struct text_list *rules, bool allow,
                   int64_t until, struct error *error);
/* The same for the answer to a waiting connection, whose name the guest has chosen. */
int planning_answer(struct request *request, const char *rule, bool allow, int64_t until,
                    struct error *error);
/* Takes back the grant of each rule, or of none if one has no grant. It holds likewise. */
int planning_revoke(struct request *request, const struct text_list *rules, struct error *error);
/* After planning_refresh: fails unless each of the plan's secrets has a value. It reads them once.
 */
int planning_read_secrets(struct request *request, struct error *error);
/* After planning_refresh: fails unless the plan's secrets and its authority are in force. */
int planning_require_secrets(struct request *request, struct error *error);
/* A secret has changed. When this returns, that holds in every VM of every project. */
void planning_renew_secrets(const struct request *request);

/* What the user should hear about a proposal that is not in force, or NULL. Caller frees. */
char *planning_pending_notice(const struct trust *trust);
/* The same about a running VM that lags behind its project's plan. */
char *planning_restart_notice(const struct vm_status *status);
/* Tells the caller that. */
void planning_mention_restart(const struct request *request);
/* Tells the caller where the plan does not do what the config seems to mean. */
void planning_mention_notices(const struct request *request);
