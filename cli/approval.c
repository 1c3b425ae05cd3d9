#include "cli/approval.h"

#include "cli/output.h"
#include "cli/yardd.h"

enum {
    CONTEXT_LINES = 3
};

static bool is_near_change(const json_t *diff, size_t index)
{
    for (size_t i = index > CONTEXT_LINES ? index - CONTEXT_LINES : 0;
         i <= index + CONTEXT_LINES && i < json_array_size(diff); i++)
        if (json_text_item(diff, i)[0] != ' ')
            return true;
    return false;
}

/* What it widens comes last, so that a long diff cannot push it off the screen. */
static void show(const json_t *review)
{
    const json_t *diff = json_at(review, "diff"), *widens = json_at(review, "widens");
    output_step("This is how %s differs from the trusted copy, which yard goes by:",
                json_text(review, "path"));
    for (size_t i = 0; i < json_array_size(diff); i++)
        if (is_near_change(diff, i))
            output_step("  %s", json_text_item(diff, i));
    output_step("%s", json_array_size(widens)
                          ? "With this change:"
                          : "This change does not widen what the VM can reach.");
    for (size_t i = 0; i < json_array_size(widens); i++)
        output_step("  * %s", json_text_item(widens, i));
}

json_t *approval_seek(enum approval_manner manner, bool starting, struct error *error)
{
    json_auto_t *review = yardd_call("trust", NULL, error);
    if (!review)
        return NULL;
    const bool unapproved = manner != APPROVAL_ASK && json_flag(review, "unapproved");
    const bool pending = (unapproved || json_flag(review, "pending")) &&
                         (manner != APPROVAL_ASK || !json_flag(review, "harmless"));
    if (pending)
        show(review);
    const bool accepted = pending && (manner == APPROVAL_GIVEN || output_ask("Trust it?"));
    json_object_set_new(review, "accepted", json_boolean(accepted));
    if (!accepted)
        return json_incref(review);
    json_t *fields =
        json_pack("{ss sb}", "approve", json_text(review, "digest"), "quiet", starting);
    json_auto_t *done = yardd_call("trust", fields, error);
    return done ? json_incref(review) : NULL;
}
