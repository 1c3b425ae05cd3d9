#include "daemon/policy/live_policy.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "daemon/events/events.h"
#include "daemon/secrets/terms.h"

enum {
    /* Timers stand still while the host sleeps, so the wait for a grant's end goes in steps. */
    EXPIRY_STEP_MS = 5000
};

struct policy_follower {
    struct live_policy *policy;
    const struct policy_follower_handler *handler;
    void *context;
    LIST_ENTRY(policy_follower) sibling;
};

struct live_policy {
    pthread_mutex_t lock;
    /* The rest is the loop's. */
    struct project project;
    uint64_t generation;
    const struct plan *plan;
    struct grant_list grants;
    struct text_list environment;
    bool environment_is_chosen;
    struct broker_terms terms;
    struct timer *expiry;
    LIST_HEAD(, policy_follower) followers;
    unsigned holders;
    LIST_ENTRY(live_policy) sibling;
};

/* Both are the loop's. */
static LIST_HEAD(, live_policy) policies;
static struct port_list guarded_ports;

static void next_generation(struct live_policy *policy, const struct policy_latches *latches)
{
    policy->generation++;
    const struct policy_follower *follower;
    LIST_FOREACH (follower, &policy->followers, sibling)
        if (follower->handler->rules_changed)
            follower->handler->rules_changed(follower->context, latches);
    events_publish(TOPIC_POLICY, &policy->project,
                   json_pack("{sI}", "generation", (json_int_t)policy->generation));
}

static void await_expiry(const struct live_policy *policy)
{
    const int64_t end = grant_list_next_end(&policy->grants);
    const int64_t left = MAX(end - clock_wall(), 0) + 1;
    if (end)
        timer_set(policy->expiry, (uint64_t)MIN(left, EXPIRY_STEP_MS));
}

static void on_expiry(void *context)
{
    struct live_policy *policy = context;
    if (grant_list_expire(&policy->grants, clock_wall()))
        next_generation(policy, &(struct policy_latches){0});
    await_expiry(policy);
}

struct live_policy *live_policy_new(const struct project *project)
{
    LOOP_ASSERT_ON_THREAD();
    struct live_policy *policy = memory_new(sizeof(*policy));
    pthread_mutex_init(&policy->lock, NULL);
    policy->project = *project;
    policy->expiry = timer_new(on_expiry, policy);
    LIST_INSERT_HEAD(&policies, policy, sibling);
    return live_policy_hold(policy);
}

struct live_policy *live_policy_hold(struct live_policy *policy)
{
    LOOP_ASSERT_ON_THREAD();
    policy->holders++;
    return policy;
}

void live_policy_release(struct live_policy *policy)
{
    LOOP_ASSERT_ON_THREAD();
    if (--policy->holders)
        return;
    LIST_REMOVE(policy, sibling);
    timer_free(policy->expiry);
    plan_release(policy->plan);
    grant_list_free(&policy->grants);
    text_list_free(&policy->environment);
    broker_terms_free(&policy->terms);
    pthread_mutex_destroy(&policy->lock);
    free(policy);
}

struct policy_view live_policy_view(const struct live_policy *policy)
{
    LOOP_ASSERT_ON_THREAD();
    return (struct policy_view){policy->generation,   policy->plan,   &policy->grants,
                                &policy->environment, &policy->terms, &guarded_ports};
}

void live_policy_guard_ports(const struct port_list *ports, struct latch *hosts)
{
    LOOP_ASSERT_ON_THREAD();
    port_list_free(&guarded_ports);
    port_list_add_all(&guarded_ports, ports);
    struct live_policy *policy;
    LIST_FOREACH (policy, &policies, sibling)
        next_generation(policy, &(struct policy_latches){.hosts = hosts});
}

void live_policy_settle_environment(struct live_policy *policy)
{
    LOOP_ASSERT_ON_THREAD();
    policy->environment_is_chosen = true;
}

struct policy_follower *live_policy_follow(struct live_policy *policy,
                                           const struct policy_follower_handler *handler,
                                           void *context)
{
    struct policy_follower *follower = memory_new(sizeof(*follower));
    *follower = (struct policy_follower){
        .policy = live_policy_hold(policy), .handler = handler, .context = context};
    LIST_INSERT_HEAD(&policy->followers, follower, sibling);
    return follower;
}

void live_policy_unfollow(struct policy_follower *follower)
{
    if (!follower)
        return;
    LIST_REMOVE(follower, sibling);
    live_policy_release(follower->policy);
    free(follower);
}

struct live_policy *live_policy_lock(struct live_policy *policy)
{
    LOOP_ASSERT_OFF_THREAD();
    if (policy)
        pthread_mutex_lock(&policy->lock);
    return policy;
}

void live_policy_unlock_at(struct live_policy **policy)
{
    if (*policy)
        pthread_mutex_unlock(&(*policy)->lock);
    *policy = NULL;
}

struct environment_question {
    const struct live_policy *policy;
    struct text_list *environment;
    bool is_chosen;
};

