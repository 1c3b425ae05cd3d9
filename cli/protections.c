#include "cli/protections.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/approval.h"
#include "cli/output.h"
#include "cli/yardd.h"
#include "common/text.h"

/*
 * A script may have a terminal too, with nobody at it. An interactive shell makes each command the
 * leader of a process group, whereas a script's commands stay in the script's, and a program that
 * makes a terminal for one command, as `ssh -t` does, makes it the leader of a session.
 */
static bool is_typed_by_a_person(void)
{
    const pid_t self = getpid();
    return output_can_ask() && tcgetpgrp(STDIN_FILENO) == self && getsid(0) != self;
}

/*
 * Those that count for a verb with these steps: one that restarts nothing starts a new VM, which
 * has all that is trusted. If yardd cannot tell, the verb's own request will say why.
 */
static json_t *fetch_gaps(unsigned steps)
{
    struct error ignored;
    json_auto_t *result = yardd_call("protections", NULL, &ignored);
    json_t *gaps = json_array(), *gap;
    size_t index;
    json_array_foreach (json_at(result, "not_in_force"), index, gap)
        if ((steps & PROTECTIONS_RESTART) || json_flag(gap, "needs_trust"))
            json_array_append(gaps, gap);
    return gaps;
}

/* The step that comes next for a gap, or 0. One with no key is a file that cannot be trusted. */
static unsigned next_step(const json_t *gap)
{
    if (json_flag(gap, "needs_trust"))
        return *json_text(gap, "key") ? PROTECTIONS_TRUST : 0;
    return json_flag(gap, "needs_restart") ? PROTECTIONS_RESTART : 0;
}

static bool waits_for(const json_t *gaps, enum protections_step step)
{
    for (size_t i = 0; i < json_array_size(gaps); i++)
        if (next_step(json_array_get(gaps, i)) == step)
            return true;
    return false;
}

/* The verb's own request applies what needs neither step. */
static bool any_would_stay(const json_t *gaps)
{
    size_t index;
    json_t *gap;
    json_array_foreach (gaps, index, gap)
        if (json_flag(gap, "needs_trust") || json_flag(gap, "needs_restart") ||
            text_equal(json_text(gap, "key"), "backend"))
            return true;
    return false;
}

static int offer_trust(struct error *error)
{
    json_auto_t *review = approval_seek(APPROVAL_ASK, true, error);
    return review ? 0 : -1;
}

static int offer_restart(struct error *error)
{
    if (!output_ask("Restart the VM now? That stops all that runs in it."))
        return 0;
    json_auto_t *result = yardd_call("up", json_pack("{sb}", "restart", true), error);
    return result ? 0 : -1;
}

int protections_offer(unsigned steps, struct error *error)
{
    if (!is_typed_by_a_person())
        return 0;
    json_auto_t *at_first = fetch_gaps(steps);
    if (!any_would_stay(at_first))
        return 0;
    for (size_t i = 0; i < json_array_size(at_first); i++)
        output_notice("%s", json_text(json_array_get(at_first, i), "text"));

    const bool offers_trust = (steps & PROTECTIONS_TRUST) && waits_for(at_first, PROTECTIONS_TRUST);
    if (offers_trust && offer_trust(error) < 0)
        return -1;
    json_auto_t *after_trust = fetch_gaps(steps);
    if (waits_for(after_trust, PROTECTIONS_RESTART) && offer_restart(error) < 0)
        return -1;
    json_auto_t *left = fetch_gaps(steps);
    if (!any_would_stay(left) || output_ask("Go on with less protection than the config asks for?"))
        return 0;
    return error_set(error, ERROR_CONFIG, "a protection is not in force, so yard did not go on");
}

static bool is_strict(const struct invocation *invocation)
{
    const char *value = getenv("YARD_STRICT");
    const bool by_variable =
        value && *value && !text_equal(value, "0") && !text_equal(value, "false");
    return by_variable || json_flag(invocation->options, "strict");
}

json_t *protections_demand(const struct invocation *invocation, json_t *fields)
{
    if (is_strict(invocation))
        json_object_set_new(fields, "strict", json_true());
    return fields;
}

int protections_confirm(const struct invocation *invocation, const json_t *result,
                        struct error *error)
{
    if (!is_strict(invocation) || json_at(result, "not_in_force"))
        return 0;
    error_fail(error, "the yardd that runs is too old to tell which protections are in force");
    return error_hint(error, "run `yard daemon stop`, and try again; the VMs keep running");
}
