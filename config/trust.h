/* The copy of a project's config that yardd obeys, and how the repo's own differs. Blocks. */
#pragma once

#include "common/digest.h"
#include "config/source.h"
#include "model/plan.h"
#include "store/project.h"
#include "store/trusted.h"

#define AUTO_TRUST __attribute__((cleanup(trust_free)))

struct trust {
    struct trusted held;
    struct trusted proposed;
    char *proposal_path;
    bool proposal_broken; /* `proposal_error` says how */
    struct error proposal_error;
    const struct plan *proposed_plan; /* NULL if the proposal is broken, or is the approved copy */
    struct text_list widenings; /* sentences on what the proposal would add to the VM's reach */
    bool harmless;              /* a first config that needs nobody's approval */
};

/* Reads both, and changes nothing. A broken proposal is no failure. */
int trust_read(const struct project *project, const struct task *task, struct trust *trust,
               struct error *error);
bool trust_config_differs(const struct trust *trust);
bool trust_is_pending(const struct trust *trust);
/* Identifies the proposal, so that an approval is for what was shown. */
struct digest_text trust_digest(const struct trust *trust);
/* Makes the proposal the held copy: all of it if `approved`, else only its config. */
int trust_accept(const struct project *project, struct trust *trust, bool approved,
                 const struct task *task, struct error *error);
void trust_free(struct trust *trust);