static void copy_chosen_environment(void *context)
{
    struct environment_question *question = context;
    question->is_chosen = question->policy->environment_is_chosen;
    if (question->is_chosen)
        text_list_add_all(question->environment, &question->policy->environment);
}

bool live_policy_chosen_environment(struct live_policy *policy, struct text_list *environment)
{
    struct environment_question question = {.policy = policy, .environment = environment};
    loop_call(copy_chosen_environment, &question);
    return question.is_chosen;
}

struct publication {
    struct live_policy *policy;
    const struct policy_change *change;
    struct policy_latches latches;
    /* What will be in force, for the terms to be gathered off the loop. */
    const struct plan *plan;
    struct text_list environment;
    struct broker_terms earlier_terms, terms;
};

/* NULL if the present one stays. */
static const struct text_list *new_environment(const struct publication *publication)
{
    const struct policy_change *change = publication->change;
    const bool replaces =
        change->environment_is_chosen || !publication->policy->environment_is_chosen;
    return replaces ? change->environment : NULL;
}

static void copy_coming_state(void *context)
{
    struct publication *publication = context;
    const struct live_policy *policy = publication->policy;
    const struct plan *plan = publication->change->plan;
    const struct text_list *environment = new_environment(publication);
    broker_terms_copy(&publication->earlier_terms, &policy->terms);
    publication->plan = plan_hold(plan ? plan : policy->plan);
    text_list_add_all(&publication->environment, environment ? environment : &policy->environment);
}

static void publish(void *context)
{
    struct publication *publication = context;
    const struct policy_change *change = publication->change;
    struct live_policy *policy = publication->policy;

    /* A grant may have ended since it was read, and must not come back. */
    struct grant_list grants;
    grant_list_copy(&grants, change->grants ? change->grants : &policy->grants);
    grant_list_expire(&grants, clock_wall());
    const struct text_list *environment = new_environment(publication);
    const struct policy_view before = live_policy_view(policy);
    const struct policy_view after = {.plan = publication->plan,
                                      .grants = &grants,
                                      .environment =
                                          environment ? environment : &policy->environment,
                                      .terms = &publication->terms};
    const bool rules_differ = !policy_views_agree(&before, &after);

    if (change->plan) {
        policy->project = change->plan->project;
        plan_replace(&policy->plan, change->plan);
    }
    grant_list_free(&policy->grants);
    policy->grants = grants;
    broker_terms_free(&policy->terms);
    policy->terms = publication->terms;
    if (environment) {
        text_list_free(&policy->environment);
        text_list_add_all(&policy->environment, environment);
        policy->environment_is_chosen = change->environment_is_chosen;
    }
    await_expiry(policy);

    if (rules_differ)
        next_generation(policy, &publication->latches);
    const struct policy_follower *follower;
    LIST_FOREACH (follower, &policy->followers, sibling)
        if (follower->handler->published)
            follower->handler->published(follower->context);
}

/* It publishes even when it fails. */
static int publish_with_terms(struct live_policy *policy, const struct policy_change *change,
                              struct latch *guests, struct error *error)
{
    AUTO_LATCH struct latch *hosts = latch_new();
    struct publication publication = {
        .policy = policy, .change = change, .latches = {hosts, guests}};
    loop_call(copy_coming_state, &publication);
    int result = 0;
    if (publication.plan)
        result = terms_gather(publication.plan, &publication.environment,
                              &publication.earlier_terms, &publication.terms, error);
    loop_call(publish, &publication);
    plan_release(publication.plan);
    broker_terms_free(&publication.earlier_terms);
    text_list_free(&publication.environment);
    /* This cannot fail or last: an egress process that does not confirm in time is ended. */
    struct error ignored;
    latch_wait(hosts, NULL, &ignored);
    return result;
}

void live_policy_publish(struct live_policy *policy, const struct policy_change *change,
                         struct latch *guests)
{
    struct error ignored;
    publish_with_terms(policy, change, guests, &ignored);
}

int live_policy_renew_terms(struct live_policy *policy, struct latch *guests, struct error *error)
{
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(policy);
    return publish_with_terms(locked, &(struct policy_change){0}, guests, error);
}

struct search {
    struct live_policy *policy;
    const struct plan *plan;
};

static void seek(void *context)
{
    const struct search *search = context;
    struct error error;
    if (terms_read_secrets(search->plan, VALUES_ANY_WAY, &error) < 0)
        log_line("%s: %s", search->plan->project.path, error.message);
    live_policy_renew_terms(search->policy, NULL, &error);
}

static void end_search(void *context)
{
    AUTO_FREE struct search *search = context;
    plan_release(search->plan);
    live_policy_release(search->policy);
}

void live_policy_seek_secrets(struct live_policy *policy)
{
    LOOP_ASSERT_ON_THREAD();
    bool lacks_one = false;
    for (size_t i = 0; i < policy->terms.secrets.count; i++)
        lacks_one |= !policy->terms.secrets.items[i].value;
    if (!lacks_one)
        return;
    struct search *search = memory_new(sizeof(*search));
    *search = (struct search){live_policy_hold(policy), plan_hold(policy->plan)};
    loop_job(seek, end_search, search);
}
