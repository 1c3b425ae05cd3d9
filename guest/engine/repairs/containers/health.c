/*
 * When healthchecks run.
 *
 * Docker's first check comes after one interval, and during the start period it checks at the
 * shorter start interval. podman checks at once, and then only at the plain interval.
 */
#include <stdlib.h>
#include <time.h>

#include "common/text.h"
#include "guest/engine/repairs/functions.h"

/* The healthcheck as Docker would show it. */
#define HEALTH_NOTE "yard.healthcheck"

/* The API's durations are in nanoseconds. */
#define ONE_SECOND UINT64_C(1000000000)
#define DEFAULT_INTERVAL (30 * ONE_SECOND)
#define DEFAULT_START_INTERVAL (5 * ONE_SECOND)

static bool is_given(const json_t *value)
{
    return json_array_size(value) || json_integer_value(value);
}

/* The image's healthcheck, with the fields that the request gives in place of its own. */
static json_t *merged_check(const struct transaction *transaction)
{
    json_t *check = json_object(), *value;
    json_t *asked = json_at(transaction->body, "Healthcheck");
    AUTO_FREE char *name = engine_url_encode(json_text(transaction->body, "Image"));
    json_auto_t *image = NULL;
    transaction_ask(transaction, "GET", NULL, &image, LIBPOD_API "/images/%s/json", name);
    json_object_update(check, json_at(image, "Healthcheck"));
    const char *field;
    json_object_foreach (asked, field, value)
        if (is_given(value))
            json_object_set(check, field, value);
    return check;
}

void health_at_create(struct transaction *transaction)
{
    json_auto_t *check = merged_check(transaction);
    const char *kind = json_text_item(json_at(check, "Test"), 0);
    if (!*kind) {
        json_object_del(transaction->body, "Healthcheck");
        return;
    }
    if (text_equal(kind, "NONE"))
        return;
    transaction_annotate(transaction, HEALTH_NOTE, check);
    /* A failure in the start period does not count, so one that ends before the second check
     * forgives only the early one. */
    if (!json_count(check, "StartPeriod")) {
        const uint64_t given = json_count(check, "Interval");
        const uint64_t interval = given ? given : DEFAULT_INTERVAL;
        json_object_set_new(check, "StartPeriod", json_integer((json_int_t)interval));
    }
    json_object_set(transaction->body, "Healthcheck", check);
}

/* Nanoseconds since a time in the form of RFC 3339, or UINT64_MAX if it is not one. */
static uint64_t age_of(const char *text)
{
    struct tm fields = {0};
    char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (!rest)
        return UINT64_MAX;
    const double fraction = *rest == '.' ? strtod(rest, &rest) : 0;
    if (!strptime(rest, "%z", &fields))
        return UINT64_MAX;
    const long offset = fields.tm_gmtoff;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const time_t seconds = now.tv_sec - (timegm(&fields) - offset);
    const double age = ((double)seconds - fraction) * (double)ONE_SECOND + (double)now.tv_nsec;
    return age > 0 ? (uint64_t)age : 0;
}

static bool is_check_due(const json_t *container, const json_t *check)
{
    const json_t *state = json_at(container, "State");
    if (!json_flag(state, "Running") || !text_equal(json_text(state, "Health.Status"), "starting"))
        return false;
    const uint64_t running = age_of(json_text(state, "StartedAt"));
    if (running >= json_count(check, "StartPeriod"))
        return false;
    const json_t *log = json_at(state, "Health.Log");
    const uint64_t idle = age_of(json_text(json_array_get(log, json_array_size(log) - 1), "End"));
    const uint64_t given = json_count(check, "StartInterval");
    const uint64_t interval = given ? given : DEFAULT_START_INTERVAL;
    return running >= interval && idle >= interval;
}

/* Clients wait for health by asking again and again, so their questions can serve as the timer. */
void health_in_inspect(struct transaction *transaction)
{
    json_t *container = transaction->result;
    if (!json_is_object(json_at(container, "Config.Healthcheck")))
        return;
    const char *id = json_text(container, "Id");
    json_auto_t *facts = transaction_inspect(transaction, id);
    json_auto_t *asked = transaction_annotation(facts, HEALTH_NOTE);
    if (asked)
        json_object_set(json_at(container, "Config"), "Healthcheck", asked);
    if (!is_check_due(facts, asked ? asked : json_at(facts, "Config.Healthcheck")))
        return;
    AUTO_FREE char *name = engine_url_encode(id);
    transaction_ask(transaction, "GET", NULL, NULL, LIBPOD_API "/containers/%s/healthcheck", name);
}
