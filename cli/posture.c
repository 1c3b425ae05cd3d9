#include "cli/posture.h"

#include "cli/output.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "common/units.h"
#include "model/path_pattern.h"

void posture_size(const json_t *sizes)
{
    output_field("size", "%ju CPUs, %s memory, %s disk", (uintmax_t)json_count(sizes, "cpus"),
                 units_size(json_count(sizes, "memory")).text,
                 units_size(json_count(sizes, "disk")).text);
}

static const char *access_of(const json_t *share)
{
    if (json_flag(share, "writable"))
        return "writable";
    return json_flag(share, "overlay") ? "read-only, under a throwaway layer" : "read-only";
}

static void print_list(const char *label, const json_t *list)
{
    AUTO_FREE char *text = output_join(list, "");
    if (*text)
        output_field(label, "%s", text);
}

/* The plain paths among them are shown with their share. */
static void print_readonly_patterns(const json_t *entries)
{
    json_auto_t *patterns = json_array();
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (path_pattern_is_special(json_text_item(entries, i)))
            json_array_append(patterns, json_array_get(entries, i));
    print_list("read-only", patterns);
}

void posture_shares(const json_t *holder)
{
    const json_t *shares = json_at(holder, "shares");
    size_t index;
    json_t *share;
    json_array_foreach (shares, index, share) {
        AUTO_FREE char *except = output_join(json_at(share, "readonly"), "");
        output_field(index ? "" : "shares", "%s (%s%s%s)", json_text(share, "path"),
                     access_of(share), *except ? ", except " : "", except);
    }
    print_readonly_patterns(json_at(holder, "share.readonly"));
    print_list("hidden", json_at(holder, "share.hide"));
    print_list("guest only", json_at(holder, "share.guestOnly"));
    const char *git = json_text(holder, "share.git");
    if (*git && !text_equal(git, "writable"))
        output_field("git", "%s", git);
}

void posture_broker(const json_t *holder)
{
    if (text_equal(json_text(holder, "broker.unlisted"), "ask"))
        output_field("unlisted", "waits for `yard approve`");
    size_t index;
    json_t *rule;
    json_array_foreach (json_at(holder, "broker.http"), index, rule) {
        AUTO_FREE char *methods = output_join(json_at(rule, "methods"), "no method");
        AUTO_FREE char *paths = output_join(json_at(rule, "paths"), "no path");
        output_field(index ? "" : "http", "%s: %s on %s", json_text(rule, "host"), methods, paths);
    }
    print_list("secrets", json_at(holder, "broker.secrets"));
}

void posture_limits(const json_t *holder)
{
    const json_t *limits = json_at(holder, "limits");
    for (size_t i = 0; i < json_array_size(limits); i++)
        output_field(i ? "" : "limits", "%s", json_text_item(limits, i));
}

struct units_text posture_usage(const json_t *summary, const char *key)
{
    return json_count(summary, key) ? units_size(json_count(summary, key))
                                    : (struct units_text){"-"};
}

void posture_grants(const json_t *grants)
{
    size_t index;
    json_t *grant;
    json_array_foreach (grants, index, grant) {
        const int64_t until = (int64_t)json_count(grant, "until"),
                      seconds = (until - clock_wall()) / 1000 + 1;
        const int64_t rounded = seconds > 120 ? seconds / 60 * 60 : seconds;
        output_field(index ? "" : "grants", "%s %s%s%s",
                     json_flag(grant, "allow") ? "allow" : "deny", json_text(grant, "rule"),
                     until ? " for " : "", until ? units_duration((uint64_t)rounded).text : "");
    }
}
