#include "store/grants.h"

#include <pthread.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "model/rule.h"

#define GRANTS_FILE "grants.json"

enum {
    GRANTS_VERSION = 1
};

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

json_t *grants_read(const struct project *project, struct error *error)
{
    AUTO_FREE char *path = project_file(project, GRANTS_FILE);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, GRANTS_VERSION, &stored, error) < 0) {
        error_hint(error,
                   "remove that file, and repeat your `yard allow` and `yard deny` commands");
        return NULL;
    }
    json_t *grants = json_array(), *grant;
    size_t index;
    json_array_foreach (json_at(stored, "grants"), index, grant)
        if (!json_count(grant, "until") || (int64_t)json_count(grant, "until") > clock_wall())
            json_array_append(grants, grant);
    return grants;
}

static bool have_same_host(const char *first, const char *second)
{
    struct rule a, b;
    struct error ignored;
    return rule_parse(first, &a, &ignored) == 0 && rule_parse(second, &b, &ignored) == 0 &&
           a.kind == b.kind && text_equal(a.name, b.name) && a.range.prefix == b.range.prefix &&
           address_equal(&a.range.base, &b.range.base) &&
           (a.bare || rule_covers_port(&b, a.spans[0].first));
}

static void apply(json_t *grants, const char *rule, bool allow, int64_t until)
{
    for (size_t i = json_array_size(grants); i-- > 0;) {
        const json_t *old = json_array_get(grants, i);
        const bool lifted =
            allow && !json_flag(old, "allow") && have_same_host(json_text(old, "rule"), rule);
        const bool revoked =
            !allow && json_flag(old, "allow") && have_same_host(rule, json_text(old, "rule"));
        if (lifted || revoked || text_equal(json_text(old, "rule"), rule))
            json_array_remove(grants, i);
    }
    json_array_append_new(
        grants, json_pack("{ss sb sI}", "rule", rule, "allow", allow, "until", (json_int_t)until));
}

int grants_set(const struct project *project, const json_t *rules, bool allow, int64_t until,
               struct error *error)
{
    AUTO_FREE char *path = project_file(project, GRANTS_FILE);
    pthread_mutex_lock(&writing);
    json_t *grants = grants_read(project, error);
    for (size_t i = 0; grants && i < json_array_size(rules); i++)
        apply(grants, json_text_item(rules, i), allow, until);
    json_auto_t *stored = json_pack("{so}", "grants", grants);
    const int result = stored ? json_write_stored(path, GRANTS_VERSION, stored, error) : -1;
    pthread_mutex_unlock(&writing);
    return result;
}
